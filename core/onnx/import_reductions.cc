#include "onnx/import_row.h"

namespace sanderling {

ImportRows ReductionsImports() { return {}; }

}  // namespace sanderling
