#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>

#include "ops/elementwise/cast.h"
#include "support/run_model.h"

namespace sanderling {
namespace {

using enum ElementType;

constexpr char kOperator[] = "com.microsoft.GroupQueryAttention";

Tensor Int32(int value) { return TensorOf<int32_t>({1}, {value}); }

// With one head of one element and queries of zero, a result is the mean of the values in sight.
Tensors Means(int64_t queries, const std::vector<float>& added, const std::vector<float>& past,
              int length, AttributeList attributes = {}, const Tensor& bias = {}) {
  const Tensor steps = Floats({1, std::ssize(added), 1}, added);
  const Tensor cache = Floats({1, 1, std::ssize(past), 1}, past);
  attributes.insert(attributes.end(), {{"num_heads", 1}, {"kv_num_heads", 1}});
  return RunOperator(kOperator, 1,
                     {Tensor::Zeros(kFloat32, {1, queries, 1}),
                      steps,
                      steps,
                      cache,
                      cache,
                      Int32(length - 1),
                      Int32(length),
                      {},
                      {},
                      {},
                      bias},
                     attributes, 3);
}

TEST_CASE("a layer without keys of its own attends to the cache as it is") {
  const Tensors outputs = Means(2, {}, {1, 3, 8}, 3);
  ExpectClose(outputs[0], Floats({1, 2, 1}, {2, 4}));
  ExpectEqual(outputs[2], Floats({1, 1, 3, 1}, {1, 3, 8}));
}

TEST_CASE("a query that the bias hides every key from gives zeros, and spoils no other") {
  const Tensor bias = Floats({1, 1, 1, 3}, {-INFINITY, 0, 0});
  ExpectClose(Means(3, {1, 3, 8}, {}, 3, {}, bias)[0], Floats({1, 3, 1}, {0, 3, 5.5}));
}

TEST_CASE("a cache of fixed length is read only as far as it is filled") {
  const Tensor bias = Floats({1, 1, 1, 2}, {0, std::log(3.0f)});
  const Tensors outputs = Means(1, {5}, {1, NAN, NAN, NAN}, 2, {}, bias);
  ExpectClose(outputs[0], Floats({1, 1, 1}, {4}));
  ExpectEqual(outputs[2], Floats({1, 1, 4, 1}, {1, 5, 0, 0}));
}

TEST_CASE("a sliding cache drops its older rows when it is full") {
  const AttributeList sliding{{"local_window_size", 2}, {"sliding_window_cache", 1}};
  const Tensors step = Means(1, {4}, {1, 2, 3}, 4, sliding);
  ExpectClose(step[0], Floats({1, 1, 1}, {3.5}));
  ExpectEqual(step[2], Floats({1, 1, 3, 1}, {3, 4, 0}));
  const Tensors chunk = Means(3, {5, 6, 7}, {3, 4, NAN}, 7, sliding);
  ExpectClose(chunk[0], Floats({1, 3, 1}, {4.5, 5.5, 6.5}));
  ExpectEqual(chunk[2], Floats({1, 1, 3, 1}, {5, 6, 7}));
  EXPECT_ERROR(Means(1, {4}, {1}, 2, sliding), "cannot hold a window of 2");
  EXPECT_ERROR(Means(3, {1, 2, 3}, {1, 2}, 2, sliding), "cannot grow");
}

TEST_CASE("the norms of the query and the key are those of a node before them") {
  const Tensor x = RandomFloats({1, 3, 8}, 1);
  const Tensor weights = RandomFloats({8}, 2);
  const Tensor normal = RunOperator("RMSNormalization", 23, {x, weights}, {{"epsilon", 0.25}});
  const AttributeList heads{{"num_heads", 1}, {"kv_num_heads", 1}, {"qk_norm_epsilon", 0.25}};
  Tensors inputs{x, x, x, {}, {}, Int32(2), Int32(3)};
  inputs.resize(14);
  inputs.insert(inputs.end(), {weights, weights});
  ExpectClose(RunOperator(kOperator, 1, inputs, heads),
              RunOperator(kOperator, 1, {normal, normal, x, {}, {}, Int32(2), Int32(3)}, heads));
}

TEST_CASE("a narrow cache grows in place, and is read without being widened first") {
  const ElementType type = GENERATE(kFloat16, kInt8);
  const ElementType real = type == kInt8 ? kFloat32 : type;
  ModelWriter model;
  ValueNames names{model.Input(real, {1, "n", 6 * 20}), "", ""};
  for (int i = 0; i < 2; ++i) names.push_back(model.Input(type, {1, 1, "past", 20}));
  for (int i = 0; i < 2; ++i) names.push_back(model.Input(kInt32, {1}));
  AttributeList attributes{{"num_heads", 4}, {"kv_num_heads", 1}, {"local_window_size", 50}};
  if (type == kInt8) {
    names.resize(12);
    names.insert(names.end(), 2, model.Constant(Floats({1}, {0.01})));
    attributes.push_back({"k_quant_type", "PER_TENSOR"});
    attributes.push_back({"v_quant_type", "PER_TENSOR"});
  }
  for (const ValueName& name : model.AddNode(kOperator, names, attributes, 3)) model.Output(name);
  const auto narrow = Load(model);
  const auto widened = Load(model, OptimizationLevel::kBasic);
  CHECK(CountFirings(*narrow, "read-narrow-cache") == 1);
  CHECK(CountFirings(*widened, "read-narrow-cache") == 0);

  Tensors outputs(3, Tensor(type, {1, 1, 0, 20}));
  int length = 0;
  for (const int steps : {70, 1, 1, 3, 1}) {
    length += steps;
    const Tensors inputs{RandomTensor(real, {1, steps, 6 * 20}, length, -1, 1), outputs[1],
                         outputs[2], Int32(length - 1), Int32(length)};
    const std::vector<Value> values = RunValues(*narrow, {inputs.begin(), inputs.end()});
    for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = values[i].tensor();
    ExpectClose(Convert(outputs[0], kFloat32), Convert(Run(*widened, inputs)[0], kFloat32),
                {type == kInt8 ? 1e-5 : 1e-3, 1e-6});
  }
  CHECK(!outputs[1].is_contiguous());
}

}  // namespace
}  // namespace sanderling
