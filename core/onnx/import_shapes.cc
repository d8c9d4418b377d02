#include "onnx/import_row.h"

namespace sanderling {

ImportRows ShapesImports() { return {}; }

}  // namespace sanderling
