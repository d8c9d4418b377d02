#include "onnx/import_row.h"

namespace sanderling {

ImportRows TextImports() { return {}; }

}  // namespace sanderling
