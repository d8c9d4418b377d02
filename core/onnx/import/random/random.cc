#include "ops/random/random.h"

#include <bit>
#include <cstdint>
#include <optional>

#include "onnx/import/row.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/movement/expand.h"
#include "ops/movement/views.h"
#include "ops/shapes/shape_queries.h"

namespace sanderling {
namespace {

std::optional<uint64_t> Seed(const SourceNode& node) {
  if (!node.Has("seed")) return std::nullopt;
  return std::bit_cast<uint64_t>(node.TensorValue("seed").NumberAt(0));
}

// Values in the compute type of `type`, shaped like the node's input or by its attribute.
Wire Draw(const SourceNode& node, Distribution distribution, ElementType type) {
  Require(IsFloat(type), "random numbers are floats, not {}", type);
  const Wires like = node.inputs().empty() ? Wires{} : Wires{node.input(0)};
  return node.builder().Add<RandomFill>(like, distribution, ComputeType(type), Seed(node),
                                        ToDims(node.IntList("shape")));
}

Wires ImportRandom(const SourceNode& node, Distribution distribution, float scale, float shift) {
  const ElementType type = node.Has("dtype") ? node.Type("dtype") : node.input(0)->fact.type();
  const Wire values =
      Apply(node.builder(), {UnaryKind::kAffine, scale, shift}, Draw(node, distribution, type));
  return {CastTo(node.builder(), values, type)};
}

Wires ImportNormal(const SourceNode& node) {
  return ImportRandom(node, Distribution::kStandardNormal, node.Float("scale"), node.Float("mean"));
}

Wires ImportUniform(const SourceNode& node) {
  const float low = node.Float("low");
  return ImportRandom(node, Distribution::kUnitUniform, node.Float("high") - low, low);
}

Wires ImportBernoulli(const SourceNode& node) {
  Builder& builder = node.builder();
  const ElementType type = node.input(0)->fact.type();
  const Wire hits = Apply(builder, BinaryKind::kLess, Draw(node, Distribution::kUnitUniform, type),
                          ImplicitCastTo(builder, node.input(0), ComputeType(type)));
  return {CastTo(builder, hits, node.Type("dtype", type))};
}

Wires ImportMultinomial(const SourceNode& node) {
  Builder& builder = node.builder();
  const ElementType type = node.Type("dtype");
  Require(type == ElementType::kInt32 || type == ElementType::kInt64,
          "dtype must be int32 or int64, not {}", type);
  const Wire logits = ImplicitCastTo(builder, node.input(0), ElementType::kFloat64);
  return {CastTo(builder, builder.Add<Multinomial>({logits}, node.Int("sample_size"), Seed(node)),
                 type)};
}

// Before opset 12 nothing in a model asks for training in a way that runtimes honour.
bool MayTrain(const SourceNode& node) {
  if (node.input(2) == nullptr) return false;
  const Tensor* training = node.input(2)->fact.constant();
  return training == nullptr || training->count() != 1 || training->IntAt(0) != 0;
}

Wires ImportDropout(const SourceNode& node) {
  Builder& builder = node.builder();
  const ElementType type = node.input(0)->fact.type();
  if (!MayTrain(node)) {
    if (!node.wants(1)) return {node.input(0)};
    const Tensor one = Convert(Tensor::Scalar(true), node.opset() < 10 ? type : ElementType::kBool);
    return {node.input(0), builder.Add<ConstantOfShape>({SizesOf(builder, node.input(0))}, one)};
  }
  const Wire x = ImplicitCastTo(builder, node.input(0), ComputeType(type));
  const Wire zero = ScalarLike(builder, x, 0);
  const Wire stated = node.input(1) != nullptr ? CastTo(builder, node.input(1), x->fact.type())
                                               : ScalarLike(builder, x, 0.5);
  const Wire ratio = Reshaped(builder, builder.Add<Where>({node.input(2), stated, zero}), Ints{});
  const Wire mask = Apply(builder, BinaryKind::kGreaterOrEqual,
                          Draw(node, Distribution::kUnitUniform, type), ratio);
  const Wire share = Apply(builder, BinaryKind::kSub, ScalarLike(builder, x, 1), ratio);
  const Wire y = builder.Add<Where>({mask, Apply(builder, BinaryKind::kDiv, x, share), zero});
  return {ImplicitCastTo(builder, y, type), mask};
}

constexpr ImportRow kRows[] = {
    {"Bernoulli", ImportBernoulli},       {"Dropout", ImportDropout},
    {"Multinomial", ImportMultinomial},   {"RandomNormal", ImportNormal},
    {"RandomNormalLike", ImportNormal},   {"RandomUniform", ImportUniform},
    {"RandomUniformLike", ImportUniform},
};

}  // namespace

ImportRows RandomImports() { return kRows; }

}  // namespace sanderling
