// The operators that onnx lacks are checked against onnxruntime's schemas.
#include <catch2/catch_test_macros.hpp>

#include "ops/elementwise/cast.h"
#include "support/run_model.h"

namespace sanderling {
namespace {

using enum ElementType;

TEST_CASE("a node of com.microsoft must fit its schema") {
  const Tensor x = RandomFloats({2, 4}, 1);
  EXPECT_ERROR(RunOperator("com.microsoft.Gelu", 1, {x}, {{"approximate", "tanh"}}),
               "no attribute \"approximate\"");
  EXPECT_ERROR(RunOperator("com.microsoft.Gelu", 1, {x, x}), "at most 1");
  EXPECT_ERROR(RunOperator("com.microsoft.Gelu", 1, {Int64s({1})}), "the operator takes");
  EXPECT_ERROR(RunOperator("com.microsoft.BiasGelu", 1, {x}), "input 1 is missing");
  EXPECT_ERROR(RunOperator("com.microsoft.BiasGelu", 1, {x, Convert(x, kFloat16)}),
               "must be float32");
  EXPECT_ERROR(RunOperator("com.microsoft.QuickGelu", 1, {x}, {{"alpha", 1}}), "must be FLOAT");
}

TEST_CASE("onnxruntime's norms answer in the type of their scale") {
  const Tensor x = Floats({1, 2}, {-2, 2});
  const Tensor scale = Floats({2}, {3, 0.5});
  for (const char* op : {"SimplifiedLayerNormalization", "LayerNormalization"}) {
    for (const ElementType x_type : {kFloat16, kFloat32, kFloat64}) {
      for (const ElementType scale_type : {kFloat16, kFloat32, kFloat64}) {
        const Tensors outputs =
            RunOperator(op, 16, {Convert(x, x_type), Convert(scale, scale_type)},
                        {{"epsilon", 0.0}, {"annotation", 1}}, 2);
        ExpectEqual(outputs[0], Convert(Floats({1, 2}, {-3, 0.5}), scale_type));
        CHECK(outputs[1].type() == kFloat32);
      }
    }
  }
}

TEST_CASE("the statistics of a float16 SkipLayerNormalization are float32") {
  const Tensor x = Convert(Floats({1, 1, 2}, {1, 3}), kFloat16);
  const Tensors outputs = RunOperator("com.microsoft.SkipLayerNormalization", 1,
                                      {x, x, Convert(Floats({2}, {1, 1}), kFloat16)}, {}, 4);
  ExpectEqual(outputs[1], Floats({1, 1, 1}, {4}));
  CHECK(outputs[3].type() == kFloat16);
}

TEST_CASE("MeanVarianceNormalization from before opset 9 has two flags for its axes") {
  const Tensor x = Floats({1, 2, 1, 2}, {1, 3, 5, 7});
  ExpectClose(RunOperator("MeanVarianceNormalization", 8, {x}),
              Floats({1, 2, 1, 2}, {-1, 1, -1, 1}));
  ExpectEqual(RunOperator("MeanVarianceNormalization", 8, {x},
                          {{"across_channels", 1}, {"normalize_variance", 0}}),
              Floats({1, 2, 1, 2}, {-3, -1, 1, 3}));
}

}  // namespace
}  // namespace sanderling
