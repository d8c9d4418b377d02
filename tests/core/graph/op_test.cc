#include "graph/op.h"

#include <catch2/catch_test_macros.hpp>

#include "graph/builder.h"
#include "ops/convolution/conv.h"
#include "ops/elementwise/elementwise.h"
#include "ops/indexing/gather.h"
#include "ops/learning/lookup.h"
#include "ops/movement/expand.h"
#include "ops/products/matmul.h"
#include "ops/reduction/softmax.h"
#include "optimize/optimize.h"
#include "support/tensors.h"

namespace sanderling {
namespace {

bool SameAttributes(const OpPtr& a, const OpPtr& b) {
  return a->attributes().is_complete() && a->attributes().text() == b->attributes().text();
}

template <class... Values>
std::string TextOf(const Values&... values) {
  return OpAttributes({values...}).text();
}

TEST_CASE("An operator prints the arguments that made it") {
  CHECK(ToString(*MakeOp<Where>()) == "Where()");
  CHECK(ToString(*MakeOp<Gather>(-2)) == "Gather(-2)");
  CHECK(ToString(*MakeOp<Conv>(Window{.kernel = {3, 5}, .ceil_mode = true}, 2)) ==
        "Conv(([3,5],[],[],[],0,1),2)");
  CHECK(TextOf(1.0f, std::optional<int>(), std::optional(0)) == "(0x3f800000,(),(0))");
}

TEST_CASE("Values that look alike are different attributes") {
  CHECK(TextOf(0.0f) != TextOf(-0.0f));
  CHECK(TextOf(Ints{1}, Ints{2, 3}) != TextOf(Ints{1, 2}, Ints{3}));
  CHECK(TextOf("a", "b") != TextOf("a\",1\"b"));
  CHECK(TextOf(Dim::Symbol("n", 0)) != TextOf(Dim::Symbol("n", 1)));
  CHECK(TextOf(Dim::Symbol("n", 0) + 1) == TextOf(1 + Dim::Symbol("n", 0)));
  CHECK(TextOf(MakeOp<Where>()) != TextOf(MakeOp<Expand>()));
  CHECK(TextOf(Tensor::Scalar(0)) != TextOf(Tensor::Scalar(0.0f)));
}

TEST_CASE("An argument that is left out equals its default") {
  CHECK(SameAttributes(MakeOp<Gather>(), MakeOp<Gather>(0)));
  CHECK_FALSE(SameAttributes(MakeOp<Gather>(), MakeOp<Gather>(1)));
  const OpPtr softmax = MakeOp<Softmax>(SoftmaxKind::kSoftmax, 1);
  CHECK(SameAttributes(softmax, MakeOp<Softmax>(SoftmaxKind::kSoftmax, 1, false)));
  CHECK_FALSE(SameAttributes(softmax, MakeOp<Softmax>(SoftmaxKind::kSoftmax, 1, true)));
}

TEST_CASE("An operator with a large table equals no other") {
  const auto lookup = [](size_t count) {
    return MakeOp<Lookup>(Tensor::Vector(Ints(count)), false);
  };
  CHECK(SameAttributes(lookup(3), lookup(3)));
  CHECK_FALSE(SameAttributes(lookup(1000), lookup(1000)));
  CHECK_FALSE(OpAttributes({Ints(1000)}).is_complete());
  CHECK_FALSE(OpAttributes({lookup(1000)}).is_complete());
}

TEST_CASE("An epilogue is an attribute") {
  const auto fused = [](const OpPtr& op, const Epilogue& epilogue) {
    return dynamic_cast<const FusingOp&>(*op).WithFused(epilogue);
  };
  const OpPtr plain = MakeOp<MatMul>();
  const Epilogue relu{.min = 0};
  const Epilogue exp{.steps = {{{.unary = {UnaryKind::kExp}}}}, .step_count = 1};
  const Epilogue log{.steps = {{{.unary = {UnaryKind::kLog}}}}, .step_count = 1};
  CHECK(SameAttributes(fused(plain, exp), fused(fused(plain, relu), exp)));
  CHECK_FALSE(SameAttributes(plain, fused(plain, relu)));
  CHECK_FALSE(SameAttributes(fused(plain, exp), fused(plain, log)));
  CHECK_FALSE(SameAttributes(fused(plain, relu), fused(MakeOp<MatMul>(true), relu)));
  // Nothing has recorded the arguments of these.
  CHECK_FALSE(SameAttributes(MatMul(false).WithFused(relu), MatMul(true).WithFused(relu)));
}

class Zeros final : public Op {
 public:
  explicit Zeros(bool on_device) : Op("Zeros", {.on_device = on_device}) {}

  Facts Infer(const Inputs& in) const override { return {in[0].Like()}; }
  Kernel Prepare(const Inputs& /*in*/, const Facts& /*out*/) const override {
    return [](const Call& call) { std::ranges::fill(call.output(0).span<float>(), 0.0f); };
  }
};

TEST_CASE("An operator on a device is not evaluated at load") {
  const auto folds = [](bool on_device, int64_t count) {
    Builder builder;
    const Wire zeros = builder.Add<Zeros>({builder.Constant(RandomFloats({count}, 1))}, on_device);
    Graph graph;
    graph.Complete(std::move(builder), {zeros});
    Rewrites rewrites;
    Optimize(graph, OptimizationLevel::kAll, rewrites);
    return graph.Sorted().empty();
  };
  // The builder folds the small one, and the optimiser the large one.
  for (const int64_t count : {2, 1000}) {
    CHECK(folds(false, count));
    CHECK_FALSE(folds(true, count));
  }
}

}  // namespace
}  // namespace sanderling
