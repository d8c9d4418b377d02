// Where onnxruntime's layers differ from the standard ones. The differential test has the rest.
#include <catch2/catch_test_macros.hpp>

#include "support/run_model.h"

namespace sanderling {
namespace {

// With one head of one element and queries of zero, a result is the mean of the values in sight.
Tensors Means(const Shape& queries, const Tensor& values, const Tensors& others, int is_causal) {
  Tensors inputs{Tensor::Zeros(ElementType::kFloat32, queries), values, values, {}};
  inputs.insert(inputs.end(), others.begin(), others.end());
  return RunOperator("com.microsoft.MultiHeadAttention", 1, inputs,
                     {{"num_heads", 1}, {"unidirectional", is_causal}}, 3);
}

TEST_CASE("MultiHeadAttention starts its causal mask after the past") {
  ExpectClose(Means({1, 3, 1}, Floats({1, 4, 1}, {1, 3, 8, 12}), {}, 1)[0],
              Floats({1, 3, 1}, {1, 2, 6}));
}

TEST_CASE("MultiHeadAttention appends heads of rank 4 to its past") {
  const Tensor past = Floats({1, 1, 1, 1}, {1});
  const Tensors outputs = Means({1, 1, 1}, Floats({1, 1, 2, 1}, {3, 8}), {{}, {}, past, past}, 0);
  ExpectClose(outputs[0], Floats({1, 1, 1}, {4}));
  ExpectEqual(outputs[2], Floats({1, 1, 3, 1}, {1, 3, 8}));
}

TEST_CASE("a mask of 3 * batch + 2 numbers has no starts") {
  const Tensor mask = TensorOf<int32_t>({8}, {2, 1, 1, 1, 2, 0, 3, 6});
  ExpectClose(Means({2, 1, 1}, Floats({2, 3, 1}, {1, 3, 8, 5, 6, 7}), {mask}, 0)[0],
              Floats({2, 1, 1}, {2, 5}));
}

TEST_CASE("RotaryEmbedding turns only rotary_embedding_dim elements, however wide its tables") {
  const Tensor cosines = Floats({2, 2}, {1, 0, 9, 9});
  const Tensor sines = Floats({2, 2}, {0, 1, 9, 9});
  for (const Shape& shape : {Shape{1, 1, 4}, Shape{1, 1, 1, 4}}) {
    ExpectEqual(RunOperator("com.microsoft.RotaryEmbedding", 1,
                            {Floats(shape, {1, 2, 3, 4}), Int64s({1}), cosines, sines},
                            {{"num_heads", 1}, {"rotary_embedding_dim", 2}}),
                Floats(shape, {-2, 1, 3, 4}));
  }
}

TEST_CASE("a causal convolution goes on from its state") {
  ModelWriter model;
  const ValueNames inputs{model.UnrankedInput(ElementType::kFloat32),
                          model.Constant(Floats({1, 1, 2}, {10, 1})), "",
                          model.UnrankedInput(ElementType::kFloat32)};
  for (const ValueName& name :
       model.AddNode("com.microsoft.CausalConvWithState", inputs, {{"dilation", 2}}, 2)) {
    model.Output(name);
  }
  const Tensors outputs = Run(model, {Floats({1, 1, 1}, {3}), Floats({1, 1, 2}, {1, 2})});
  ExpectEqual(outputs[0], Floats({1, 1, 1}, {13}));
  ExpectEqual(outputs[1], Floats({1, 1, 2}, {2, 3}));
}

TEST_CASE("the heads of linear attention may share a query and a key") {
  const Tensors outputs = RunOperator(
      "com.microsoft.LinearAttention", 1,
      {Floats({1, 1, 1}, {2}), Floats({1, 1, 1}, {1}), Floats({1, 1, 2}, {3, 5}),
       Floats({1, 2, 1, 1}, {1, 1}), Floats({1, 1, 2}, {0, 0}), Floats({1, 1, 1}, {0.5})},
      {{"q_num_heads", 1}, {"kv_num_heads", 2}}, 2);
  ExpectEqual(outputs[0], Floats({1, 1, 2}, {4, 6}));
  ExpectEqual(outputs[1], Floats({1, 2, 1, 1}, {2, 3}));
}

}  // namespace
}  // namespace sanderling
