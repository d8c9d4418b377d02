#include "onnx/import_row.h"

namespace sanderling {

ImportRows CastsImports() { return {}; }

}  // namespace sanderling
