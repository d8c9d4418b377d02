#include "onnx/import_row.h"

namespace sanderling {

ImportRows MicrosoftImports() { return {}; }

}  // namespace sanderling
