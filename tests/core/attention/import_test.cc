#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cstdint>
#include <vector>

#include "support/run_model.h"

namespace sanderling {
namespace {

constexpr Tolerance kClose{1e-4, 1e-5};

Tensor Steps(const Tensor& x, int64_t axis, int64_t first, int64_t last) {
  return RunOperator("Slice", 13, {x, Int64s({first}), Int64s({last}), Int64s({axis})});
}

// Declared in full, since what is known at load decides whether the fused operator is used.
Tensors Attend(const Tensors& inputs, const AttributeList& attributes, size_t outputs, int fused) {
  ModelWriter model(25);
  ValueNames names;
  Tensors fed;
  for (const Tensor& input : inputs) {
    const bool omitted = input.type() == ElementType::kUndefined;
    names.push_back(omitted ? "" : model.InputLike(input));
    if (!omitted) fed.push_back(input);
  }
  for (const ValueName& name : model.AddNode("Attention", names, attributes, outputs))
    model.Output(name);
  const auto session = Load(model, OptimizationLevel::kDisabled);
  CHECK(CountNodes(*session, "Attention") == fused);
  return Run(*session, fed);
}

TEST_CASE("causal attention over a cache gives what one pass gives") {
  const int64_t past = GENERATE(0, 4);
  const int64_t last = GENERATE(6, 7);
  const Tensor q = RandomFloats({2, 4, 7, 3}, 1);
  const Tensor k = RandomFloats({2, 2, 7, 3}, 2);
  const Tensor v = RandomFloats({2, 2, 7, 5}, 3);
  const AttributeList causal{{"is_causal", 1}};
  const Tensor whole = Attend({q, k, v}, causal, 4, 0)[0];
  const Tensors rest = Attend({Steps(q, 2, past, last),
                               Steps(k, 2, past, 7),
                               Steps(v, 2, past, 7),
                               {},
                               Steps(k, 2, 0, past),
                               Steps(v, 2, 0, past)},
                              causal, 3, 1);
  ExpectClose(rest[0], Steps(whole, 2, past, last), kClose);
  ExpectEqual(rest[1], k);
}

TEST_CASE("the last causal query stands at the last key that counts") {
  // The scores are equal, so each query gives the mean of the values that it sees.
  const Tensor q = Tensor::Zeros(ElementType::kFloat32, {2, 1, 2, 1});
  const Tensor v = Floats({2, 1, 4, 1}, {2, 4, 6, 100, 8, 100, 100, 100});
  const Tensors inputs{q, v, v, {}, {}, {}, Int64s({3, 1})};
  const int fused = GENERATE(0, 1);
  const size_t outputs = fused == 1 ? 1 : 4;
  ExpectClose(Attend(inputs, {{"is_causal", 1}}, outputs, fused)[0],
              Floats({2, 1, 2, 1}, {3, 4, 0, 8}));
  ExpectClose(Attend(inputs, {{"is_causal", 1}, {"left_window_size", 1}}, outputs, fused)[0],
              Floats({2, 1, 2, 1}, {3, 5, 0, 8}));
  ExpectClose(
      Attend(inputs, {{"left_window_size", 0}, {"right_window_size", 1}}, outputs, fused)[0],
      Floats({2, 1, 2, 1}, {5, 6, 8, 8}));
  ExpectClose(Attend({q, v, v, TensorOf<bool>({2, 1}, {false, true})}, {}, outputs, fused)[0],
              Floats({2, 1, 2, 1}, {0, 2, 0, 8}));
}

TEST_CASE("a mask of bools, a short mask and the causal rule all shut keys out") {
  const Tensor zeros = Tensor::Zeros(ElementType::kFloat32, {1, 1, 3, 1});
  const Tensor v = Floats({1, 1, 3, 1}, {1, 2, 5});
  ExpectClose(
      RunOperator("Attention", 24, {zeros, zeros, v, TensorOf<bool>({3}, {true, false, true})},
                  {{"is_causal", 1}}),
      Floats({1, 1, 3, 1}, {1, 1, 3}));
  ExpectClose(RunOperator("Attention", 24, {zeros, zeros, v, Floats({1, 2}, {0, 0})}),
              Floats({1, 1, 3, 1}, {1.5, 1.5, 1.5}));
}

TEST_CASE("attention does not take the keys' heads for the query's") {
  ModelWriter model(23);
  const ValueName query = model.Input(ElementType::kFloat32, {1, "heads", 1, 2});
  const ValueName shared = model.Input(
      ElementType::kFloat32, {1, GENERATE(DeclaredSize(3), DeclaredSize("groups")), 2, 2});
  model.Output(model.Add("Shape", {model.Add("Attention", {query, shared, shared})}));
  ExpectEqual(Run(model, {RandomFloats({1, 6, 1, 2}, 1), RandomFloats({1, 3, 2, 2}, 2)})[0],
              Int64s({1, 6, 1, 2}));
}

TEST_CASE("attention names heads that do not divide") {
  const Tensor three = RandomFloats({1, 3, 2, 2}, 1);
  const Tensor two = RandomFloats({1, 2, 2, 2}, 2);
  EXPECT_ERROR(RunOperator("Attention", 23, {three, two, two}), "heads");
  const Tensor packed = RandomFloats({1, 2, 6}, 3);
  EXPECT_ERROR(RunOperator("Attention", 23, {packed, packed, packed},
                           {{"q_num_heads", 4}, {"kv_num_heads", 4}}),
               "6 elements do not divide into 4 heads");
}

TEST_CASE("RotaryEmbedding turns part of a head, and checks its positions") {
  const auto run = [](int interleaved, int64_t position) {
    return RunOperator(
        "RotaryEmbedding", 23,
        {Floats({1, 1, 5}, {1, 2, 3, 4, 5}), Floats({1, 2}, {0, 1}), Floats({1, 2}, {1, 0}),
         Int64s({1, 1}, {position})},
        {{"num_heads", 1}, {"rotary_embedding_dim", 4}, {"interleaved", interleaved}});
  };
  ExpectEqual(run(0, 0), Floats({1, 1, 5}, {-3, 2, 1, 4, 5}));
  ExpectEqual(run(1, 0), Floats({1, 1, 5}, {-2, 1, 3, 4, 5}));
  EXPECT_ERROR(run(0, 1), "range");
}

TEST_CASE("linear attention goes on from its state") {
  const Tensors all{RandomFloats({2, 5, 12}, 1), RandomFloats({2, 5, 6}, 2),
                    RandomFloats({2, 5, 14}, 3), {},
                    RandomFloats({2, 5, 6}, 4),  RandomFloats({2, 5, 1}, 5)};
  const auto run = [&](int64_t first, int64_t last, const Tensor& state) {
    Tensors inputs;
    for (const Tensor& input : all)
      inputs.push_back(input.count() > 0 ? Steps(input, 1, first, last) : state);
    return RunOperator("LinearAttention", 27, inputs, {{"q_num_heads", 4}, {"kv_num_heads", 2}}, 2);
  };
  ExpectEqual(run(2, 5, run(0, 2, {})[1])[0], Steps(run(0, 5, {})[0], 1, 2, 5));
}

}  // namespace

}  // namespace sanderling
