// Linear models, and support vector machines, which are linear in their kernel values.
#include <algorithm>
#include <cstdint>
#include <numeric>
#include <string_view>
#include <vector>

#include "base/checked.h"
#include "onnx/import/learning/predictions.h"
#include "onnx/import/row.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/learning/pairwise_votes.h"
#include "ops/movement/views.h"
#include "ops/products/matmul.h"
#include "ops/reduction/reduce.h"

namespace sanderling {
namespace {

enum class VectorKernel : uint8_t { kLinear, kPolynomial, kRadial, kSigmoid };

Wire ReadMatrix(const SourceNode& node, std::string_view name, int64_t rows, ElementType type) {
  const Tensor list = Convert(FirstList(node, {name}), type);
  const int64_t count = list.shape()[0];
  Require(rows > 0 && count % rows == 0, "the {} entries of {} do not make {} rows", count, name,
          rows);
  return node.builder().Constant(list.Reshaped({rows, count / rows}));
}

// One score for each row of the coefficients.
Wire LinearScores(const SourceNode& node, Wire x, int64_t rows, std::string_view intercepts) {
  Builder& builder = node.builder();
  const ElementType type = x->fact.type();
  const Wire scores = builder.Add<MatMul>({x, ReadMatrix(node, "coefficients", rows, type)}, true);
  const int64_t count = std::ssize(node.FloatList(intercepts));
  if (count == 0) return scores;
  Require(count == 1 || count == rows, "{} must have {} entries, not {}", intercepts, rows, count);
  return Apply(builder, BinaryKind::kAdd, scores, FloatsAs(node, intercepts, type));
}

Wire Features(const SourceNode& node) {
  const bool is_wide = node.input(0)->fact.type() == ElementType::kFloat64;
  return FeatureRows(node, is_wide ? ElementType::kFloat64 : ElementType::kFloat32);
}

Wires ClassifyLinearly(const SourceNode& node, int64_t rows, std::string_view intercepts) {
  const int64_t classes = ClassLabels(node).shape()[0];
  Require(rows == classes || (rows == 1 && classes == 2), "there are {} scores for {} classes",
          rows, classes);
  Wire scores = LinearScores(node, Features(node), rows, intercepts);
  if (rows < classes) scores = BothClasses(node.builder(), scores, 0);
  return Classification(node, BestClass(node.builder(), scores), scores);
}

Wires ImportLinearClassifier(const SourceNode& node) {
  const int64_t rows = std::ssize(node.FloatList("intercepts"));
  return ClassifyLinearly(node, rows > 0 ? rows : ClassLabels(node).shape()[0], "intercepts");
}

Wires ImportLinearRegressor(const SourceNode& node) {
  return {FinalScores(node, LinearScores(node, Features(node), node.Int("targets"), "intercepts"))};
}

// In float64, since a squared distance is found here as a difference of large terms.
Wire KernelValues(const SourceNode& node, int64_t vector_count) {
  Builder& builder = node.builder();
  std::vector<float> parameters = node.FloatList("kernel_params");
  parameters.resize(3);
  const float gamma = parameters[0];
  const Wire x = FeatureRows(node, ElementType::kFloat64);
  const Wire vectors = ReadMatrix(node, "support_vectors", vector_count, ElementType::kFloat64);
  const Wire products = builder.Add<MatMul>({x, vectors}, true);
  const auto kernel =
      node.Meaning<VectorKernel>("kernel_type", {{"LINEAR", VectorKernel::kLinear},
                                                 {"POLY", VectorKernel::kPolynomial},
                                                 {"RBF", VectorKernel::kRadial},
                                                 {"SIGMOID", VectorKernel::kSigmoid}});
  if (kernel == VectorKernel::kLinear) return products;
  if (kernel == VectorKernel::kRadial) {
    const Wire squares =
        Apply(builder, BinaryKind::kAdd, ReduceAlong(builder, ReduceKind::kSumSquare, x, {1}),
              ReduceAlong(builder, ReduceKind::kSumSquare, vectors, {1}, false));
    const Wire distances = Apply(builder, BinaryKind::kSub, squares,
                                 Apply(builder, {UnaryKind::kAffine, 2}, products));
    return Apply(builder, {UnaryKind::kExp},
                 Apply(builder, {UnaryKind::kAffine, -gamma}, distances));
  }
  const Wire base = Apply(builder, {UnaryKind::kAffine, gamma, parameters[1]}, products);
  if (kernel == VectorKernel::kSigmoid) return Apply(builder, {UnaryKind::kTanh}, base);
  return Apply(builder, BinaryKind::kPow, base, ScalarLike(builder, base, parameters[2]));
}

Wires ImportSvmClassifier(const SourceNode& node) {
  Builder& builder = node.builder();
  const int64_t classes = ClassLabels(node).shape()[0];
  const Ints counts = node.IntList("vectors_per_class");
  const int64_t vector_count =
      std::accumulate(counts.begin(), counts.end(), int64_t{0}, CheckedAdd);
  if (vector_count == 0) return ClassifyLinearly(node, classes, "rho");
  Require(std::ssize(counts) == classes, "vectors_per_class must have {} entries, not {}", classes,
          counts.size());
  Wires inputs{KernelValues(node, vector_count)};
  const bool has_probabilities = !node.FloatList("prob_a").empty();
  for (const std::string_view name : {"coefficients", "rho", "prob_a", "prob_b"}) {
    if (inputs.size() < 3 || has_probabilities)
      inputs.push_back(FloatsAs(node, name, ElementType::kFloat32));
  }
  const Wires votes = builder.AddNode(MakeOp<PairwiseVotes>(counts), inputs);
  return Classification(
      node, votes[0],
      classes == 2 && !has_probabilities ? BothClasses(builder, votes[1], 0) : votes[1]);
}

Wires ImportSvmRegressor(const SourceNode& node) {
  Builder& builder = node.builder();
  const int64_t vector_count = node.Int("n_supports");
  const Wire x = vector_count != 0 ? KernelValues(node, vector_count) : Features(node);
  const Wire scores = LinearScores(node, x, 1, "rho");
  if (!node.Flag("one_class")) return {FinalScores(node, scores)};
  const Wire inside = Apply(builder, BinaryKind::kGreater, scores, ScalarLike(builder, scores, 0));
  return {
      Apply(builder, {UnaryKind::kAffine, 2, -1}, CastTo(builder, inside, ElementType::kFloat32))};
}

constexpr ImportRow kRows[] = {
    {"ai.onnx.ml.LinearClassifier", ImportLinearClassifier},
    {"ai.onnx.ml.LinearRegressor", ImportLinearRegressor},
    {"ai.onnx.ml.SVMClassifier", ImportSvmClassifier},
    {"ai.onnx.ml.SVMRegressor", ImportSvmRegressor},
};

}  // namespace

ImportRows LinearModelsImports() { return kRows; }

}  // namespace sanderling
