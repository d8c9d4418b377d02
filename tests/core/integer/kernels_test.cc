// The 8-bit kernels against plain loops, on seeded draws that are rich in extremes.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <vector>

#include "kernels/integer/byte_maps.h"
#include "kernels/integer/layout.h"
#include "kernels/integer/product.h"
#include "kernels/integer/quantize.h"
#include "kernels/integer/winograd.h"
#include "support/dice.h"
#include "support/tensors.h"

namespace sanderling {
namespace {

using enum ElementType;

class ByteDice : public Dice {
 public:
  using Dice::Dice;

  ElementType ByteType() { return OneOf({kInt8, kUint8}); }

  // Often they are all at the ends of the range, where a sum of 16 bits would saturate.
  Tensor Bytes(ElementType type, size_t count) {
    const Tensor bytes(type, {static_cast<int64_t>(count)});
    const bool is_extreme = Chance(3);
    std::generate_n(bytes.data<uint8_t>(), count, [&] {
      return is_extreme ? OneOf({0, 255}) ^ (type == kInt8 ? 128 : 0) : Between(0, 255);
    });
    return bytes;
  }

  // Of seven bits, with both ends included.
  Tensor NarrowBytes(ElementType type, size_t count) {
    const Tensor bytes(type, {static_cast<int64_t>(count)});
    const bool is_extreme = Chance(2);
    std::generate_n(bytes.data<uint8_t>(), count, [&] {
      return (is_extreme ? OneOf({0, 128}) : Between(0, 128)) - (type == kInt8 ? 64 : 0);
    });
    return bytes;
  }

  // A power of two makes ties.
  float Scale() { return Chance(2) ? OneOf({0.25f, 0.5f, 1.f}) : Between(1, 999) / 999.f; }
  ByteCoding Coding() {
    const ElementType type = ByteType();
    return {type == kInt8, static_cast<int>(Bytes(type, 1).NumberAt(0)), Scale()};
  }

