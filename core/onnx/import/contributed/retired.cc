// ONNX's experimental operators, which it dropped with opset 10. Published models still hold them.
#include "onnx/import/row.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/movement/pad.h"
#include "ops/movement/slice.h"
#include "ops/movement/views.h"
#include "ops/reduction/channel_vector.h"

namespace sanderling {
namespace {

Wire Affine(const SourceNode& node, Wire x, float factor, float shift = 0) {
  return Apply(node.builder(), {UnaryKind::kAffine, factor, shift}, x);
}

Wires ImportAffine(const SourceNode& node) {
  return {Affine(node, node.input(0), node.Float("alpha"), node.Float("beta"))};
}

Wires ImportScale(const SourceNode& node) {
  return {Affine(node, node.input(0), node.Float("scale"))};
}

// alpha * f(beta * x)
Wires ImportStretched(const SourceNode& node, UnaryKind kind) {
  const Wire y = Apply(node.builder(), {kind}, Affine(node, node.input(0), node.Float("beta")));
  return {Affine(node, y, node.Float("alpha"))};
}

Wires ImportImageScaler(const SourceNode& node) {
  Builder& builder = node.builder();
  const Wire scaled = ImportScale(node)[0];
  if (node.FloatList("bias").empty()) return {scaled};
  const Wire bias =
      CastTo(builder, builder.Constant(node.TensorValue("bias")), scaled->fact.type());
  return {Apply(builder, BinaryKind::kAdd, scaled, AlongChannels(builder, bias, scaled))};
}

// The borders are left, top, right and bottom. A height and a width take the place of the last two.
Wires ImportCrop(const SourceNode& node) {
  Builder& builder = node.builder();
  const Ints border = node.IntList("border");
  const Ints sizes = node.IntList("scale");
  Require(border.size() == 4 && (sizes.empty() || sizes.size() == 2),
          "border must have 4 elements, and scale 2");
  for (const Ints* list : {&border, &sizes}) {
    for (const int64_t size : *list) Require(size >= 0, "a border or a scale is {}", size);
  }
  Ints amounts = {0, 0, -border[1], -border[0], 0, 0, -border[3], -border[2]};
  if (!sizes.empty()) amounts[6] = amounts[7] = 0;
  const Wire rest = builder.Add<Pad>({node.input(0), builder.Constant(amounts)});
  if (sizes.empty()) return {rest};
  const Wire part = Sliced(builder, Sliced(builder, rest, 2, 0, sizes[0]), 3, 0, sizes[1]);
  // A Slice takes what there is, and this fails if that is too little.
  return {Reshaped(builder, part, Ints{0, 0, sizes[0], sizes[1]})};
}

constexpr ImportRow kRows[] = {
    {"Affine", ImportAffine, kWidenFloats},
    {"Crop", ImportCrop},
    {"DynamicSlice", [](const SourceNode& node) { return node.Become<Slice>(); }},
    {"ImageScaler", ImportImageScaler, kWidenFloats},
    {"ParametricSoftplus",
     [](const SourceNode& node) { return ImportStretched(node, UnaryKind::kSoftplus); },
     kWidenFloats},
    {"Scale", ImportScale, kWidenFloats},
    {"ScaledTanh", [](const SourceNode& node) { return ImportStretched(node, UnaryKind::kTanh); },
     kWidenFloats},
};

}  // namespace

ImportRows RetiredImports() { return kRows; }

}  // namespace sanderling
