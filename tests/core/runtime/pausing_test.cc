// A run that pauses inside its kernels gives the same bits as one that does not.
#include <catch2/catch_test_macros.hpp>

#include "base/format.h"
#include "base/thread_pool.h"
#include "support/run_model.h"

namespace sanderling {
namespace {

using enum ElementType;

void Start(Session& session, const Tensor& input) {
  session.SetInput(0, input);
  session.Start();
}

// Of one operator, whose first operand is fed, and then of a Sigmoid that it may take in.
void ExpectPauses(const char* op_type, const Tensors& operands,
                  const AttributeList& attributes = {}) {
  INFO(Format("{} of {}", op_type, operands[0].shape()));
  ModelWriter model(23);
  ValueNames names{model.InputLike(operands[0])};
  for (size_t i = 1; i < operands.size(); ++i) names.push_back(model.Constant(operands[i]));
  const ValueName result = model.Add(op_type, names, attributes);
  model.Output(operands[0].type() == kFloat32 ? model.Add("Sigmoid", {result}) : result);
  const auto session = Load(model);
  const Tensor expected = Run(*session, {operands[0]})[0];

  // More threads take larger portions, and so pause less often.
  LimitThreads(1);

  // A run that is dropped half-way leaves nothing behind.
  Start(*session, operands[0]);
  for (int step = 0; step < 2; ++step) REQUIRE_FALSE(session->Step(0));
  session->Reset();
  Run(*session, {RandomTensor(operands[0].type(), operands[0].shape(), 9, 0, 1)});

  Start(*session, operands[0]);
  int pauses = 0;
  while (!session->Step(0)) ++pauses;
  CHECK(pauses > CountNodes(*session) + 1);
  ExpectEqual(session->output(0).tensor(), expected);
  LimitThreads(ThreadCount());
}

Tensor Reals(const Shape& shape) { return RandomFloats(shape, shape.Count()); }
Tensor Bytes(const Shape& shape) { return RandomTensor(kUint8, shape, shape.Count(), 0, 255); }

TEST_CASE("A product can pause") {
  ExpectPauses("MatMul", {Reals({200, 60}), Reals({60, 50})});
  ExpectPauses("MatMul", {Reals({2, 50, 70}), Reals({2, 70, 90})});
  ExpectPauses("MatMul", {Reals({9, 30, 40}), Reals({9, 40, 50})});
  ExpectPauses("Gemm", {Reals({400, 300}), Reals({300, 1}), Reals({1})});
  ExpectPauses("MatMulInteger", {Bytes({300, 260}), Bytes({260, 70})});
  ExpectPauses("com.microsoft.MatMulNBits", {Reals({40, 128}), Bytes({96, 4, 16}), Reals({384})},
               {{"K", 128}, {"N", 96}, {"block_size", 32}});
  ExpectPauses("com.microsoft.QMoE",
               {Reals({40, 64}), Reals({40, 3}), Bytes({3, 96, 32}), Reals({3, 96}), Reals({3, 96}),
                Bytes({3, 64, 48}), Reals({3, 64})},
               {{"k", 2}});
}

TEST_CASE("A convolution can pause") {
  const AttributeList padded{{"pads", Ints{1, 1, 1, 1}}};
  ExpectPauses("Conv", {Reals({2, 9, 30, 30}), Reals({20, 9, 2, 2}), Reals({20})}, padded);
  ExpectPauses("Conv", {Reals({1, 24, 30, 30}), Reals({24, 24, 3, 3})}, padded);
  ExpectPauses("Conv", {Reals({1, 16, 40, 40}), Reals({16, 1, 3, 3})}, {{"group", 16}});
  ExpectPauses("ConvInteger", {Bytes({1, 24, 30, 30}), Bytes({24, 24, 3, 3})}, padded);
  ExpectPauses("ConvTranspose", {Reals({2, 20, 200}), Reals({20, 20, 5}), Reals({20})},
               {{"strides", Ints{2}}, {"pads", Ints{1, 1}}});
}

TEST_CASE("Attention can pause") {
  const Tensor heads = Reals({1, 3, 90, 16});
  ExpectPauses("Attention", {heads, heads, heads});
  const Tensor steps = Reals({1, 90, 8 * 32});
  ExpectPauses("com.microsoft.LinearAttention", {steps, steps, steps},
               {{"q_num_heads", 8}, {"kv_num_heads", 8}, {"update_rule", "linear"}});
}

}  // namespace
}  // namespace sanderling
