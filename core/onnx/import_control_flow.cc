#include "onnx/import_row.h"

namespace sanderling {

ImportRows ControlFlowImports() { return {}; }

}  // namespace sanderling
