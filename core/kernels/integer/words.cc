#include "kernels/integer/words.h"

#include <algorithm>

#include "base/checked.h"
#include "kernels/integer/byte_vectors.h"
#include "kernels/integer/layout.h"

namespace sanderling {
namespace {

size_t ValueBytes(DotForm form) { return sizeof(uint32_t) / WordValues(form); }

// A strided copy: `length` consecutive inputs for each of `count` windows.
struct Stretches {
  const uint8_t* from;  // Null for padding.
  size_t from_step;
  size_t length;
  size_t count;
  uint8_t* to;
  size_t to_step;
};

// Stores whole vectors, and so overwrites what follows. The parts of a window must therefore be
// copied in ascending order. `kWidens` zero-extends the bytes to 16 bits.
template <bool kWidens>
void CopyAs(const ByteImage& image, Stretches stretches) {
  auto [from, from_step, length, count, to, to_step] = stretches;
  const U8x16 flip = hn::Set(kU8, image.flip);
  const U8x16 padding = hn::Set(kU8, image.zero);
  for (size_t offset = 0; count > 0; --count, offset += from_step, to += to_step) {
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < length; i += kByteLanes) {
      const U8x16 bytes = hn::Xor(from != nullptr ? LoadBytes(from + offset + i) : padding, flip);
      if constexpr (kWidens) {
        StoreBytes(hn::BitCast(kU8, hn::PromoteLowerTo(kI16, bytes)), to + 2 * i);
        StoreBytes(hn::BitCast(kU8, hn::PromoteUpperTo(kI16, bytes)), to + 2 * i + kByteLanes);
      } else {
        StoreBytes(bytes, to + i);
      }
    }
  }
}

// Appends to each of `count` windows the copy that MirrorOffset describes.
void Mirror(const IntegerShape& shape, size_t count, uint8_t* words) {
  const size_t distance = MirrorOffset(shape);
  const size_t pitch = WindowPitch(shape);
  const size_t depth = shape.taps() * shape.group_inputs;
  const U8x16 odd_bytes = hn::BitCast(kU8, hn::Set(kI16, static_cast<int16_t>(0xFF00)));
  for (; count > 0; --count, words += pitch) {
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < depth; i += kByteLanes) {
      StoreBytes(hn::Xor(LoadBytes(words + i), odd_bytes), words + distance + i);
    }
  }
}

class Gatherer {
 public:
  Gatherer(const IntegerShape& shape, const ByteImage& image)
      : shape_(shape),
        image_(image),
        channels_(shape.input_channels()),
        tap_bytes_(shape.group_inputs * ValueBytes(shape.form)),
        pitch_(WindowPitch(shape)) {}

  // For a pointwise convolution or a matrix product, where window `i` is input pixel `i`.
  void Pixels(size_t first, size_t count, uint8_t* to) const {
    Copy({image_.data + first * channels_, channels_, shape_.group_inputs, count, to, pitch_});
  }

  void Windows(size_t first, size_t count, uint8_t* to) const {
    const size_t width = shape_.window.last().output;
    for (const size_t end = first + count; first < end;) {
      const size_t x = first % width;
      const size_t pixels = std::min(width - x, end - first);
      Line(first / width, {static_cast<int>(x), static_cast<int>(x + pixels)}, to);
      first += pixels;
      to += pixels * pitch_;
    }
  }

 private:
  // Gathers the windows of pixels `xs` in output row `line`. Rows are numbered across the batch and
  // all spatial axes but the last.
  void Line(size_t line, IndexRange xs, uint8_t* to) const {
    const WindowGeometry& window = shape_.window;
    const size_t width = window.last().kernel;
    for (size_t tap = 0; tap < shape_.taps() / width; ++tap, to += width * tap_bytes_) {
      Taps(InputLine(line, tap), xs, to);
    }
  }

  void Copy(const Stretches& stretches) const {
    (shape_.form == DotForm::kPairs ? CopyAs<true> : CopyAs<false>)(image_, stretches);
  }

  // The input row that output row `line` reads at `tap`, which is numbered over all spatial axes
  // but the last. Null if that row is padding.
  const uint8_t* InputLine(size_t line, size_t tap) const {
    size_t offset = 0;
    size_t step = shape_.window.last().input * channels_;
    for (size_t i = shape_.window.rank - 1; i-- > 0;) {
      const WindowAxis& axis = shape_.window.axes[i];
      const int position = axis.Start(static_cast<int>(line % axis.output)) +
                           static_cast<int>(tap % axis.kernel) * axis.dilation;
      if (position < 0 || position >= axis.input) return nullptr;
      offset += position * step;
      step *= axis.input;
      line /= axis.output;
      tap /= axis.kernel;
    }
    return image_.data + offset + line * step;
  }

