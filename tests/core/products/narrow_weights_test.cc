// Mixtures of experts, codebooks and groups: mostly the forms that onnxruntime cannot vouch for.
#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "support/run_model.h"

namespace sanderling {
namespace {

using enum ElementType;

// Only the first `fed` operands are inputs. The others must be packed, by `rule`.
Tensor RunPacked(const char* op_type, const Tensors& operands, size_t fed,
                 const AttributeList& attributes, const char* rule) {
  ModelWriter model;
  ValueNames names;
  for (const Tensor& operand : operands) {
    names.push_back(operand.type() == kUndefined ? ""
                    : names.size() < fed         ? model.InputLike(operand)
                                                 : model.Constant(operand));
  }
  model.Output(model.Add(op_type, names, attributes));
  const Tensors inputs(operands.begin(), operands.begin() + fed);
  const auto plain = Load(model, OptimizationLevel::kDisabled);
  if (rule != nullptr) CHECK(CountFirings(*plain, rule) > 0);
  const Tensor result = Run(model, inputs)[0];
  ExpectClose(Run(*plain, inputs)[0], result, {1e-4, 1e-4});
  return result;
}

TEST_CASE("a mixture reads only the experts that it chooses") {
  const Tensors operands{Floats({2, 1}, {1, 2}),
                         Floats({2, 3}, {1, 0, 1, 1, 0, 1}),
                         Floats({3, 1, 1}, {2, NAN, 4}),
                         {},
                         Floats({3, 1, 1}, {1, NAN, 10})};
  ExpectClose(RunPacked("com.microsoft.MoE", operands, 2,
                        {{"k", 2}, {"normalize_routing_weights", 1}}, "pack-experts"),
              Floats({2, 1}, {21, 42}));
}

TEST_CASE("SwiGLU's two projections may be interleaved, joined or apart") {
  const auto run = [](int fusion, const std::vector<float>& up, const Tensor& linear = {}) {
    return RunPacked("com.microsoft.MoE",
                     {Floats({1, 1}, {1}),
                      Floats({1, 1}, {0}),
                      Floats({1, std::ssize(up), 1}, up),
                      {},
                      Floats({1, 1, 2}, {1, 100}),
                      {},
                      linear},
                     2,
                     {{"activation_type", "swiglu"},
                      {"swiglu_fusion", fusion},
                      {"activation_alpha", 0.0},
                      {"activation_beta", 1.0},
                      {"swiglu_limit", 4.0}},
                     "pack-experts");
  };
  const Tensor expected = Floats({1, 1}, {1 * 4 + 100 * 2 * -3});
  ExpectClose(run(1, {2, 3, 6, -5}), expected);
  ExpectClose(run(2, {2, 6, 3, -5}), expected);
  ExpectClose(run(0, {2, 6}, Floats({1, 2, 1}, {3, -5})), expected);
}

TEST_CASE("quantised experts give what their floats give, for more rows than one batch") {
  const auto floats = [](const Tensor& bytes) {
    std::vector<float> values;
    for (const double byte : NumbersOf(bytes)) values.push_back((byte - 128) / 128);
    return Floats(bytes.shape(), values);
  };
  const auto scales = [](int64_t columns) {
    return Floats({2, columns}, std::vector<float>(2 * columns, 1.0f / 128));
  };
  const Tensor x = RandomFloats({200, 10}, 1);
  const Tensor routes = RandomFloats({200, 2}, 2);
  const Tensor up = RandomTensor(kUint8, {2, 19, 10}, 3, 0, 255);
  const Tensor down = RandomTensor(kUint8, {2, 10, 19}, 4, 0, 255);
  ExpectClose(RunPacked("com.microsoft.QMoE", {x, routes, up, scales(19), {}, down, scales(10)}, 2,
                        {{"k", 2}, {"expert_weight_bits", 8}}, "pack-experts"),
              RunPacked("com.microsoft.MoE", {x, routes, floats(up), {}, floats(down)}, 2,
                        {{"k", 2}}, "pack-experts"),
              {1e-4, 1e-4});
}

TEST_CASE("MatMulBnb4 stays packed, and without transB multiplies by the transpose") {
  const Tensor codes = RandomTensor(kUint8, {9 * 16}, 1, 0, 255);
  const Tensor scales = RandomFloats({18}, 2);
  const auto run = [&](const Tensor& x, int transposed) {
    return RunPacked(
        "com.microsoft.MatMulBnb4", {x, codes, scales}, 1,
        {{"K", 32}, {"N", 9}, {"block_size", 16}, {"quant_type", 1}, {"transB", transposed}},
        transposed != 0 ? "pack-blocks" : nullptr);
  };
  const auto identity = [](int64_t size) {
    return RunOperator("EyeLike", 22, {Tensor::Zeros(kFloat32, {size, size})});
  };
  ExpectEqual(run(identity(32), 1), RunOperator("Transpose", 21, {run(identity(9), 0)}));
}

TEST_CASE("g_idx gives each weight the scale and the zero point of its group") {
  const auto run = [](int last_group) {
    std::vector<int32_t> groups(32, 1);
    groups.back() = last_group;
    return RunPacked("com.microsoft.MatMulNBits",
                     {Floats({1, 32}, std::vector<float>(32, 1)),
                      TensorOf({1, 2, 8}, std::vector<uint8_t>(16, 0x55)), Floats({2}, {100, 1}),
                      TensorOf<uint8_t>({1}, {0x32}), TensorOf({32}, groups)},
                     1, {{"K", 32}, {"N", 1}, {"block_size", 16}}, "pack-blocks");
  };
  ExpectClose(run(0), Floats({1, 1}, {31 * 2 + 300}));
  EXPECT_ERROR(run(2), "g_idx names block 2");
}

}  // namespace
}  // namespace sanderling
