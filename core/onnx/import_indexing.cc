#include "onnx/import_row.h"

namespace sanderling {

ImportRows IndexingImports() { return {}; }

}  // namespace sanderling
