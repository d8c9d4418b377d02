#include "onnx/import_row.h"

namespace sanderling {

ImportRows ConstantsImports() { return {}; }

}  // namespace sanderling