  // Copies from one input row the taps along the last axis, for each of the pixels `xs`.
  void Taps(const uint8_t* line, IndexRange xs, uint8_t* to) const {
    const WindowAxis& axis = shape_.window.last();
    const size_t inputs = shape_.group_inputs;
    // Without dilation or groups, a window's taps are contiguous in the input, and away from the
    // padding one copy takes them all.
    const int together = axis.dilation == 1 && inputs == channels_ ? axis.kernel : 1;
    const size_t step = axis.stride * channels_;
    const int last_start = axis.input - axis.span();
    for (int x = xs.begin; x < xs.end;) {
      const int start = axis.Start(x);
      const bool is_uniform = line == nullptr || (start >= 0 && start <= last_start);
      int count = is_uniform ? xs.end - x : 1;
      if (is_uniform && line != nullptr) {
        count = std::min(count, (last_start - start) / axis.stride + 1);
      }
      const int taps = is_uniform ? together : 1;
      for (int tap = 0; tap < axis.kernel; tap += taps) {
        const int position = start + tap * axis.dilation;
        const bool is_inside = line != nullptr && position >= 0 && position < axis.input;
        Copy({is_inside ? line + position * channels_ : nullptr, step, taps * inputs,
              static_cast<size_t>(count), to + tap * tap_bytes_, pitch_});
      }
      x += count;
      to += count * pitch_;
    }
  }

  const IntegerShape& shape_;
  const ByteImage& image_;
  size_t channels_;
  size_t tap_bytes_;
  size_t pitch_;
};

}  // namespace

size_t MirrorOffset(const IntegerShape& shape) {
  const size_t overhang = shape.group_inputs % kByteLanes == 0 ? 0 : kByteLanes;
  return RoundUp(shape.taps() * shape.group_inputs, kByteLanes) + overhang;
}

size_t WindowBytes(const IntegerShape& shape) {
  return CheckedBytes(
      {MirrorOffset(shape), shape.form == DotForm::kGuardedQuads ? 2 : ValueBytes(shape.form)});
}

size_t WindowPitch(const IntegerShape& shape) {
  // Short windows would lose more by having a page each.
  constexpr size_t kMinBytes = 192;
  const size_t bytes = WindowBytes(shape);
  return bytes >= kMinBytes && bytes <= kUsualPitch ? kUsualPitch : bytes;
}

void GatherWindows(const IntegerShape& shape, const ByteImage& image, size_t first, size_t count,
                   uint8_t* words) {
  const Gatherer gatherer(shape, image);
  shape.window.IsPointwise() ? gatherer.Pixels(first, count, words)
                             : gatherer.Windows(first, count, words);
  if (shape.form == DotForm::kGuardedQuads) Mirror(shape, count, words);
}

uint32_t SumWindow(DotForm form, const uint8_t* words, size_t depth) {
  // Inputs that were widened to 16 bits can be summed as bytes, since their high bytes are 0.
  const size_t bytes = depth * ValueBytes(form);
  const uint8_t flip = FlipOf(form == DotForm::kSignedQuads);
  auto sums = hn::Zero(hn::Full128<uint32_t>());
  size_t i = 0;
  for (; i + kByteLanes <= bytes; i += kByteLanes) {
    sums = hn::Add(sums, hn::SumsOf4(hn::Xor(LoadBytes(words + i), hn::Set(kU8, flip))));
  }
  uint32_t sum = hn::ReduceSum(hn::Full128<uint32_t>(), sums);
#pragma clang loop unroll(disable) vectorize(disable)
  for (; i < bytes; ++i) sum += words[i] ^ flip;
  return sum;
}

void StackLines(DotForm form, const uint8_t* const* lines, uint8_t flip, size_t count,
                uint8_t* words) {
  const U8x16 flips = hn::Set(kU8, flip);
  const auto stack = [&](auto quads) {
    const uint8_t* const first = lines[0];
    const uint8_t* const second = lines[1];
    const uint8_t* const third = lines[quads ? 2 : 0];
    const uint8_t* const fourth = lines[quads ? 3 : 0];
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < count; i += kByteLanes, words += kLanes * kByteLanes) {
      const auto load = [&](const uint8_t* line) { return hn::Xor(LoadBytes(line + i), flips); };
      const U8x16 a = load(first);
      const U8x16 b = quads ? load(second) : hn::Zero(kU8);
      const U8x16 c = load(quads ? third : second);
      const U8x16 d = quads ? load(fourth) : hn::Zero(kU8);
      const auto store = [&](U8x16 ab, U8x16 cd, uint8_t* to) {
        const I16x8 low = hn::BitCast(kI16, ab);
        const I16x8 high = hn::BitCast(kI16, cd);
        StoreBytes(hn::BitCast(kU8, hn::InterleaveLower(kI16, low, high)), to);
        StoreBytes(hn::BitCast(kU8, hn::InterleaveUpper(kI16, low, high)), to + kByteLanes);
      };
      store(hn::InterleaveLower(kU8, a, b), hn::InterleaveLower(kU8, c, d), words);
      store(hn::InterleaveUpper(kU8, a, b), hn::InterleaveUpper(kU8, c, d), words + 2 * kByteLanes);
    }
  };
  form == DotForm::kPairs ? stack(std::false_type()) : stack(std::true_type());
}

}  // namespace sanderling
