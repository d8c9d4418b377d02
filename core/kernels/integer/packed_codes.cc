#include "kernels/integer/packed_codes.h"

#include <algorithm>

#include "base/function_ref.h"
#include "base/thread_pool.h"
#include "kernels/products/gemm.h"
#include "kernels/simd/typed_vectors.h"

namespace sanderling {
namespace {

// A division and a few shifts, in the units of ParallelFor.
constexpr size_t kCodeCost = 64;

// One group of a line: where its codes are, and its bits.
struct Group {
  // Calls `visit(byte, shift, done, mask)` for each byte of the words that holds some of its bits:
  // those of `mask`, which lie at `shift` in the byte, and at `done` in the group.
  template <class Visit>
  void ForEachByte(const PackedLines& lines, Visit visit) const {
    SANDERLING_ROLLED
    for (int done = 0; done < lines.format.bits;) {
      const auto byte = static_cast<size_t>((first_bit + done) / 8);
      const auto shift = static_cast<int>((first_bit + done) % 8);
      const int taken = std::min(8 - shift, lines.format.bits - done);
      const size_t word = first_word + byte / lines.word_bytes * lines.codes.inner;
      visit(word * lines.word_bytes + byte % lines.word_bytes, shift, done, (1 << taken) - 1);
      done += taken;
    }
  }

  size_t first_code;
  size_t size;
  size_t first_word;  // Of the line.
  uint64_t first_bit;
};

void ForEachGroup(const PackedLines& lines, FunctionRef<void(const Group&)> visit) {
  const AxisView& codes = lines.codes;
  const AxisView words{codes.outer, lines.words, codes.inner};
  const size_t step = lines.format.group_size;
  ParallelFor(
      codes.lines(), ItemCost({codes.extent, kCodeCost}), [&](size_t begin, size_t end, size_t) {
        for (size_t line = begin; line < end; ++line) {
          for (size_t code = 0; code < codes.extent; code += step) {
            visit({codes.Start(line) + code * codes.inner, std::min(step, codes.extent - code),
                   words.Start(line), uint64_t{code / step} * lines.format.bits});
          }
        }
      });
}

}  // namespace

void PackCodes(const PackedLines& lines, const uint8_t* codes, uint8_t* words) {
  ForEachGroup(lines, [&](const Group& group) {
    uint64_t number = 0;
    SANDERLING_ROLLED
    for (size_t i = group.size; i-- > 0;) {
      number = number * lines.format.radix + codes[group.first_code + i * lines.codes.inner];
    }
    group.ForEachByte(lines, [&](size_t byte, int shift, int done, int mask) {
      words[byte] |= ((number >> done) & mask) << shift;
    });
  });
}

void UnpackCodes(const PackedLines& lines, const uint8_t* words, uint8_t* codes) {
  ForEachGroup(lines, [&](const Group& group) {
    uint64_t number = 0;
    group.ForEachByte(lines, [&](size_t byte, int shift, int done, int mask) {
      number |= static_cast<uint64_t>((words[byte] >> shift) & mask) << done;
    });
    SANDERLING_ROLLED
    for (size_t i = 0; i < group.size; ++i, number /= lines.format.radix) {
      codes[group.first_code + i * lines.codes.inner] = number % lines.format.radix;
    }
  });
}

}  // namespace sanderling
