#include "onnx/import_row.h"

namespace sanderling {

ImportRows PoolingImports() { return {}; }

}  // namespace sanderling
