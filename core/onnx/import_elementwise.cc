#include "onnx/import_row.h"

namespace sanderling {

ImportRows ElementwiseImports() { return {}; }

}  // namespace sanderling
