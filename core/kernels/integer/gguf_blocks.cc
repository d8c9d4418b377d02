#include "kernels/integer/gguf_blocks.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/thread_pool.h"
#include "kernels/elementwise/small_floats.h"
#include "kernels/simd/typed_vectors.h"

namespace sanderling {
namespace {

using Block = const uint8_t*;
using Scaling = GgufFormat::Scaling;

constexpr int kRunLength = 16;

// An indirect call and some shifts, in the units of ParallelFor.
constexpr size_t kElementCost = 32;

// Blocks have any alignment.
template <class T>
T Read(Block bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

[[gnu::noinline]] float Half(Block bytes) {
  const auto bits = Read<uint16_t>(bytes);
  float value = 0;
  DecodeSmallFloats(ElementType::kFloat16, &bits, &value, 1);
  return value;
}

// Field `i` of `bits` bits. The fields fill the low bits of `width` bytes, then their next bits,
// and so on, before they go on to the next `width` bytes.
int Field(Block bytes, int i, int bits, int width) {
  const int planes = 8 / bits;
  const int row = i / width;
  return (bytes[row / planes * width + i % width] >> (row % planes * bits)) & ((1 << bits) - 1);
}

int Nibble(Block bytes, int i) { return Field(bytes, i, 4, 16); }

// The fifth bits come before the nibbles.
int FiveBits(Block bytes, int i) { return Nibble(bytes + 4, i) | (Field(bytes, i, 1, 1) << 4); }

int Signed(Block bytes, int i) { return static_cast<int8_t>(bytes[i]); }

int NonlinearLevel(int code) {
  static constexpr int8_t kLevels[] = {-127, -104, -83, -65, -49, -35, -22, -10,
                                       1,    13,   25,  38,  53,  69,  89,  113};
  return kLevels[code];
}

// Twice the value of a float4e2m1.
int DoubledFloat4(int code) {
  static constexpr int8_t kMagnitudes[] = {0, 1, 2, 3, 4, 6, 8, 12};
  return code < 8 ? kMagnitudes[code] : -kMagnitudes[code - 8];
}

// A byte is a fraction, and each of its digits in base 3 a code. Rows of 32, 16 and 4 bytes hold
// five, five and four digits each.
int Ternary(Block block, int i) {
  static constexpr uint8_t kPowers[] = {1, 3, 9, 27, 81};
  const int first = i < 160 ? 0 : i < 240 ? 160 : 240;
  const int width = i < 160 ? 32 : i < 240 ? 16 : 4;
  const uint8_t rest = block[first / 5 + (i - first) % width] * kPowers[(i - first) / width];
  return (rest * 3 >> 8) - 1;
}

template <int kPlace>
Scaling OneScale(Block block, int /*run*/) {
  return {Half(block + kPlace)};
}

Scaling ScaleAndMinimum(Block block, int /*run*/) { return {Half(block), Half(block + 2)}; }

// The block's scale and minimum, each times a number of six bits for every 32 elements. Those of
// the later half have their two high bits above those of the earlier half.
Scaling SixBitScaling(Block block, int run) {
  const int part = run / 2;
  const Block bytes = block + 4 + part % 4;
  const auto multiplier = [&](int which) {
    const int byte = bytes[4 * which];
    return static_cast<float>(part < 4 ? byte & 63
                                       : Field(bytes + 8, which, 4, 1) | (byte >> 6 << 4));
  };
  return {Half(block) * multiplier(0), -Half(block + 2) * multiplier(1)};
}

Scaling Times(float scale, int multiplier) { return {scale * static_cast<float>(multiplier)}; }

// Half of an unsigned float8e4m3fn, whose NaN counts as zero.
Scaling HalvedFloat8(Block block, int run) {
  const uint8_t magnitude = block[run] == 127 ? 0 : block[run] & 127;
  const int exponent = magnitude >> 3;
  const int significand = (magnitude & 7) + (exponent > 0 ? 8 : 0);
  return {std::ldexp(static_cast<float>(significand), std::max(exponent, 1) - 11)};
}

// clang-format off
constexpr GgufFormat kFormats[] = {
    {"gguf:q1_0", 128, 18, OneScale<0>, [](Block b, int i) { return 2 * Field(b + 2, i, 1, 1) - 1; }},
    {"gguf:q2_0", 64, 18, OneScale<0>, [](Block b, int i) { return Field(b + 2, i, 2, 1) - 1; }},
    {"gguf:q4_0", 32, 18, OneScale<0>, [](Block b, int i) { return Nibble(b + 2, i) - 8; }},
    {"gguf:q4_1", 32, 20, ScaleAndMinimum, [](Block b, int i) { return Nibble(b + 4, i); }},
    {"gguf:q5_0", 32, 22, OneScale<0>, [](Block b, int i) { return FiveBits(b + 2, i) - 16; }},
    {"gguf:q5_1", 32, 24, ScaleAndMinimum, [](Block b, int i) { return FiveBits(b + 4, i); }},
    {"gguf:q8_0", 32, 34, OneScale<0>, [](Block b, int i) { return Signed(b + 2, i); }},
    {"gguf:q8_1", 32, 36, OneScale<0>, [](Block b, int i) { return Signed(b + 4, i); }},
    {"gguf:q2_k", 256, 84,
     [](Block b, int run) {
       return Scaling{Times(Half(b + 80), b[run] & 15).factor,
                      Times(-Half(b + 82), b[run] >> 4).factor};
     },
     [](Block b, int i) { return Field(b + 16, i, 2, 32); }},
    {"gguf:q3_k", 256, 110,
     [](Block b, int run) {
       return Times(Half(b + 108), Field(b + 96, run, 4, 8) + 16 * Field(b + 104, run, 2, 4) - 32);
     },
     [](Block b, int i) { return Field(b + 32, i, 2, 32) + 4 * Field(b, i, 1, 32) - 4; }},
    {"gguf:q4_k", 256, 144, SixBitScaling, [](Block b, int i) { return Field(b + 16, i, 4, 32); }},
    {"gguf:q5_k", 256, 176, SixBitScaling,
     [](Block b, int i) { return Field(b + 48, i, 4, 32) + 16 * Field(b + 16, i, 1, 32); }},
    {"gguf:q6_k", 256, 210,
     [](Block b, int run) { return Times(Half(b + 208), Signed(b + 192, run)); },
     [](Block b, int i) { return Field(b, i, 4, 64) + 16 * Field(b + 128, i, 2, 32) - 32; }},
    {"gguf:q8_k", 256, 292,
     [](Block b, int /*run*/) { return Scaling{Read<float>(b)}; },
     [](Block b, int i) { return Signed(b + 4, i); }},
    {"gguf:iq4_nl", 32, 18, OneScale<0>,
     [](Block b, int i) { return NonlinearLevel(Nibble(b + 2, i)); }},
    {"gguf:iq4_xs", 256, 136,
     [](Block b, int run) {
       return Times(Half(b), Field(b + 4, run / 2, 4, 1) + 16 * Field(b + 2, run / 2, 2, 1) - 32);
     },
     [](Block b, int i) { return NonlinearLevel(Nibble(b + 8, i)); }},
    {"gguf:tq1_0", 256, 54, OneScale<52>, Ternary},
    {"gguf:tq2_0", 256, 66, OneScale<64>, [](Block b, int i) { return Field(b, i, 2, 32) - 1; }},
    {"gguf:mxfp4", 32, 17,
     [](Block b, int /*run*/) { return Scaling{std::ldexp(1.0f, b[0] - 128)}; },
     [](Block b, int i) { return DoubledFloat4(Nibble(b + 1, i)); }},
    {"gguf:nvfp4", 64, 36, HalvedFloat8,
     [](Block b, int i) { return DoubledFloat4(Field(b + 4, i, 4, 8)); }},
};
// clang-format on

}  // namespace

std::span<const GgufFormat> GgufFormats() { return kFormats; }

void DecodeGgufBlocks(const GgufFormat& format, const uint8_t* blocks, size_t count, float* out) {
  ParallelFor(count, format.elements * kElementCost, [&](size_t begin, size_t end, size_t) {
    for (size_t index = begin; index < end; ++index) {
      const Block block = blocks + index * format.bytes;
      Scaling scaling{};
      SANDERLING_ROLLED
      for (int i = 0; i < static_cast<int>(format.elements); ++i) {
        if (i % kRunLength == 0) scaling = format.scaling(block, i / kRunLength);
        out[index * format.elements + i] =
            scaling.factor * static_cast<float>(format.code(block, i)) + scaling.offset;
      }
    }
  });
}

}  // namespace sanderling
