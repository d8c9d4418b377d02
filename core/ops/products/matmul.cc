#include "ops/products/matmul.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "kernels/products/matmul.h"
#include "ops/elementwise/cast.h"
#include "ops/products/half_matmul.h"

namespace sanderling {
namespace {

// An operand as a stack of matrices. A vector is one matrix, whose other axis has size 1.
struct Stack {
  Stack(const Fact& fact, bool depth_last) : is_vector(fact.rank() == 1) {
    Require(fact.rank() > 0, "a scalar cannot be an operand of a matrix product");
    batch = std::span(fact.dims()).first(fact.rank() - (is_vector ? 1 : 2));
    depth = fact.dim(depth_last || is_vector ? -1 : -2);
    if (!is_vector) other = fact.dim(depth_last ? -2 : -1);
  }

  bool is_vector;
  std::span<const Dim> batch;
  Dim depth;
  Dim other = 1;
};

void CheckDepths(Dim left, Dim right) {
  Require(MayEqual(left, right), "the left operand has {} columns but the right has {} rows", left,
          right);
}

void CheckBias(const Inputs& in, Dim columns) {
  if (!in.has(2)) return;
  const Fact& bias = in[2];
  Require(bias.type() == ElementType::kFloat32 && in[0].type() == bias.type() &&
              (!bias.has_rank() || (bias.rank() == 1 && MayEqual(bias.dim(0), columns))),
          "the bias is {} but the product has {} columns", bias, columns);
}

// For each matrix of the result, the two that broadcast to it.
std::vector<MatrixPair> PairMatrices(std::span<const Dim> a, std::span<const Dim> b) {
  const auto size = [](std::span<const Dim> dims, size_t from_back) -> size_t {
    return from_back > dims.size() ? 1 : dims[dims.size() - from_back].value();
  };
  std::vector<MatrixPair> pairs{{0, 0}};
  MatrixPair step{1, 1};
  for (size_t axis = 1; axis <= std::max(a.size(), b.size()); ++axis) {
    const size_t in_a = size(a, axis);
    const size_t in_b = size(b, axis);
    const size_t inner = pairs.size();
    for (size_t i = inner; i < inner * std::max(in_a, in_b); ++i) {
      const MatrixPair before = pairs[i - inner];
      pairs.push_back({before.a + (in_a > 1 ? step.a : 0), before.b + (in_b > 1 ? step.b : 0)});
    }
    step = {step.a * in_a, step.b * in_b};
  }
  return pairs;
}

ElementType ProductType(ElementType type) {
  if (ByteWidth(type) >= 4) return type;
  return IsFloat(type) ? ElementType::kFloat32 : ElementType::kInt32;
}

}  // namespace

MatMul::MatMul(bool transposed_b)
    : FusingOp("MatMul", 3, {.weights = InputSet(1), .affine = true, .rowwise = true}),
      transposed_b_(transposed_b) {}

Facts MatMul::Infer(const Inputs& in) const {
  const ElementType type = in[0].type();
  Require(type == in[1].type(), "the operands are {} and {}", type, in[1].type());
  Require((IsFloat(type) || IsInteger(type)) && ProductType(type) == type,
          "there is no matrix product of {}", type);
  if (!in[0].has_rank() || !in[1].has_rank()) return {Fact::Unranked(type)};

  const Stack a(in[0], true);
  const Stack b(in[1], transposed_b_);
  CheckDepths(a.depth, b.depth);
  CheckBias(in, b.other);
  Dims dims = Broadcast(a.batch, b.batch);
  if (!a.is_vector) dims.push_back(a.other);
  if (!b.is_vector) dims.push_back(b.other);
  return {Fact(type, std::move(dims))};
}

Kernel MatMul::Prepare(const Inputs& in, const Facts& /*out*/) const {
  const Stack a(in[0], true);
  const Stack b(in[1], transposed_b_);
  // With one B, all the matrices of A are one.
  const bool merged = Product(b.batch) == 1;
  const MatMulShape shape{
      .rows = static_cast<size_t>((merged ? a.other * Product(a.batch) : a.other).value()),
      .depth = static_cast<size_t>(a.depth.value()),
      .columns = static_cast<size_t>(b.other.value()),
      .transposed_b = transposed_b_};
  const std::vector<MatrixPair> batch = PairMatrices(merged ? b.batch : a.batch, b.batch);
  const ElementType type = in[0].type();
  if (type != ElementType::kFloat32) {
    const auto run = [=](const Call& call) {
      MatMulPlain(shape, batch, type, call.in(0), call.in(1), call.out());
    };
    return Kernel(run).Pausable();
  }
  return Kernel([=, this](const Call& call) {
           MatMulFloat32(shape, batch, call.in<float>(0), call.in<float>(1), call.in<float>(2),
                         BindEpilogue(call), call.out<float>(), call.scratch<float>());
         })
      .WithScratch(MatMulScratchBytes(shape, batch.size()))
      .Pausable();
}

Cost MatMul::Count(const Inputs& in, const Facts& out) const {
  return {.multiply_adds = out[0].count() * (in[0].has_rank() ? in[0].dim(-1) : Dim::Unknown())};
}

std::optional<size_t> MatMul::OutputChannelAxis(const Fact& weights) const {
  return weights.rank() - (transposed_b_ ? 2 : 1);
}

Wire MatrixProduct(Builder& builder, Wire a, Wire b) {
  const ElementType type = a->fact.type();
  const auto widened = [&](Wire x) {
    return ImplicitCastTo(builder, x, ProductType(x->fact.type()));
  };
  const Wire product = HalfMatMul::Suits(b->fact) ? builder.Add<HalfMatMul>({widened(a), b})
                                                  : builder.Add<MatMul>({widened(a), widened(b)});
  return ImplicitCastTo(builder, product, type);
}

}  // namespace sanderling
