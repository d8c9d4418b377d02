#include "onnx/import_row.h"

namespace sanderling {

ImportRows SignalImports() { return {}; }

}  // namespace sanderling
