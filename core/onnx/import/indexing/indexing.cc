// Operators that read, write or find elements by their indices.
#include <cstdint>
#include <numeric>
#include <optional>

#include "onnx/import/row.h"
#include "ops/convolution/col2im.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/indexing/gather.h"
#include "ops/indexing/one_hot.h"
#include "ops/indexing/scatter.h"
#include "ops/indexing/search.h"
#include "ops/movement/expand.h"
#include "ops/movement/transpose.h"
#include "ops/movement/views.h"
#include "ops/shapes/shape_queries.h"

namespace sanderling {

namespace {

using enum ElementType;

Wire Flattened(Builder& builder, Wire x) { return Reshaped(builder, x, Ints{-1}); }

// `x` in a type that has arithmetic and an order. Rows call this, rather than have the importer
// widen, so that whatever they only move keeps its type.
Wire Widened(Builder& builder, Wire x) {
  const ElementType type = x->fact.type();
  if (type == kUint32) return ImplicitCastTo(builder, x, kInt64);
  if (type == kString || ByteWidth(type) >= 4) return x;
  return ImplicitCastTo(builder, x, IsFloat(type) ? kFloat32 : kInt32);
}

// The sums are taken in 64 bits, where those of narrower types cannot overflow.
Wire ScatterMean(const SourceNode& node, std::optional<int64_t> axis) {
  using enum BinaryKind;
  Builder& builder = node.builder();
  const ElementType type = node.input(0)->fact.type();
  Require(IsFloat(type) || IsInteger(type), "elements of {} have no mean", type);
  const ElementType wide = IsFloat(type) ? kFloat64 : type == kUint64 ? kUint64 : kInt64;
  const auto total = [&](const auto& term) {
    return builder.Add<Scatter>({term(node.input(0)), node.input(1), term(node.input(2))}, axis,
                                kAdd);
  };
  Wire sums = total([&](Wire x) { return CastTo(builder, x, wide); });
  const Wire counts = total([&](Wire x) {
    return builder.Add<ConstantOfShape>({SizesOf(builder, x)}, Convert(Tensor::Scalar(1.0f), wide));
  });
  // Integers round down, where Div rounds toward zero.
  if (wide == kInt64) sums = Apply(builder, kSub, sums, Apply(builder, kMod, sums, counts));
  return CastTo(builder, Apply(builder, kDiv, sums, counts), type);
}

Wires ImportScatter(const SourceNode& node, std::optional<int64_t> axis) {
  using enum BinaryKind;
  constexpr std::optional<BinaryKind> kReductions[] = {std::nullopt, kAdd, kMul, kMin, kMax};
  const size_t choice = node.Choice("reduction", {"none", "add", "mul", "min", "max", "mean"});
  if (choice == std::size(kReductions)) return {ScatterMean(node, axis)};
  const std::optional<BinaryKind> combine = kReductions[choice];
  if (!combine) return node.Become<Scatter>(axis, combine);
  Builder& builder = node.builder();
  const Wire result = builder.Add<Scatter>(
      {Widened(builder, node.input(0)), node.input(1), Widened(builder, node.input(2))}, axis,
      combine);
  return {ImplicitCastTo(builder, result, node.input(0)->fact.type())};
}

// A decoder whose embedding is tied to its last product stores one table, and transposes it for the
// Gather. Folding that would make a second.
Wires ImportGather(const SourceNode& node) {
  const Wire table = node.input(0);
  const Fact& indices = node.input(1)->fact;
  const auto* transpose = table->MadeBy<Transpose>();
  if (transpose == nullptr || transpose->permutation() != Shape{1, 0} || node.Int("axis") != 0 ||
      table->producer->input(0)->fact.constant() == nullptr || !indices.has_rank()) {
    return node.Become<Gather>(node.Int("axis"));
  }
  Builder& builder = node.builder();
  Shape order = Shape::Filled(indices.rank(), 0);
  std::iota(order.begin(), order.end(), 1);
  order.push_back(0);
  return {
      Permute(builder, builder.Add<Gather>({table->producer->input(0), node.input(1)}, 1), order)};
}

Wires ImportScatterElements(const SourceNode& node) {
  return ImportScatter(node, node.Int("axis"));
}

Wires ImportCol2Im(const SourceNode& node) {
  Builder& builder = node.builder();
  const Wire image =
      builder.Add<Col2Im>({Widened(builder, node.input(0)), node.input(1), node.input(2)},
                          node.IntList("strides"), node.IntList("dilations"), node.IntList("pads"));
  return {ImplicitCastTo(builder, image, node.input(0)->fact.type())};
}

Wires ImportOneHot(const SourceNode& node) {
  Builder& builder = node.builder();
  const Wire indices = CastTo(builder, node.input(0), kInt64);
  const Wire depth = CastTo(builder, node.input(1), kInt64);
  return {builder.Add<OneHot>({indices, depth, node.input(2)}, node.Int("axis"),
                              /*counts_from_back=*/node.opset() >= 11)};
}

// A diagonal is what the two triangles that end at it share.
Wires ImportEyeLike(const SourceNode& node) {
  Builder& builder = node.builder();
  const Fact& like = node.input(0)->fact;
  Require(!like.has_rank() || like.rank() == 2, "the input has rank {}, not 2", like.rank());
  const Tensor one = Convert(Tensor::Scalar(1.0f), node.Type("dtype", like.type()));
  const Wire ones = builder.Add<ConstantOfShape>({SizesOf(builder, node.input(0))}, one);
  const Wire diagonal = builder.Constant(Ints{node.Int("k")});
  const Wire upper = builder.Add<Triangle>({ones, diagonal}, /*keeps_upper=*/true);
  return {builder.Add<Triangle>({upper, diagonal}, /*keeps_upper=*/false)};
}

Wires ImportNonZero(const SourceNode& node) {
  Builder& builder = node.builder();
  Wire x = node.input(0);
  if (x->fact.type() == kString) {
    const Wire empty = builder.Constant(Tensor(kString, {}));
    x = Apply(builder, {UnaryKind::kNot}, Apply(builder, BinaryKind::kEqual, x, empty));
  }
  return {builder.Add<NonZero>({CastTo(builder, x, kBool)})};
}

// The node's data, or if the node has no axis, the data as a vector.
Wire DataAlongAxis(const SourceNode& node) {
  return node.Has("axis") ? node.input(0) : Flattened(node.builder(), node.input(0));
}

Wires ImportCompress(const SourceNode& node) {
  Builder& builder = node.builder();
  const Fact& condition = node.input(1)->fact;
  Require(!condition.has_rank() || condition.rank() <= 1, "the condition must be a vector");
  const Wire kept =
      Squeezed(builder, builder.Add<NonZero>({Flattened(builder, node.input(1))}), {0});
  return {builder.Add<Gather>({DataAlongAxis(node), kept}, node.Int("axis", 0))};
}

Wires ImportUnique(const SourceNode& node) {
  Builder& builder = node.builder();
  const Wire data = DataAlongAxis(node);
  const int64_t axis = node.Int("axis", 0);
  const Wires groups =
      builder.AddNode(MakeOp<Unique>(axis, node.Flag("sorted")), {Widened(builder, data)});
  return {builder.Add<Gather>({data, groups[0]}, axis), groups[0], groups[1], groups[2]};
}

Wires ImportReverseSequence(const SourceNode& node) {
  const int64_t time = node.Int("time_axis");
  const int64_t batch = node.Int("batch_axis");
  Require((time == 0 && batch == 1) || (time == 1 && batch == 0),
          "of time_axis and batch_axis, one must be 0 and the other 1");
  return node.Become<ReverseSequence>(/*is_time_major=*/time == 0);
}

constexpr ImportRow kRows[] = {
    {"Col2Im", ImportCol2Im},
    {"Compress", ImportCompress},
    {"EyeLike", ImportEyeLike},
    {"Gather", ImportGather},
    {"GatherElements",
     [](const SourceNode& node) { return node.Become<GatherElements>(node.Int("axis")); }},
    {"GatherND",
     [](const SourceNode& node) { return node.Become<GatherNd>(node.Int("batch_dims", 0)); }},
    {"NonZero", ImportNonZero},
    {"OneHot", ImportOneHot},
    {"ReverseSequence", ImportReverseSequence},
    {"Scatter", ImportScatterElements},
    {"ScatterElements", ImportScatterElements},
    {"ScatterND", [](const SourceNode& node) { return ImportScatter(node, std::nullopt); }},
    {"TensorScatter",
     [](const SourceNode& node) {
       return node.Become<TensorScatter>(node.Int("axis"),
                                         node.Choice("mode", {"linear", "circular"}) == 1);
     }},
    {"Trilu", [](const SourceNode& node) { return node.Become<Triangle>(node.Flag("upper")); }},
    {"Unique", ImportUnique},
};

}  // namespace

ImportRows IndexingImports() { return kRows; }

}  // namespace sanderling