  // One value, one for each channel, or none.
  Tensor Parameter(ElementType type, size_t channels, double low, double high) {
    return RandomTensor(type, {OneOf<int64_t>({0, 1, static_cast<int64_t>(channels)})}, NewSeed(),
                        low, high);
  }
};

ElementType TypeOf(const ByteCoding& coding) { return coding.is_signed ? kInt8 : kUint8; }

// NaN gives the lowest.
double Saturated(float units, int zero, ElementType type) {
  const double lowest = type == kInt8 ? INT8_MIN : 0;
  return std::min(lowest + UINT8_MAX, std::max(lowest, double{std::nearbyint(units)} + zero));
}

double At(const Tensor& parameter, size_t channel) {
  return parameter.count() == 0 ? 0 : parameter.NumberAt(channel % parameter.count());
}

template <class T>
PerChannel<T> ByChannel(const Tensor& parameter) {
  return {parameter.count() > 0 ? parameter.data<T>() : nullptr, parameter.count() > 1};
}

IntegerShape DrawShape(ByteDice& dice) {
  IntegerShape shape;
  shape.window.rank = dice.OneOf({0, 1, 2, 2, 2, 3});
  const bool is_matrix = shape.window.rank == 0;
  shape.batch = is_matrix ? dice.OneOf({1, 2, 3, 5, 6, 7, 13, 151}) : dice.Between(1, 2);
  if (!is_matrix && dice.Chance(3)) {
    shape.groups = dice.OneOf({2, 7, 8, 17, 67});
  } else {
    shape.groups = is_matrix ? 1 : dice.OneOf({1, 1, 2, 3});
    shape.group_inputs = dice.OneOf({1, 2, 3, 5, 16, is_matrix ? 131 : 17});
    shape.group_outputs = dice.OneOf({1, 3, 8, 9, is_matrix ? 67 : 12});
  }
  const int longest = shape.window.rank == 3 ? 2 : 5;
  for (size_t i = 0; i < shape.window.rank; ++i) {
    WindowAxis& axis = shape.window.axes[i];
    axis.kernel = dice.Between(1, longest);
    axis.stride = dice.OneOf({1, 1, 2, 3});
    axis.dilation = dice.OneOf({1, 1, 1, 2});
    axis.pad_begin = dice.OneOf({0, 0, 1, longest - 1});
    axis.pad_end = dice.OneOf({0, 0, 1, longest - 1});
    const int padding = axis.pad_begin + axis.pad_end;
    axis.input = std::max(axis.span() - padding, 1) + dice.Between(0, longest);
    axis.output = (axis.input + padding - axis.span()) / axis.stride + 1;
  }
  return shape;
}

IntegerShape DrawWinogradShape(ByteDice& dice) {
  IntegerShape shape;
  shape.window.rank = 2;
  shape.batch = dice.Between(1, 2);
  shape.group_inputs = dice.OneOf({16, 16, 24, 88});
  shape.group_outputs = dice.OneOf({1, 8, 11});
  for (WindowAxis& axis : std::span(shape.window.axes).first(2)) {
    axis.kernel = 3;
    axis.pad_begin = dice.OneOf({0, 1, 1, 2});
    axis.pad_end = dice.OneOf({0, 1, 1, 2});
    axis.output = dice.Between(5, shape.group_outputs == 1 ? 16 : 7);
    axis.input = axis.output + 2 - axis.pad_begin - axis.pad_end;
  }
  REQUIRE(IntegerWinogradPays(shape));
  return shape;
}

// The pixel of the input that a tap of an output pixel reads, across the batch; -1 in the padding.
int64_t SourcePixel(const WindowGeometry& window, size_t pixel, size_t tap) {
  int64_t source = 0;
  int64_t step = 1;
  for (size_t i = window.rank; i-- > 0;) {
    const WindowAxis& axis = window.axes[i];
    const int64_t at = static_cast<int64_t>(pixel % axis.output) * axis.stride - axis.pad_begin +
                       static_cast<int64_t>(tap % axis.kernel) * axis.dilation;
    if (at < 0 || at >= axis.input) return -1;
    source += at * step;
    step *= axis.input;
    pixel /= axis.output;
    tap /= axis.kernel;
  }
  return source + static_cast<int64_t>(pixel) * step;
}

std::vector<double> Centered(const Tensor& bytes, const Tensor& zeros, size_t run) {
  std::vector<double> values = NumbersOf(bytes);
  for (size_t i = 0; i < values.size(); ++i) values[i] -= At(zeros, i / run);
  return values;
}

std::vector<double> PlainSums(const IntegerShape& shape, const std::vector<double>& x,
                              const std::vector<double>& weights) {
  const size_t channels = shape.output_channels();
  const size_t inputs = shape.group_inputs;
  const size_t taps = shape.taps();
  std::vector<double> sums(shape.batch * shape.output_pixels() * channels);
  for (size_t pixel = 0; pixel < sums.size() / channels; ++pixel) {
    for (size_t tap = 0; tap < taps; ++tap) {
      const int64_t source = SourcePixel(shape.window, pixel, tap);
      for (size_t channel = 0; source >= 0 && channel < channels; ++channel) {
        const size_t first = (source * shape.groups + channel / shape.group_outputs) * inputs;
        for (size_t i = 0; i < inputs; ++i) {
          const size_t place =
              shape.window.rank == 0 ? i * channels + channel : (channel * inputs + i) * taps + tap;
          sums[pixel * channels + channel] += x[first + i] * weights[place];
        }
      }
    }
  }
  return sums;
}

void CheckProduct(ByteDice& dice) {
  IntegerShape shape = dice.Chance(12) ? DrawWinogradShape(dice) : DrawShape(dice);
  const size_t channels = shape.output_channels();
  const size_t depth = shape.group_inputs * shape.taps();
  const Tensor x =
      dice.Bytes(dice.ByteType(), shape.batch * shape.input_pixels() * shape.input_channels());
  const Tensor x_zero = dice.Bytes(x.type(), 1);
  const ElementType weight_type = dice.ByteType();
  const Tensor weights = dice.Chance(3) ? dice.NarrowBytes(weight_type, channels * depth)
                                        : dice.Bytes(weight_type, channels * depth);
  const Tensor zeros = dice.Bytes(weights.type(), dice.OneOf<size_t>({0, 1, channels}));
  const Tensor bias = dice.Parameter(kInt32, channels, -1e5, 1e5);
  const Tensor scales = dice.Chance(4) ? Floats({1}, {dice.OneOf({1 / 512.f, 1e30f})})
                                       : dice.Parameter(kFloat32, channels, -0.003, 0.003);
  const Tensor shifts = dice.Parameter(kFloat32, channels, -9, 9);
  const ElementType type = dice.OneOf({kInt32, kFloat32, kInt8, kUint8});
  const Tensor y_zero = dice.Bytes(type == kInt8 ? kInt8 : kUint8, 1);
  const Epilogue clamp = dice.Chance(2) ? Epilogue{} : Epilogue{.min = -20.5f, .max = 41.25f};

  std::vector<double> expected = PlainSums(
      shape, Centered(x, x_zero, 1), Centered(weights, zeros, shape.window.rank == 0 ? 1 : depth));
  for (size_t i = 0; i < expected.size(); ++i) {
    expected[i] += At(bias, i);
    if (type == kInt32) continue;
    float y = static_cast<float>(expected[i]) * static_cast<float>(At(scales, i));
    if (type == kFloat32 && shifts.count() > 0) y += static_cast<float>(At(shifts, i));
    y = std::clamp(y, clamp.min, clamp.max);
    expected[i] = type == kFloat32 ? y : Saturated(y, static_cast<int>(y_zero.NumberAt(0)), type);
  }

  const IntegerWeights unpacked{weights.data<uint8_t>(), weight_type == kInt8,
                                ByChannel<uint8_t>(zeros)};
  using enum DotForm;
  for (const DotForm form : {kPairs, kUnsignedQuads, kSignedQuads, kNarrowQuads, kGuardedQuads}) {
    if (form == kNarrowQuads && !AreNarrow(shape, unpacked)) continue;
    if (form == kGuardedQuads && IntegerLayout(shape).is_depthwise) continue;
    CAPTURE(form);
    shape.form = form;
    shape.registers = dice.Chance(2) ? Registers::k16 : Registers::k32;
    if (form == kGuardedQuads) shape.spare_steps = SpareSteps(shape, unpacked);
    const Tensor packed(kUint8, {static_cast<int64_t>(PackedIntegerBytes(shape))});
    const Tensor scratch(kUint8, {static_cast<int64_t>(IntegerScratchBytes(shape))});
    const Tensor y(type, {std::ssize(expected)});
    PackIntegerWeights(shape, unpacked, packed.data<uint8_t>());
    MultiplyIntegers(shape, {x.data<uint8_t>(), x.type() == kInt8, *x_zero.data<uint8_t>(),
                             packed.data<uint8_t>(), ByChannel<int32_t>(bias),
                             ByChannel<float>(scales), ByChannel<float>(shifts), clamp, type,
                             *y_zero.data<uint8_t>(), y.data(), scratch.data()});
    ExpectEqual(y, Numbers(type, y.shape(), expected));
  }
}

void CheckArithmetic(ByteDice& dice) {
  using enum BinaryKind;
  ByteArithmetic arithmetic{dice.OneOf({kAdd, kSub, kMul, kDiv}),
                            dice.Coding(),
                            dice.Coding(),
                            dice.Coding(),
                            dice.OneOf({-INFINITY, 0.f, -3.3f}),
                            dice.OneOf({INFINITY, 6.f})};
  const auto& [kind, left, right, result, min, max] = arithmetic;
  const size_t rows = dice.Between(1, 3);
  const size_t columns = dice.Between(1, 50);
  const Tensor a = dice.Bytes(TypeOf(left), rows * columns);
  const Tensor b = dice.Bytes(TypeOf(right), rows * columns);
  const bool repeats = dice.Chance(3);
  std::vector<double> expected(a.count());
  for (size_t i = 0; i < expected.size(); ++i) {
    const float p = static_cast<float>(a.NumberAt(i) - left.zero) * left.scale;
    const float q =
        static_cast<float>(b.NumberAt(repeats ? i - i % columns : i) - right.zero) * right.scale;
    const float y = kind == kAdd ? p + q : kind == kSub ? p - q : kind == kMul ? p * q : p / q;
    expected[i] =
        Saturated(std::min(max, std::max(min, y)) / result.scale, result.zero, TypeOf(result));
  }
  const Tensor y(TypeOf(result), a.shape());
  const TileOperand operands[] = {{a.data(), columns, false}, {b.data(), columns, repeats}};
  CombineBytes(arithmetic, {rows, columns, operands, y.data(), columns});
  ExpectEqual(y, Numbers(y.type(), y.shape(), expected));
}

void CheckConversions(ByteDice& dice) {
  QuantizedLayout layout{dice.ByteType()};
  layout.outer = dice.Between(1, 2);
  layout.axis = dice.OneOf({1, 3, 17});
  layout.inner = dice.OneOf({1, 5, 16, 35, layout.axis == 1 ? 1031 : 2});
  std::vector<float> scales(layout.axis);
  std::ranges::generate(scales, [&] { return dice.Scale(); });
  const Tensor zeros = dice.Bytes(layout.type, dice.OneOf<size_t>({0, layout.axis}));
  layout.scales = scales.data();
  layout.zeros = ByChannel<uint8_t>(zeros).data;
  const Tensor bytes = dice.Bytes(layout.type, layout.outer * layout.axis * layout.inner);
  const Tensor reals(kFloat32, bytes.shape());
  std::vector<double> expected_bytes;
  std::vector<float> expected_reals;
  for (size_t i = 0; i < bytes.count(); ++i) {
    const float scale = scales[i / layout.inner % layout.axis];
    const int zero = static_cast<int>(At(zeros, i / layout.inner));
    const float real = dice.Chance(9) ? dice.OneOf({NAN, INFINITY, -INFINITY, 3e9f, -3e9f, -2e7f})
                                      : dice.Between(-600, 600) / 8.f;
    reals.data<float>()[i] = real;
    expected_bytes.push_back(Saturated(real / scale, zero, layout.type));
    expected_reals.push_back(static_cast<float>(bytes.NumberAt(i) - zero) * scale);
  }
  const Tensor quantized(layout.type, bytes.shape());
  Quantize(layout, kFloat32, {}, reals.data<float>(), quantized.data());
  ExpectEqual(quantized, Numbers(layout.type, bytes.shape(), expected_bytes));
  Dequantize(layout, bytes.data(), reals.data<float>());
  ExpectEqual(reals, Floats(bytes.shape(), expected_reals));
}

void CheckSpan(ByteDice& dice) {
  const Tensor x = RandomTensor(kFloat32, {dice.Between(1, 70)}, dice.Between(0, 999),
                                dice.OneOf({-5, 0}), dice.OneOf({0, 3}));
  x.data<float>()[dice.Between(0, static_cast<int>(x.count()) - 1)] = NAN;
  float low = 0;
  float high = 0;
  for (const double value : NumbersOf(x)) {
    low = std::fmin(low, static_cast<float>(value));
    high = std::fmax(high, static_cast<float>(value));
  }
  float scale = 0;
  uint8_t zero = 0;
  SpanWithBytes(x.data<float>(), x.count(), &scale, &zero);
  CHECK(scale == (low == high ? 1 : (high - low) / 255));
  CHECK(zero == Saturated(-low / scale, 0, kUint8));
}

void CheckLookUp(ByteDice& dice) {
  const Tensor table = dice.Bytes(kUint8, 256);
  const Tensor x = dice.Bytes(kUint8, dice.Between(1, 70));
  std::vector<double> expected = NumbersOf(x);
  for (double& value : expected) value = table.NumberAt(static_cast<size_t>(value));
  LookUpBytes(table.data<uint8_t>(), x.data<uint8_t>(), x.count(), x.data<uint8_t>());
  CHECK(NumbersOf(x) == expected);
}

void ForSeeds(uint32_t count, void (*check)(ByteDice&)) {
  for (uint32_t seed = 0; seed < count; ++seed) {
    CAPTURE(seed);
    ByteDice dice(seed);
    check(dice);
  }
}

TEST_CASE("Integer products are exact in every form of the dot") { ForSeeds(400, CheckProduct); }

TEST_CASE("Weights are narrow while no sum of two products can pass 16 bits") {
  const auto are_narrow = [](ElementType type, size_t groups, double weight, uint8_t zero = 0) {
    IntegerShape shape;
    shape.groups = groups;
    shape.window.rank = 1;
    const Tensor weights = Numbers(type, {2}, {weight, 64});
    return AreNarrow(shape, {weights.data<uint8_t>(), type == kInt8, {&zero}});
  };
  CHECK((are_narrow(kInt8, 1, -64) && are_narrow(kInt8, 1, 64, 99)));
  CHECK((are_narrow(kUint8, 1, 0) && are_narrow(kUint8, 1, 128)));
  CHECK_FALSE(
      (are_narrow(kInt8, 1, -65) || are_narrow(kInt8, 1, 65) || are_narrow(kUint8, 1, 129)));
  // A depthwise filter is packed less its zero point.
  CHECK(are_narrow(kInt8, 2, 100, 36));
  CHECK_FALSE(are_narrow(kInt8, 2, -64, 1));
}

TEST_CASE("A guarded step is split only if it overflows both plain and mirrored") {
  const auto spare_steps = [](const std::vector<double>& quad) {
    IntegerShape shape;
    shape.form = DotForm::kGuardedQuads;
    shape.group_inputs = 4;
    const Tensor weights = Numbers(kInt8, {4}, quad);
    return SpareSteps(shape, {weights.data<uint8_t>(), true});
  };
  CHECK(spare_steps({127, 1, 127, -128}) == 0);
  CHECK(spare_steps({127, 127, -1, 127}) == 0);
  CHECK(spare_steps({127, 2, 127, -2}) == 1);
  // No byte holds 128.
  CHECK(spare_steps({-1, -128, 0, 0}) == 1);
}

TEST_CASE("Arithmetic on bytes has the bits of that on floats") { ForSeeds(300, CheckArithmetic); }

TEST_CASE("Bytes are quantised to even and saturate") { ForSeeds(150, CheckConversions); }

TEST_CASE("A dynamic range spans zero and leaves NaN out") { ForSeeds(100, CheckSpan); }

TEST_CASE("Bytes are looked up in place") { ForSeeds(20, CheckLookUp); }

}  // namespace
}  // namespace sanderling
