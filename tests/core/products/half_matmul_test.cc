#include <catch2/catch_test_macros.hpp>
#include <numeric>

#include "ops/elementwise/cast.h"
#include "support/run_model.h"

namespace sanderling {
namespace {

using enum ElementType;

// The same product on weights that are widened first.
void ExpectLikeFloats(const Tensor& a, const Tensor& weights, bool is_transposed) {
  const AttributeList attributes{{"transB", is_transposed ? 1 : 0}};
  ModelWriter model;
  model.Output(model.Add("Gemm", {model.InputLike(a), model.Constant(weights)}, attributes));
  const auto session = Load(model);
  CHECK(CountNodes(*session, "HalfMatMul") == 1);
  const Tensor wide =
      RunOperator("Gemm", 13, {Convert(a, kFloat32), Convert(weights, kFloat32)}, attributes);
  ExpectClose(Convert(Run(*session, {a})[0], kFloat32), Convert(Convert(wide, a.type()), kFloat32),
              {1.0 / 128, 0});
}

TEST_CASE("large weights of 16 bits stay narrow, for one row and for many") {
  for (const ElementType type : {kFloat16, kBfloat16}) {
    for (const int64_t rows : {1, 7}) {
      const Tensor a = RandomTensor(type, {rows, 32}, 1, 0, 1);
      ExpectLikeFloats(a, RandomTensor(type, {32, 2117}, 2, 0, 1), false);
      ExpectLikeFloats(a, RandomTensor(type, {2117, 32}, 2, 0, 1), true);
    }
  }
}

TEST_CASE("a tied embedding is gathered from the product's own weights") {
  const Tensor weights = RandomTensor(kFloat16, {64, 2000}, 1, -1, 1);
  const Tensor tokens = Int64s({2, 2}, {5, -1, 0, 5});
  ModelWriter model;
  const auto table = model.Constant(weights);
  const auto rows = model.Add("Gather", {model.Add("Transpose", {table}), model.InputLike(tokens)});
  model.Output(rows);
  model.Output(model.Add("MatMul", {rows, table}));
  const auto session = Load(model);
  CHECK(session->Explain().find("[2000,64]") == std::string::npos);
  ExpectEqual(Run(*session, {tokens})[0],
              RunOperator("Gather", 13, {RunOperator("Transpose", 13, {weights}), tokens}));
}

TEST_CASE("every weight of 16 bits is read exactly: subnormal, infinite or NaN") {
  for (const ElementType type : {kFloat16, kBfloat16}) {
    std::vector<uint16_t> codes(1 << 16);
    std::iota(codes.begin(), codes.end(), 0);
    const Tensor weights = TensorFrom(type, {1, 1 << 16}, codes.data(), codes.size());
    const Tensor one = Numbers(type, {1, 1}, {1});
    ModelWriter model;
    model.Output(model.Add("MatMul", {model.InputLike(one), model.Constant(weights)}));
    ExpectClose(Convert(Run(model, {one})[0], kFloat32), Convert(weights, kFloat32), {0, 0});
  }
}

}  // namespace
}  // namespace sanderling
