#include "kernels/integer/tiles.h"

#include <algorithm>
#include <array>

#include "kernels/integer/dots.h"
#include "kernels/integer/layout.h"
#include "kernels/integer/sums.h"
#include "kernels/integer/words.h"
#include "kernels/simd/unroll.h"

namespace sanderling {
namespace {

using enum DotForm;

// The weights of four columns for one step.
template <DotForm kForm>
HWY_INLINE I32x4 LoadWeights(const uint8_t* from) {
  if constexpr (kForm != kPairs) return LoadWords(from);
  return hn::BitCast(kI32, LoadWidened(from));
}

// How the input rows are addressed. At kUsualPitch their offsets are compile-time constants.
enum class Rows : uint8_t { kDepthwise, kAtAnyPitch, kAtUsualPitch };

// The depth loop: adds kRows input rows times one panel to `sums`.
template <DotForm kForm, Rows kLayout, size_t kRows>
HWY_INLINE void Accumulate(const IntegerBlock& block, const uint8_t* words, const uint8_t* weights,
                           Sums<kRows>& sums) {
  constexpr size_t kHalf = kLanes * WordValues(kForm);
  constexpr bool kDepthwise = kLayout == Rows::kDepthwise;
  constexpr bool kIsUsual = kLayout == Rows::kAtUsualPitch;
  constexpr bool kIsListed = kDepthwise || kForm == kGuardedQuads;
  const size_t row_bytes = block.row_bytes;
  const uint32_t* offset = block.step_offsets;
  const I16x8 ones = SumsInTwos(kForm) ? HiddenOnes() : hn::Zero(kI16);
  const uint8_t* end = weights + block.steps * 2 * kHalf;
  if constexpr (kForm == kGuardedQuads) {
    offset = reinterpret_cast<const uint32_t*>(end);
    end = weights + *offset++ * 2 * kHalf;
  }
#pragma clang loop unroll(disable)
  do {
    const I32x4 left = LoadWeights<kForm>(weights);
    const I32x4 right = LoadWeights<kForm>(weights + kHalf);
    const uint8_t* row = kIsListed ? words + *offset++ : words;
    Unroll<kRows>([&](auto r) SANDERLING_INLINE_LAMBDA {
      if (!kIsUsual || r == 0) SANDERLING_OPAQUE(row);
      I32x4 input = kDepthwise ? LoadWords(row) : SplatWord(row + (kIsUsual ? r * kUsualPitch : 0));
      sums[r][0] = AddDots<kForm>(input, left, sums[r][0], ones);
      SANDERLING_PIN(sums[r][0]);
      if constexpr (kDepthwise) input = LoadWords(row + kByteLanes);
      sums[r][1] = AddDots<kForm>(input, right, sums[r][1], ones);
      SANDERLING_PIN(sums[r][1]);
      if constexpr (!kIsUsual) row += row_bytes;
    });
    if constexpr (!kIsListed) words += sizeof(uint32_t);
    weights += 2 * kHalf;
  } while (weights != end);
}

// Computes rows [first, last) of the block for all its columns, kRows rows at a time.
template <DotForm kForm, Rows kLayout, size_t kRows>
HWY_NOINLINE void Sweep(const IntegerBlock& block, size_t first, size_t last) {
  constexpr bool kDepthwise = kLayout == Rows::kDepthwise;
  static_assert(kRows <= kRowMultiple && kRows % 2 == 0);
  const size_t width = ByteWidth(block.type);
  Overhang overhang;
  for (size_t column = 0; column < block.columns; column += kPanelColumns) {
    const PanelTerms& terms = block.terms[column / kPanelColumns];
    const uint8_t* weights = block.panels + column / kPanelColumns * block.panel_bytes;
    const uint8_t* words = block.words + (kDepthwise ? column * sizeof(uint32_t) : 0);
    const size_t columns = std::min(block.columns - column, kPanelColumns);
    for (size_t row = first; row < last; row += kRows) {
      Sums<kRows> sums;
      Unroll<2 * kRows>([&](auto i) SANDERLING_INLINE_LAMBDA {
        sums[i / 2][i % 2] = LoadWords(terms.starts + i % 2 * kLanes);
      });
      if (!kDepthwise && block.row_sums != nullptr) {
        Unroll<2 * kRows>([&](auto i) SANDERLING_INLINE_LAMBDA {
          I32x4& sum = sums[i / 2][i % 2];
          sum = hn::Sub(sum, hn::Mul(hn::Set(kI32, block.row_sums[row + i / 2]),
                                     LoadWords(terms.weight_zeros + i % 2 * kLanes)));
          SANDERLING_PIN(sum);
        });
      }
      Accumulate<kForm, kLayout>(block, words + row * block.row_bytes, weights, sums);

      uint8_t* to = block.output + row * block.output_row_bytes + column * width;
      const bool fits = columns == kPanelColumns && row + kRows <= last;
      Finish(block, terms, sums, fits ? to : overhang.data,
             fits ? block.output_row_bytes : Overhang::kRowBytes);
      if (!fits) [[unlikely]] {
        overhang.CopyOut(std::min(last - row, kRows), columns * width, to, block.output_row_bytes);
      }
    }
  }
}

template <DotForm kForm>
void ComputeIn(Registers registers, const IntegerBlock& block) {
  if constexpr (kForm != kGuardedQuads) {
    // Feature maps are often 7, 14 or 28 wide, where tiles of 4 rows compute the fewest extra.
    if (block.step_offsets != nullptr)
      return Sweep<kForm, Rows::kDepthwise, 4>(block, 0, block.rows);
  }
  // V8 has 14 vector registers on x86-64. They must hold 2 * kRows accumulators, two vectors of
  // weights, one of input and, where a dot takes several instructions, a temporary.
  constexpr size_t kRows = kForm == kPairs || SumsInTwos(kForm) ? 4 : 6;
  // With 32 registers, whole tiles of twice the rows come first.
  size_t first = 0;
  if constexpr (!SumsInTwos(kForm)) {
    if (registers == Registers::k32 && block.row_bytes == kUsualPitch) {
      first = block.rows - block.rows % (2 * kRows);
      Sweep<kForm, Rows::kAtUsualPitch, 2 * kRows>(block, 0, first);
    }
  }
  static_assert(kRowMultiple % kRows == 0);
  const size_t rest = block.rows % kRows <= 2 ? block.rows % kRows : 0;
  const auto sweep = block.row_bytes == kUsualPitch ? Sweep<kForm, Rows::kAtUsualPitch, kRows>
                                                    : Sweep<kForm, Rows::kAtAnyPitch, kRows>;
  if (first + rest < block.rows) sweep(block, first, block.rows - rest);
  if (rest > 0) Sweep<kForm, Rows::kAtAnyPitch, 2>(block, block.rows - rest, block.rows);
}

// Relaxed SIMD specifies its dot products only for inputs in [0, 127]. Above that a host may read
// them as signed or unsigned, and may saturate or wrap the int16 intermediates, but it must be
// consistent. So a probe with extreme values tells which form the host implements.
template <DotForm kForm>
bool IsExactWith(int8_t weight) {
  return std::ranges::all_of(std::array<uint8_t, 3>{0x7F, 0x80, 0xFF}, [&](uint8_t input) {
    const volatile uint8_t hidden = input;
    const int32_t sum = hn::GetLane(AddDots<kForm>(hn::BitCast(kI32, hn::Set(kU8, hidden)),
                                                   hn::BitCast(kI32, hn::Set(kI8, weight)),
                                                   hn::Zero(kI32), HiddenOnes()));
    return sum == 4 * weight * (kForm == kSignedQuads ? static_cast<int8_t>(input) : input);
  });
}

template <DotForm kForm>
bool IsExactBetween(int8_t lowest, int8_t highest) {
  return kRelaxedSimd && IsExactWith<kForm>(lowest) && IsExactWith<kForm>(highest);
}

DotForm ProbeRelaxedDots() {
  if (IsExactBetween<kUnsignedQuads>(INT8_MIN, INT8_MAX)) return kUnsignedQuads;
  if (IsExactBetween<kSignedQuads>(INT8_MIN, INT8_MAX)) return kSignedQuads;
  return IsExactBetween<kNarrowQuads>(-kMaxNarrowWeight, kMaxNarrowWeight) ? kNarrowQuads : kPairs;
}

}  // namespace

DotForm HostDotForm(bool weights_are_narrow) {
  static const DotForm form = ProbeRelaxedDots();
  return form == kNarrowQuads && !weights_are_narrow ? kPairs : form;
}

void ComputeBlock(DotForm form, Registers registers, const IntegerBlock& block) {
#if defined(__wasm_relaxed_simd__)
  if (form == kNarrowQuads) return ComputeIn<kNarrowQuads>(registers, block);
  if (form == kGuardedQuads) return ComputeIn<kGuardedQuads>(registers, block);
  // One instruction serves both of the other forms of quads.
  if (form != kPairs) return ComputeIn<kUnsignedQuads>(registers, block);
#elif !defined(__wasm__)
  if (form == kNarrowQuads) return ComputeIn<kNarrowQuads>(registers, block);
  if (form == kGuardedQuads) return ComputeIn<kGuardedQuads>(registers, block);
  if (form == kUnsignedQuads) return ComputeIn<kUnsignedQuads>(registers, block);
  if (form == kSignedQuads) return ComputeIn<kSignedQuads>(registers, block);
#endif
  ComputeIn<kPairs>(registers, block);
}

}  // namespace sanderling
