#include "ops/integer/packed_codes.h"

#include "onnx/import/row.h"
#include "ops/elementwise/cast.h"

namespace sanderling {
namespace {

CodeFormat FormatOf(const SourceNode& node) {
  Require(node.Has("bits") != node.Has("radix") && node.Has("radix") == node.Has("group_size"),
          "it takes either bits, or both radix and group_size");
  if (!node.Has("bits")) return GroupsOfCodes(node.Int("radix"), node.Int("group_size"));
  const int64_t bits = node.Int("bits");
  Require(bits >= 1 && bits <= 8, "bits must be from 1 to 8, not {}", bits);
  return GroupsOfCodes(int64_t{1} << bits, 1);
}

Wires ImportPack(const SourceNode& node) {
  return node.Become<PackBits>(FormatOf(node), node.Int("axis"), node.Type("output_type"));
}

Wires ImportUnpack(const SourceNode& node) {
  return node.Become<UnpackBits>(FormatOf(node), node.Int("axis"));
}

Wires ImportDequantizePacked(const SourceNode& node) {
  const ElementType type = node.Type("output_dtype");
  Require(IsFloat(type) && ByteWidth(type) > 1, "output_dtype cannot be {}", type);
  const Wires y =
      node.Become<DequantizePacked>(node.String("format"), Shape(node.IntList("shape")));
  return {CastTo(node.builder(), y[0], type)};
}

constexpr ImportRow kRows[] = {
    {"DequantizePacked", ImportDequantizePacked},
    {"Pack", ImportPack},
    {"Unpack", ImportUnpack},
};

}  // namespace

ImportRows PackedCodesImports() { return kRows; }

}  // namespace sanderling
