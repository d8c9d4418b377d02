#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <complex>
#include <cstdint>
#include <numbers>

#include "support/run_model.h"

namespace sanderling {
namespace {

constexpr Tolerance kFloat64Close{1e-11, 1e-11};

Tensor Int(int64_t value) { return Tensor::Scalar(value); }

TEST_CASE("DFT agrees with its definition at smooth and prime lengths") {
  const int64_t length = GENERATE(1, 2, 8, 45, 61, 67, 134, 400);
  CAPTURE(length);
  const Tensor x = RandomTensor(ElementType::kFloat64, {length, 2}, 1, -1, 1);
  const Tensor expected = Tensor::Zeros(ElementType::kFloat64, x.shape());
  for (int64_t k = 0; k < length; ++k) {
    for (int64_t n = 0; n < length; ++n) {
      const double turns = static_cast<double>(k * n % length) / static_cast<double>(length);
      expected.data<std::complex<double>>()[k] +=
          x.data<std::complex<double>>()[n] * std::polar(1.0, -2 * std::numbers::pi * turns);
    }
  }
  ExpectClose(RunOperator("DFT", 20, {x}), expected, kFloat64Close);
  ExpectClose(RunOperator("DFT", 20, {expected}, {{"inverse", 1}}), x, kFloat64Close);
}

TEST_CASE("half a spectrum gives the real signal back, at odd and even lengths") {
  const int64_t length = GENERATE(7, 10);
  const Tensor x = RandomTensor(ElementType::kFloat64, {2, length, 3, 1}, 1, -1, 1);
  const Tensor half = RunOperator("DFT", 17, {x}, {{"onesided", 1}});
  ExpectClose(RunOperator("DFT", 17, {half, Int(length)}, {{"onesided", 1}, {"inverse", 1}}), x,
              kFloat64Close);
}

TEST_CASE("dft_length cuts a signal or fills it with zeros") {
  const Tensor x = Floats({3, 1}, {1, 2, 4});
  ExpectClose(RunOperator("DFT", 20, {x, Int(2)}), Floats({2, 2}, {3, 0, -1, 0}));
  ExpectClose(RunOperator("DFT", 20, {x, Int(4)}), Floats({4, 2}, {7, 0, -3, -2, 3, 0, -3, 2}));
}

TEST_CASE("STFT takes a real signal without the axis of components") {
  ExpectClose(
      RunOperator("STFT", 17, {Floats({1, 5}, {1, 2, 3, 4, 5}), Int(2), Floats({2}, {1, 2})}),
      Floats({1, 2, 2, 2}, {5, 0, -3, 0, 11, 0, -5, 0}));
}

TEST_CASE("windows of no and of one sample") {
  ExpectEqual(RunOperator("HannWindow", 17, {Int(0)}), Floats({0}, {}));
  ExpectClose(RunOperator("HannWindow", 17, {Int(1)}, {{"periodic", 0}}), Floats({1}, {1}));
}

TEST_CASE("signal operators name what does not fit") {
  const Tensor x = RandomFloats({1, 4, 1}, 1);
  EXPECT_ERROR(RunOperator("DFT", 20, {x, Int(0)}), "dft_length cannot be 0");
  EXPECT_ERROR(RunOperator("DFT", 20, {x, {}, Int(-1)}), "holds the components");
  EXPECT_ERROR(RunOperator("DFT", 20, {RandomFloats({4, 3}, 1)}), "size 1 (real) or 2 (complex)");
  EXPECT_ERROR(RunOperator("STFT", 17, {x, Int(0)}), "frame_step cannot be 0");
  EXPECT_ERROR(RunOperator("STFT", 17, {x, Int(1), {}, Int(5)}), "does not fit a signal of 4");
  EXPECT_ERROR(
      RunOperator("MelWeightMatrix", 17,
                  {Int(8), Int(16), Int(8000), Tensor::Scalar(0.0F), Tensor::Scalar(1e5F)}),
      "half of the sample rate");
}

}  // namespace

}  // namespace sanderling
