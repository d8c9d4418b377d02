#include "onnx/import_row.h"

namespace sanderling {

ImportRows RandomImports() { return {}; }

}  // namespace sanderling
