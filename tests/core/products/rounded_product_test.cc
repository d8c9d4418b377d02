#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "kernels/products/block_product.h"
#include "support/run_model.h"

namespace sanderling {
namespace {

using enum ElementType;

struct Weights {
  explicit Weights(const BlockFormat& format) : format(format) {
    const auto blocks = static_cast<int64_t>(format.columns * format.blocks());
    const double largest = (1 << format.bits) - 1;
    const Shape bytes{blocks, static_cast<int64_t>(format.block_size * format.bits / 8)};
    PackBlocks(format, RandomTensor(kUint8, bytes, 1, 0, 255).data<uint8_t>(),
               RandomTensor(kFloat32, {blocks}, 2, -1 / largest, 1 / largest).data<float>(),
               RandomTensor(kFloat32, {blocks}, 3, 0, largest).data<float>(), packed.data());
  }

  Tensor Times(const Tensor& a, Rounding rounding, DotForm form = DotForm::kPairs) const {
    const Tensor c(kFloat32, {a.shape()[0], static_cast<int64_t>(format.columns)});
    const Epilogue none;
    BlockProduct product{format,          static_cast<size_t>(a.shape()[0]),
                         rounding,        a.data<float>(),
                         packed.data(),   nullptr,
                         c.data<float>(), &none,
                         nullptr,         form};
    const Tensor scratch(kUint8, {static_cast<int64_t>(ScratchBytes(product))});
    product.scratch = scratch.data();
    Multiply(product);
    return c;
  }

  BlockFormat format;
  Tensor packed{kUint8,
                {static_cast<int64_t>(format.panels() * format.blocks() * format.block_bytes())}};
};

TEST_CASE("activations of 8 bits give the same bits with every dot instruction and in any tile") {
  for (const size_t bits : {2, 4, 8}) {
    for (const BlockFormat& format :
         {BlockFormat{40, 3, 16, bits, true}, BlockFormat{70, 37, 32, bits, false},
          BlockFormat{300, 8, 128, bits, true}}) {
      const Weights weights(format);
      const auto depth = static_cast<int64_t>(format.depth);
      const Tensor a = RandomFloats({7, depth}, 4);
      // The largest sums that a group can have.
      std::fill_n(a.data<float>(), depth, 1.0f);
      const Tensor rounded = weights.Times(a, Rounding::k8Bits);
      // Each activation is off by up to 0.5 / 127, in either direction, and each weight is at
      // most 1.
      ExpectClose(rounded, weights.Times(a, Rounding::kNone),
                  {1e-5, 2 * std::sqrt(depth) * 0.5 / 127});
      for (const DotForm form :
           {DotForm::kNarrowQuads, DotForm::kUnsignedQuads, DotForm::kSignedQuads}) {
        ExpectEqual(weights.Times(a, Rounding::k8Bits, form), rounded);
      }
      ExpectEqual(weights.Times(a.Row(1).Reshaped({1, depth}), Rounding::k8Bits).Row(0),
                  rounded.Row(1));
    }
  }
}

TEST_CASE("an activation that is not finite spoils its own row and no other") {
  const Weights weights({70, 5, 32, 4, true});
  for (const Rounding rounding : {Rounding::k8Bits, Rounding::k16Bits}) {
    for (const float spoiler : {NAN, INFINITY, -INFINITY}) {
      const Tensor a = RandomFloats({2, 70}, 5);
      const Tensor clean = weights.Times(a, rounding);
      a.data<float>()[3] = spoiler;
      const Tensor spoilt = weights.Times(a, rounding);
      CHECK(std::none_of(spoilt.data<float>(), spoilt.data<float>() + 5,
                         [](float value) { return std::isfinite(value); }));
      ExpectEqual(spoilt.Row(1), clean.Row(1));
    }
  }
}

TEST_CASE("only accuracy_level 4 on a large matrix rounds to 8 bits") {
  const BlockFormat large{256, 256, 32, 4, false};
  CHECK(RoundingAt(4, large) == Rounding::k8Bits);
  CHECK(RoundingAt(4, {2048, 16, 32, 4, false}) == Rounding::k16Bits);
  CHECK(RoundingAt(0, large) == Rounding::k16Bits);
  CHECK(RoundingAt(1, large) == Rounding::kNone);
}

}  // namespace
}  // namespace sanderling
