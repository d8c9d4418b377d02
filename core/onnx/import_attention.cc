#include "onnx/import_row.h"

namespace sanderling {

ImportRows AttentionImports() { return {}; }

}  // namespace sanderling
