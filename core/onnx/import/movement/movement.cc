// Operators that ask for shapes, change them, or cut and join tensors along their axes.
#include <cstdint>

#include "onnx/import/row.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/indexing/gather.h"
#include "ops/movement/concat.h"
#include "ops/movement/expand.h"
#include "ops/movement/pad.h"
#include "ops/movement/pixel_blocks.h"
#include "ops/movement/slice.h"
#include "ops/movement/transpose.h"
#include "ops/movement/views.h"
#include "ops/shapes/range.h"
#include "ops/shapes/shape_queries.h"

namespace sanderling {

namespace {

using enum ElementType;

// The node's data, and the list that was its attribute `name` before it became its second input.
Wires DataAndList(const SourceNode& node, std::string_view name) {
  const Wire list = node.InputOrAttribute(1, name);
  return list != nullptr ? Wires{node.input(0), list} : Wires{node.input(0)};
}

Wires ImportReshape(const SourceNode& node) {
  return {node.builder().Add<Reshape>(DataAndList(node, "shape"), node.Flag("allowzero"),
                                      node.trusts_sizes())};
}

Wires ImportSlice(const SourceNode& node) {
  if (node.opset() >= 10) return node.Become<Slice>();
  return {node.builder().Add<Slice>({node.input(0), node.InputOrAttribute(1, "starts"),
                                     node.InputOrAttribute(2, "ends"),
                                     node.InputOrAttribute(Slice::kAxesInput, "axes")})};
}

Wires ImportSplit(const SourceNode& node) {
  Wires inputs = DataAndList(node, "split");
  // Only version 1 has sizes of the data's type. Exporters write an empty list for equal parts.
  if (inputs.size() > 1) inputs[1] = CastTo(node.builder(), inputs[1], kInt64);
  if (inputs.size() > 1 && inputs[1]->fact.count() == 0) inputs.pop_back();

  const size_t parts = node.output_count();
  if (node.Has("num_outputs")) {
    Require(inputs.size() == 1, "both sizes and num_outputs are given");
    Require(node.Int("num_outputs") == static_cast<int64_t>(parts),
            "num_outputs is {}, but there are {} outputs", node.Int("num_outputs"), parts);
  }
  return node.builder().AddNode(MakeOp<Split>(node.Int("axis", 0), parts), inputs);
}

Wires ImportPad(const SourceNode& node) {
  const auto mode = node.Meaning<PadMode>("mode", {{"constant", PadMode::kConstant},
                                                   {"reflect", PadMode::kReflect},
                                                   {"edge", PadMode::kEdge},
                                                   {"wrap", PadMode::kWrap}});
  if (node.opset() >= 11) return node.Become<Pad>(mode);
  Builder& builder = node.builder();
  const Wire data = node.input(0);
  const Wire amounts = node.InputOrAttribute(1, node.opset() == 1 ? "paddings" : "pads");
  return {builder.Add<Pad>({data, amounts, ScalarLike(builder, data, node.Float("value"))}, mode)};
}

// Division toward zero puts the odd element at the far end, whether it is added or removed.
Wires ImportCenterCropPad(const SourceNode& node) {
  Builder& builder = node.builder();
  const Wire data = node.input(0);
  const Wire axes = node.Has("axes") ? builder.Constant(node.IntList("axes")) : nullptr;
  Wire sizes = SizesOf(builder, data);
  if (axes != nullptr) sizes = builder.Add<Gather>({sizes, axes});
  const Wire target = CastTo(builder, node.input(1), kInt64);
  Require(MayEqual(target->fact.count(), sizes->fact.count()), "there are {} sizes for {} axes",
          target->fact.count(), sizes->fact.count());
  const Wire growth = Apply(builder, BinaryKind::kSub, target, sizes);
  const Wire before = Apply(builder, BinaryKind::kDiv, growth, builder.Constant(Ints{2}));
  const Wire after = Apply(builder, BinaryKind::kSub, growth, before);
  return {builder.Add<Pad>({data, Concatenated(builder, {before, after}), nullptr, axes})};
}

Wires ImportTile(const SourceNode& node) {
  if (node.opset() >= 6) return node.Become<Tiling>();
  // Version 1 repeats along one axis, and takes that axis and the count as tensors.
  Builder& builder = node.builder();
  const Wire data = node.input(0);
  const Wire axes = CountUpTo(builder, builder.Add<Size>({SizesOf(builder, data)}));
  const Wire axis = builder.Add<Gather>({axes, CastTo(builder, node.input(2), kInt64)});
  const Wire repeats =
      builder.Add<Where>({Apply(builder, BinaryKind::kEqual, axes, axis),
                          CastTo(builder, node.input(1), kInt64), builder.Constant(Ints{1})});
  return {builder.Add<Tiling>({data, repeats})};
}

Wires ImportPixelBlocks(const SourceNode& node, PixelBlocks::Direction direction) {
  Builder& builder = node.builder();
  const auto order = node.Meaning<PixelBlocks::Order>(
      "mode",
      {{"DCR", PixelBlocks::Order::kPlaceMajor}, {"CRD", PixelBlocks::Order::kChannelMajor}});
  return {InChannelsLast(builder, node.input(0), 4, [&](Wire image) {
    return builder.Add<PixelBlocks>({image}, direction, node.Int("blocksize"), order);
  })};
}

// The default order is spelled out if it can be, so that the two forms are optimised alike.
Wires ImportTranspose(const SourceNode& node) {
  const Fact& data = node.input(0)->fact;
  const Shape permutation(node.IntList("perm"));
  return node.Become<Transpose>(data.has_rank() ? SpelledOut(permutation, data.rank())
                                                : permutation);
}

constexpr ImportRow kRows[] = {
    {"CenterCropPad", ImportCenterCropPad},
    {"Concat", [](const SourceNode& node) { return node.Become<Concat>(node.Int("axis", 1)); }},
    {"ConstantOfShape",
     [](const SourceNode& node) {
       return node.Become<ConstantOfShape>(node.Has("value") ? node.TensorValue("value")
                                                             : Tensor::Scalar(0.0f));
     }},
    {"DepthToSpace",
     [](const SourceNode& node) {
       return ImportPixelBlocks(node, PixelBlocks::Direction::kDepthToSpace);
     }},
    {"Expand", [](const SourceNode& node) { return node.Become<Expand>(); }},
    {"Flatten", [](const SourceNode& node) { return node.Become<Flatten>(node.Int("axis")); }},
    {"Identity", [](const SourceNode& node) { return node.inputs(); }},
    {"Pad", ImportPad},
    {"Range", [](const SourceNode& node) { return node.Become<Range>(); }, kWidenAll},
    {"Reshape", ImportReshape},
    {"Shape",
     [](const SourceNode& node) {
       return node.Become<ShapeOf>(node.Int("start", 0), node.Int("end", INT64_MAX));
     }},
    {"Size", [](const SourceNode& node) { return node.Become<Size>(); }},
    {"Slice", ImportSlice},
    {"SpaceToDepth",
     [](const SourceNode& node) {
       return ImportPixelBlocks(node, PixelBlocks::Direction::kSpaceToDepth);
     }},
    {"Split", ImportSplit},
    {"Squeeze",
     [](const SourceNode& node) {
       return node.builder().AddNode(MakeOp<Squeeze>(), DataAndList(node, "axes"));
     }},
    {"Tile", ImportTile},
    {"Transpose", ImportTranspose},
    {"Unsqueeze",
     [](const SourceNode& node) {
       return node.builder().AddNode(MakeOp<Unsqueeze>(), DataAndList(node, "axes"));
     }},
};

}  // namespace

ImportRows MovementImports() { return kRows; }

}  // namespace sanderling
