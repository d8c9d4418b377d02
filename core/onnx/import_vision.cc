#include "onnx/import_row.h"

namespace sanderling {

ImportRows VisionImports() { return {}; }

}  // namespace sanderling
