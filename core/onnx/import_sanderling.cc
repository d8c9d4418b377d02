#include "onnx/import_row.h"

namespace sanderling {

ImportRows SanderlingImports() { return {}; }

}  // namespace sanderling
