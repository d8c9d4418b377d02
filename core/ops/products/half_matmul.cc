#include "ops/products/half_matmul.h"

#include "kernels/products/half_product.h"
#include "ops/products/matmul.h"

namespace sanderling {
namespace {

// Widened, a smaller matrix takes at most 256 KB, and the rules for float32 weights can have it.
constexpr size_t kLeastWeights = 1 << 16;

}  // namespace

HalfMatMul::HalfMatMul() : FusingOp("HalfMatMul", 3, {.weights = InputSet(1), .rowwise = true}) {}

bool HalfMatMul::Suits(const Fact& weights) {
  return weights.is_concrete() && IsFloat(weights.type()) && ByteWidth(weights.type()) == 2 &&
         weights.rank() == 2 && weights.shape().Count() >= kLeastWeights;
}

Facts HalfMatMul::Infer(const Inputs& in) const {
  const Fact widened = in[1].Like(ElementType::kFloat32);
  const Fact* const operands[] = {&in[0], &widened, &in[2]};
  return MatMul(/*transposed_b=*/false).Infer(Inputs(operands));
}

Kernel HalfMatMul::Prepare(const Inputs& in, const Facts& out) const {
  const size_t depth = in[1].shape()[0];
  const size_t columns = in[1].shape()[1];
  const size_t rows = out[0].shape().Count() / columns;
  const auto run = [=, this](const Call& call) {
    const Epilogue epilogue = BindEpilogue(call);
    MultiplyByHalves({.rows = rows,
                      .depth = depth,
                      .columns = columns,
                      .a = call.in<float>(0),
                      .a_stride = depth,
                      .c = call.out<float>(),
                      .c_stride = columns,
                      .bias = call.in<float>(2),
                      .epilogue = &epilogue},
                     call.input(1).type(), call.in<uint16_t>(1), call.scratch<float>());
  };
  return Kernel(run).WithScratch(HalfProductScratchBytes(rows, depth)).Pausable();
}

Cost HalfMatMul::Count(const Inputs& in, const Facts& out) const {
  return {out[0].count() * in[1].dim(0)};
}

}  // namespace sanderling
