#include "onnx/import_row.h"

namespace sanderling {

ImportRows QuantizationImports() { return {}; }

}  // namespace sanderling
