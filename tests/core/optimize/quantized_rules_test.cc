#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "support/rule_fixture.h"

namespace sanderling {
namespace {

using enum ElementType;

// Scales are powers of two, so that sums of floats are exact and no tie rounds another way.
struct Coding {
  ElementType type = kUint8;
  double scale = 1.0 / 16;
  double zero = 100;
};

constexpr Coding kSigned{kInt8, 0.25, -3};
constexpr Coding kWide{kInt16};

Expression Bytes(const DeclaredShape& shape, ElementType type = kUint8) {
  const Shape sizes = Input(type, shape).value().shape();
  const double lowest = type == kUint8 ? 0 : -128;
  return Input(RandomTensor(type, sizes, sizes.Count(), lowest, lowest + 255), shape);
}
Expression Recoded(const std::string& op_type, const Expression& x, const Coding& coding) {
  return Operator(op_type, {x, Number(kFloat32, coding.scale), Number(coding.type, coding.zero)});
}
Expression Real(const DeclaredShape& shape, const Coding& coding = {}) {
  return Recoded("DequantizeLinear", Bytes(shape, coding.type), coding);
}
Expression Stored(const Expression& x, const Coding& coding = {}) {
  return Recoded("QuantizeLinear", x, coding);
}
Expression Rows(const Coding& coding = {}) { return Real({"n", 40}, coding); }
Expression Image() { return Real({1, 4, "n", 5}); }

Tensor Scales(int64_t count) {
  std::vector<float> scales;
  for (int64_t i = 0; i < count; ++i) scales.push_back(i % 2 == 0 ? 1 / 256.f : 1 / 512.f);
  return Floats({count}, scales);
}
Tensor SignedWeights(const Shape& shape) { return RandomTensor(kInt8, shape, 1, -128, 127); }
// With a scale for each position along `axis`.
Expression Weights(const Shape& shape, int axis) {
  return Operator("DequantizeLinear", {SignedWeights(shape), Scales(shape[axis])},
                  {{"axis", axis}});
}
Expression Convolved(const Expression& x, const Expression& bias = {}) {
  return Operator("Conv", {x, Weights({4, 4, 3, 3}, 0), bias}, {{"pads", Ints{1, 1, 1, 1}}});
}
Expression Pooled(const std::string& op_type, const Expression& x, int64_t dilation = 1) {
  return Operator(op_type, {x}, {{"kernel_shape", Ints{2, 2}}, {"dilations", Ints{1, dilation}}});
}
Expression Resized(const Expression& x, const char* mode) {
  return Operator("Resize", {x, {}, Floats({4}, {1, 1, 2, 2})}, {{"mode", mode}});
}
Expression Joined(const Expression& a, const Expression& b) {
  return Operator("Concat", {a, b}, {{"axis", 1}});
}

TEST_CASE("Functions of one tensor of bytes become a table") {
  const Expression x = Rows();
  CHECK(CountNodes(*ExpectFires("byte-table", Stored(Of("Ceil", x)))) == 1);
  for (const char* function : {"Sigmoid", "Log", "Sqrt", "Reciprocal", "Round"}) {
    ExpectFires("byte-table", Stored(Of(function, Rows(kSigned))));
  }
  CHECK(CountNodes(*ExpectFires("byte-table", Stored(x * Of("Relu", x + 3), kSigned))) == 1);
  ExpectFires("byte-table", Stored(x, kSigned));
  ExpectFires("byte-table", InBranch(Stored(Of("Abs", x))));
  ExpectDeclines("byte-table", Stored(x + Rows()));
  ExpectDeclines("byte-table", Stored(x * Scales(40)));
  ExpectDeclines("byte-table", Stored(x * Floats({1, 1, 1}, {2})));
  ExpectDeclines("byte-table", Stored(Of("Softmax", x)));
  ExpectDeclines("byte-table", Stored(Of("Ceil", x), kWide));
  ExpectDeclines("byte-table", Stored(Of("Ceil", Rows(kWide))));
  ExpectDeclines("byte-table",
                 Stored(Of("Ceil", Operator("DequantizeLinear", {Bytes({2, 3}), Scales(3)}))));
}

TEST_CASE("Arithmetic on two tensors of bytes is one pass") {
  for (const char* op_type : {"Add", "Sub", "Mul", "Div"}) {
    const Expression y = Stored(Arithmetic(op_type, Rows(), Real({40}, kSigned)), kSigned);
    CHECK(CountNodes(*ExpectFires("byte-arithmetic", y)) == 1);
  }
  const Expression sum = Rows() + Real({"n", 1});
  CHECK(CountNodes(*ExpectFires("byte-arithmetic", Stored(Of("Relu", sum)))) == 1);
  ExpectDeclines("byte-arithmetic", {Stored(sum), sum});
  ExpectDeclines("byte-arithmetic", {Stored(sum), InBranch(sum)});
  ExpectDeclines("byte-arithmetic", Stored(Of("Relu", Rows() / Rows())));
  ExpectDeclines("byte-arithmetic", Stored(Arithmetic("Max", Rows(), Rows())));
  ExpectDeclines("byte-arithmetic", Stored(Rows() + FiniteInput({40})));
  ExpectDeclines("byte-arithmetic", Stored(Rows() + Weights({40}, 0)));
}

TEST_CASE("Operators that only choose elements choose bytes") {
  CHECK(CountNodes(*ExpectFires("select-bytes", Stored(Turned(Rows(), {1, 0})))) == 1);
  ExpectFires("select-bytes", Operator("Gather", {Rows(), Int64s({2, 0})}));
  ExpectFires("select-bytes", Operator("GatherND", {Rows(), Int64s({1, 2}, {2, 0})}));
  ExpectFires("select-bytes", Resized(Image(), "nearest"));
  // The pooling itself, and the Transposes around it.
  ExpectFires("select-bytes", Pooled("MaxPool", Image()), 3);
  ExpectFires("select-bytes", Pooled("MaxPool", Image(), 2), 1);
  ExpectFires("select-bytes", Pooled("AveragePool", Image()), 1);
  ExpectFires("select-bytes", Product(Rows(), Turned(Weights({300, 40}, 0), {1, 0})));
  ExpectDeclines("select-bytes", Resized(Image(), "linear"));
  ExpectDeclines("select-bytes", Pooled("MaxPool", Real({1, 4, "n", 5}, {kUint8, -1})));

  ExpectFires("quantize-round-trip", Stored(Rows()));
  ExpectDeclines("quantize-round-trip", Stored(Rows(), {.zero = 101}));
  ExpectDeclines("quantize-round-trip", Stored(Rows(), {.scale = 1}));
  ExpectDeclines("quantize-round-trip", Stored(Rows(), {.type = kInt8}));
  ExpectDeclines("quantize-round-trip", Stored(Rows({.scale = 1e38}), {.scale = 1e38}));

  const Expression joined = Joined(Rows(), Rows(kSigned));
  CHECK(CountNodes(*ExpectFires("concatenate-bytes", Stored(joined))) == 2);
  ExpectDeclines("concatenate-bytes", {Stored(joined), joined});
  ExpectDeclines("concatenate-bytes", Stored(Joined(Rows(), FiniteInput({"n", 2}))));

  const Expression turned = Turned(Input<float>({"n", 3}), {1, 0});
  ExpectFires("quantize-before-transpose", Stored(turned));
  ExpectFires("quantize-before-transpose", Stored(Of("Relu", turned)));
  ExpectDeclines("quantize-before-transpose", {Stored(turned), turned});
  ExpectDeclines("quantize-before-transpose", Stored(turned, kWide));
}

TEST_CASE("A scale for each channel follows its axis through Transposes that cancel") {
  // All axes have one size, so that the wrong one would pass for the right one.
  const Expression bytes = Turned(Bytes({3, 3, 3}), {1, 2, 0});
  const Expression scales = Floats({3}, {0.5f, 2, 8});
  const Expression zeros = Numbers(kUint8, {3}, {0, 100, 255});
  for (const int axis : {0, 1, -1}) {
    const Expression reals = Operator("DequantizeLinear", {bytes, scales, zeros}, {{"axis", axis}});
    CHECK(CountNodes(*ExpectFires("sink-transpose", Turned(reals, {2, 0, 1}))) == 1);
  }
}

TEST_CASE("A Relu stays where saturation does not do its work") {
  const Expression product = Product(Rows(), Weights({40, 9}, 1));
  const Coding centered{kInt16, 0.25, 0};
  ExpectDeclines("requantize", Stored(Of("Relu", product), centered));
  ExpectDeclines("byte-table", Stored(Of("Relu", Rows()), centered));
  ExpectDeclines("byte-arithmetic", Stored(Of("Relu", Rows() + Rows()), centered));
  ExpectFires("requantize", Stored(Of("Relu", product), {kInt8, 0.25, 0}));
}

TEST_CASE("Both branches dequantise a table of the graph around them") {
  const Expression table = RandomTensor(kUint8, {9, 40}, 1, 0, 255);
  const Expression scale = Number(kFloat32, 1.0 / 256);
  const Expression zero = Number(kUint8, 120);
  const Expression x = FiniteInput({"n", 40});
  const auto logits = [&](const Expression& hidden) {
    return Product(hidden, Operator("DequantizeLinear", {Turned(table, {1, 0}), scale, zero}));
  };
  const Expression embedded = Operator("Gather", {table, Input(Int64s({8, 0}), {2})});
  for (const double condition : {0, 1}) {
    const Expression flag = Input(Numbers(kBool, {}, {condition}), {});
    ExpectDeclines("integer-product",
                   {embedded, scale, zero, Branch(flag, logits(x), logits(Of("Neg", x)))});
  }
}

TEST_CASE("Products of dequantised bytes multiply the bytes") {
  CHECK(CountNodes(*ExpectFires("integer-product", Product(Rows(), Weights({40, 9}, 1)))) == 1);
  ExpectFires("integer-product", Convolved(Image(), RandomFloats({4}, 1)));
  ExpectFires("integer-product",
              Operator("Gemm", {Rows(kSigned), Weights({9, 40}, 0)}, {{"transB", 1}}));
  ExpectDeclines("integer-product", Product(Rows(), Weights({40, 40}, 0)));
  ExpectDeclines("integer-product", Product(Rows(), Real({40, 9})));
  ExpectDeclines("integer-product", Product(Rows(kWide), Weights({40, 9}, 1)));
  ExpectDeclines("integer-product", Product(FiniteInput({"n", 40}), Weights({40, 9}, 1)));
  ExpectDeclines("integer-product", Operator("ConvTranspose", {Image(), Weights({4, 4, 1, 1}, 0)}));
  // Its sums could overflow.
  ExpectDeclines("integer-product", Product(Real({0, 33100}), Weights({33100, 1}, 1)));

  const Expression product = Product(Rows(), Weights({40, 9}, 1));
  const Expression bias = Operator(
      "DequantizeLinear",
      {RandomTensor(kInt32, {4}, 1, -9999, 9999), (Scales(4) * Number(kFloat32, 1.0 / 16)).value()},
      {{"axis", 0}});
  CHECK(CountNodes(*ExpectFires("requantize", Stored(Of("Relu", product), kSigned))) == 1);
  ExpectFires("requantize", Stored(Convolved(Image(), bias)));
  ExpectDeclines("requantize", Stored(Convolved(Image(), Floats({4}, {0, 0, 0, 0x1p-14f}))));
  ExpectDeclines("requantize", {Stored(product), product});
  ExpectDeclines("requantize", Stored(product, kWide));
  ExpectDeclines("requantize", Stored(Of("Abs", product)));

  const Expression hidden = Recoded("DequantizeLinear", Stored(Convolved(Image(), bias)), {});
  const auto network = ExpectFires("requantize", Stored(Convolved(Pooled("MaxPool", hidden))), 2);
  CHECK(CountNodes(*network, "Transpose") == 2);
  CHECK(CountNodes(*network) == 5);
}

TEST_CASE("An integer product takes in what scales its sums") {
  const Expression sums = Operator("MatMulInteger", {Bytes({"n", 40}), SignedWeights({40, 9})});
  const Expression reals = As(kFloat32, sums);
  const Tensor bias = RandomTensor(kInt32, {9}, 1, -999, 999);
  const Expression all = As(kFloat32, sums + bias) * FiniteInput({}) + RandomFloats({1, 9}, 1);
  CHECK(CountNodes(*ExpectFires("rescale-sums", all, 3)) == 1);
  ExpectFires("rescale-sums", reals * Scales(9) * Scales(9), 1);
  ExpectDeclines("rescale-sums", reals * FiniteInput({"n", 1}));
  ExpectDeclines("rescale-sums", reals * RandomFloats({1, 1, 9}, 1));
  ExpectDeclines("rescale-sums", {reals * Scales(9), sums});
  ExpectDeclines("rescale-sums", As(kFloat64, sums) * 3);
}

}  // namespace
}  // namespace sanderling
