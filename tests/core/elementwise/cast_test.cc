#include "ops/elementwise/cast.h"

#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <vector>

#include "support/run_model.h"

namespace sanderling {
namespace {

using enum ElementType;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInf = std::numeric_limits<float>::infinity();

TEST_CASE("Every small float survives float32, and halves round to even") {
  for (const ElementType type : {kFloat16, kBfloat16, kFloat8E4M3Fn, kFloat8E4M3Fnuz, kFloat8E5M2,
                                 kFloat8E5M2Fnuz, kFloat4E2M1}) {
    INFO(ToString(type));
    const auto from_codes = [&](const Ints& codes) {
      const Tensor bits = Convert(Int64s(codes), ByteWidth(type) == 2 ? kUint16 : kUint8);
      return Tensor::Copy(type, bits.shape(), bits.data());
    };
    Ints codes(int64_t{1} << (BitWidth(type) - 1));
    std::iota(codes.begin(), codes.end(), 0);
    const std::vector<double> values = NumbersOf(Convert(from_codes(codes), kFloat32));
    std::vector<double> probes;
    Ints expected;
    for (int64_t code = 0; code + 1 < codes.size() && std::isfinite(values[code + 1]); ++code) {
      const double middle = (values[code] + values[code + 1]) / 2;
      probes.insert(probes.end(), {values[code], std::nextafter(middle, 0), middle,
                                   std::nextafter(middle, kInf)});
      expected.insert(expected.end(), {code, code, code + code % 2, code + 1});
    }
    CHECK(Identical(Convert(Tensor::Vector(probes), type), from_codes(expected)));
  }
}

TEST_CASE("A value past the range of a small float saturates or not") {
  const auto through = [](ElementType type, int saturate, const char* mode,
                          const std::vector<float>& x) {
    const AttributeList attributes = {{"to", type}, {"saturate", saturate}, {"round_mode", mode}};
    return Convert(RunOperator("Cast", 25, {Tensor::Vector(x)}, attributes), kFloat32);
  };
  ExpectEqual(through(kFloat16, 1, "up", {65519, 65520, -1e9, kNan}),
              Tensor::Vector<float>({65504.f, kInf, -kInf, kNan}));
  ExpectEqual(through(kFloat8E4M3Fn, 1, "up", {-kInf, 500}),
              Tensor::Vector<float>({-448.f, 448.f}));
  ExpectEqual(through(kFloat8E4M3Fn, 0, "up", {464, 465}), Tensor::Vector<float>({448.f, kNan}));
  ExpectEqual(through(kFloat8E5M2Fnuz, 0, "up", {-0.f, -1e-9, kInf}),
              Tensor::Vector<float>({0.f, 0.f, kNan}));
  const std::vector<float> powers = {0, 1.25, 1.5, kInf};
  ExpectEqual(through(kFloat8E8M0, 1, "up", powers),
              Tensor::Vector<float>({0x1p-127f, 2.f, 2.f, 0x1p127f}));
  ExpectEqual(through(kFloat8E8M0, 1, "down", powers),
              Tensor::Vector<float>({0x1p-127f, 1.f, 1.f, 0x1p127f}));
  ExpectEqual(through(kFloat8E8M0, 0, "nearest", powers),
              Tensor::Vector<float>({kNan, 1.f, 2.f, kNan}));
}

TEST_CASE("Any number becomes an integer") {
  for (const ElementType type : {kFloat32, kFloat64}) {
    const Tensor x = Numbers(type, {5}, {-2.9, 2.9, kNan, 1e30, -kInf});
    ExpectEqual(Convert(x, kInt32), Tensor::Vector<int32_t>({-2, 2, 0, INT32_MAX, INT32_MIN}));
    ExpectEqual(Convert(x, kInt64), Int64s({-2, 2, 0, INT64_MAX, INT64_MIN}));
  }
  ExpectEqual(Convert(Tensor::Vector<double>({1e19}), kUint64),
              Tensor::Vector<uint64_t>({10'000'000'000'000'000'000u}));
  ExpectEqual(Convert(Int64s({200, int64_t{1} << 32}), kInt8), Tensor::Vector<int8_t>({-56, 0}));
  ExpectEqual(Convert(Int64s({int64_t{1} << 32, 0}), kBool), TensorOf({2}, {true, false}));
  ExpectEqual(Convert(Tensor::Vector<float>({0.5f, -0.f, kNan}), kBool),
              TensorOf({3}, {true, false, true}));
}

TEST_CASE("Every pair of types converts small numbers") {
  for (int from = 1; from <= 26; ++from) {
    for (int to = 1; to <= 26; ++to) {
      const auto is_complex = [](int code) { return code == 14 || code == 15; };
      if (is_complex(from) || is_complex(to)) continue;
      const Tensor ones = Floats({3}, {1, 1, 1});
      INFO(from << " to " << to);
      ExpectEqual(
          Convert(Convert(Convert(ones, ElementTypeFromCode(from)), ElementTypeFromCode(to)),
                  kFloat32),
          ones);
    }
  }
}

TEST_CASE("Numbers are printed and parsed") {
  const auto cast = [](const Tensor& x, ElementType to) {
    return RunOperator("Cast", 21, {x}, {{"to", to}});
  };
  const Tensor floats = Tensor::Vector<float>({0.1f, 100.f, 0.47892547f, -kInf, kNan});
  const Tensor texts = Strings({5}, {"0.1", "100", "0.47892547", "-INF", "NaN"});
  ExpectEqual(cast(floats, kString), texts);
  ExpectEqual(cast(texts, kFloat32), floats);
  ExpectEqual(
      cast(Strings({4}, {"9007199254740993", "-9223372036854775808", "100.5", " +1E3 "}), kInt64),
      Int64s({9007199254740993, INT64_MIN, 100, 1000}));
  ExpectEqual(cast(Tensor::Vector<uint64_t>({UINT64_MAX}), kString),
              Strings({1}, {"18446744073709551615"}));
  EXPECT_ERROR(cast(Strings({2}, {"1", "12 apples"}), kFloat32),
               "\"12 apples\", which is not a number");
  EXPECT_ERROR(cast(Strings({1}, {""}), kInt32), "not a number");
}

TEST_CASE("Cast names its type in opset 1") {
  ExpectEqual(RunOperator("Cast", 1, {Tensor::Vector<float>({1.5f})}, {{"to", "INT64"}}),
              Int64s({1}));
}

TEST_CASE("BitCast keeps the bits of types narrower than a byte") {
  const auto reinterpret = [](const Tensor& x, ElementType to) {
    return RunOperator("BitCast", 26, {x}, {{"to", to}});
  };
  const Tensor x = Numbers(kInt4, {2}, {-1, 2});
  ExpectEqual(reinterpret(x, kUint4), Numbers(kUint4, {2}, {15, 2}));
  ExpectEqual(reinterpret(x, kFloat4E2M1), Numbers(kFloat4E2M1, {2}, {-6, 1}));
  ExpectEqual(reinterpret(reinterpret(x, kUint4), kInt4), x);
  EXPECT_ERROR(reinterpret(x, kInt8), "bits");
}

}  // namespace
}  // namespace sanderling
