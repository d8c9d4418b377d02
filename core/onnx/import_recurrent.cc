#include "onnx/import_row.h"

namespace sanderling {

ImportRows RecurrentImports() { return {}; }

}  // namespace sanderling
