#include "onnx/import_row.h"

namespace sanderling {

ImportRows NormalizationImports() { return {}; }

}  // namespace sanderling
