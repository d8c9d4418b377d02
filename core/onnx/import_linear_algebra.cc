#include "onnx/import_row.h"

namespace sanderling {

ImportRows LinearAlgebraImports() { return {}; }

}  // namespace sanderling
