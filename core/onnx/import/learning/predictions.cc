#include "onnx/import/learning/predictions.h"

#include <cmath>
#include <numbers>
#include <string>

#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/indexing/gather.h"
#include "ops/movement/concat.h"
#include "ops/movement/views.h"
#include "ops/reduction/selection.h"
#include "ops/reduction/softmax.h"

namespace sanderling {
namespace {

// Scores as small as this count as zero, and keep no share.
constexpr double kZeroScore = 1e-7;

Wire SoftmaxOfNonZero(Builder& builder, Wire scores) {
  const Wire is_zero =
      Apply(builder, BinaryKind::kLessOrEqual, Apply(builder, {UnaryKind::kAbs}, scores),
            ScalarLike(builder, scores, kZeroScore));
  const auto zeros_as = [&](double value, Wire others) {
    return builder.Add<Where>({is_zero, ScalarLike(builder, scores, value), others});
  };
  return zeros_as(0, Transformed(builder, zeros_as(-INFINITY, scores), PostTransform::kSoftmax));
}

// Winitzki's closed form of the inverse error function, which is what ONNX's reference computes.
Wire Probit(Builder& builder, Wire probabilities) {
  constexpr float kA = 0.147F;
  const auto unary = [&](UnaryKind kind, Wire x, float alpha = 0, float beta = 0) {
    return Apply(builder, {kind, alpha, beta}, x);
  };
  const auto minus = [&](Wire a, Wire b) { return Apply(builder, BinaryKind::kSub, a, b); };
  const Wire x = unary(UnaryKind::kAffine, probabilities, 2, -1);
  const Wire log =
      unary(UnaryKind::kLog, unary(UnaryKind::kAffine, unary(UnaryKind::kSquare, x), -1, 1));
  const Wire middle = unary(UnaryKind::kAffine, log, 0.5F, 2 / (std::numbers::pi_v<float> * kA));
  const Wire root = unary(UnaryKind::kSqrt, minus(unary(UnaryKind::kSquare, middle),
                                                  unary(UnaryKind::kAffine, log, 1 / kA)));
  const Wire size = unary(UnaryKind::kSqrt, unary(UnaryKind::kAffine, minus(root, middle), 2));
  return Apply(builder, BinaryKind::kMul, unary(UnaryKind::kSign, x), size);
}

}  // namespace

Wire FeatureRows(const SourceNode& node, ElementType type) {
  const Fact& x = node.input(0)->fact;
  Require(!x.has_rank() || x.rank() == 1 || x.rank() == 2,
          "the input must have 1 or 2 axes, not {}", x.rank());
  return CastTo(node.builder(), node.builder().Add<Flatten>({node.input(0)}, -1), type);
}

Tensor FirstList(const SourceNode& node, std::initializer_list<std::string_view> names) {
  std::string choices;
  for (const std::string_view name : names) {
    const Tensor list = node.Has(name) ? node.TensorValue(name) : Tensor();
    if (list.count() > 0) return list.Reshaped({static_cast<int64_t>(list.count())});
    AppendItem(choices, name, " or ");
  }
  Fail(ErrorCode::kInvalidModel, "{} must be set", choices);
}

Wire FloatsAs(const SourceNode& node, std::string_view name, ElementType type) {
  return node.builder().Constant(Convert(FirstList(node, {name}), type));
}

Tensor ClassLabels(const SourceNode& node) {
  return FirstList(node, {"classlabels_strings", "classlabels_int64s", "classlabels_ints"});
}

PostTransform ReadPostTransform(const SourceNode& node) {
  return node.Meaning<PostTransform>("post_transform",
                                     {{"NONE", PostTransform::kNone},
                                      {"SOFTMAX", PostTransform::kSoftmax},
                                      {"LOGISTIC", PostTransform::kLogistic},
                                      {"SOFTMAX_ZERO", PostTransform::kSoftmaxZero},
                                      {"PROBIT", PostTransform::kProbit}});
}

Wire Transformed(Builder& builder, Wire scores, PostTransform transform) {
  switch (transform) {
    case PostTransform::kSoftmax:
      return builder.Add<Softmax>({scores}, SoftmaxKind::kSoftmax, -1);
    case PostTransform::kLogistic:
      return Apply(builder, {UnaryKind::kSigmoid}, scores);
    case PostTransform::kSoftmaxZero:
      return SoftmaxOfNonZero(builder, scores);
    case PostTransform::kProbit:
      return Probit(builder, scores);
    case PostTransform::kNone:
      break;
  }
  return scores;
}

Wire BestClass(Builder& builder, Wire scores) {
  return builder.Add<ArgExtreme>({scores}, Extreme{.largest = true}, 1, false);
}

Wire BothClasses(Builder& builder, Wire score, double total) {
  const Wire rest = Apply(builder, BinaryKind::kSub, ScalarLike(builder, score, total), score);
  return Concatenated(builder, {rest, score}, 1);
}

Wire FinalScores(const SourceNode& node, Wire scores) {
  return Transformed(node.builder(), CastTo(node.builder(), scores, ElementType::kFloat32),
                     ReadPostTransform(node));
}

Wires Classification(const SourceNode& node, Wire classes, Wire scores) {
  Builder& builder = node.builder();
  return {builder.Add<Gather>({builder.Constant(ClassLabels(node)), classes}),
          FinalScores(node, scores)};
}

}  // namespace sanderling
