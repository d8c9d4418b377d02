#include "onnx/import_row.h"

namespace sanderling {

ImportRows ResizeImports() { return {}; }

}  // namespace sanderling
