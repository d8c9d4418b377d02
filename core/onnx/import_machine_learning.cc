#include "onnx/import_row.h"

namespace sanderling {

ImportRows MachineLearningImports() { return {}; }

}  // namespace sanderling
