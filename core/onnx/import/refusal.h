#ifndef SANDERLING_ONNX_IMPORT_REFUSAL_H_
#define SANDERLING_ONNX_IMPORT_REFUSAL_H_

#include <string_view>

#include "base/error.h"

namespace sanderling {

// For what a schema allows and the engine does not do. `feature` holds the schema's name for it.
inline void RefuseIf(bool is_used, std::string_view feature) {
  if (is_used) Fail(ErrorCode::kUnsupported, "{} is not supported", feature);
}

}  // namespace sanderling

#endif  // SANDERLING_ONNX_IMPORT_REFUSAL_H_
