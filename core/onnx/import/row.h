#ifndef SANDERLING_ONNX_IMPORT_ROW_H_
#define SANDERLING_ONNX_IMPORT_ROW_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "onnx/source_node.h"

namespace sanderling {

// The inputs that the importer casts to a compute type before a row sees them. It casts the outputs
// that should have their types back, so the operator needs no code for those types.
enum Widening : uint8_t {
  kAsIs = 0,
  kWidenFloats = 1,    // Floats of 16 bits or fewer, to float32.
  kWidenIntegers = 2,  // Integers of 16 bits or fewer to int32, and uint32 to int64.
  kWidenAll = kWidenFloats | kWidenIntegers,
};

// How every version of one operator becomes nodes of the engine.
struct ImportRow {
  // As "Conv". Outside the default domain, as "ai.onnx.ml.Scaler" or "com.microsoft.Gelu".
  // Write it as one literal: that is how the build finds which of onnxruntime's schemas it needs.
  std::string_view name;
  // Gives at least the outputs that the node wants. It may give inputs or constants.
  Wires (*import)(const SourceNode& node);
  Widening widening = kAsIs;
};

// The rows of one file of this folder. table.cc lists them all.
using ImportRows = std::span<const ImportRow>;

}  // namespace sanderling

#endif  // SANDERLING_ONNX_IMPORT_ROW_H_
