#include "onnx/import_row.h"

namespace sanderling {

ImportRows ProductsImports() { return {}; }

}  // namespace sanderling
