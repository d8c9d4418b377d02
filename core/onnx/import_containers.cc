#include "onnx/import_row.h"

namespace sanderling {

ImportRows ContainersImports() { return {}; }

}  // namespace sanderling
