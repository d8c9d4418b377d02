#include "kernels/vision/separable_filter.h"

#include <algorithm>
#include <cstring>

#include "base/thread_pool.h"
#include "kernels/movement/strided_copy.h"
#include "kernels/reduction/folds.h"

namespace sanderling {
namespace {

// Outputs [begin, end) along one axis. `in` is at input position 0, and `out` at output `begin`.
// Both are still as wide along later axes as the input is.
struct Stretch {
  const FilterAxis& axis;
  size_t begin;
  size_t end;
  const std::byte* in;
  std::byte* out;
};

// Every output of the stretch has taps.
using StretchLoop = void (*)(const Stretch& stretch);

template <size_t kChunk>
HWY_INLINE void CopyInChunks(const Stretch& stretch, size_t size) {
  const Taps* taps = stretch.axis.taps;
  const std::byte* in = stretch.in;
  std::byte* to = stretch.out;
  SANDERLING_ROLLED
  for (size_t output = stretch.begin, end = stretch.end; output < end; ++output, to += size) {
    const std::byte* from = in + taps[output].first * size;
    SANDERLING_ROLLED
    for (size_t i = 0; i + kChunk < size; i += kChunk) std::memcpy(to + i, from + i, kChunk);
    std::memcpy(to + size - kChunk, from + size - kChunk, kChunk);
  }
}

void CopyTaps(const Stretch& stretch) {
  const size_t size = stretch.axis.input_step_bytes;
  if (size >= 64) return CopyInChunks<64>(stretch, size);
  if (size >= 16) return CopyInChunks<16>(stretch, size);
  if (size == 4) return CopyInChunks<4>(stretch, 4);
  if (size > 4) return CopyInChunks<4>(stretch, size);
  CopyInChunks<1>(stretch, size);
}

// `kVectors` neighbouring vectors of one output, into `results`.
template <FilterKind kKind, size_t kVectors, class T>
HWY_INLINE void CombineTaps(const T* from, size_t count, size_t step, const T* weights,
                            Vector<T>* results) {
  for (size_t i = 0; i < kVectors; ++i) {
    results[i] = LoadVector(from + i * kWidth<T>);
    if constexpr (kKind == FilterKind::kWeightedSum) {
      results[i] = hn::Mul(results[i], Spread(weights[0]));
    }
  }
  SANDERLING_ROLLED
  for (size_t tap = 1; tap < count; ++tap) {
    from += step;
    for (size_t i = 0; i < kVectors; ++i) {
      const Vector<T> x = LoadVector(from + i * kWidth<T>);
      if constexpr (kKind == FilterKind::kMax) {
        results[i] = Maximizing::Merge(results[i], x);
      } else if constexpr (kKind == FilterKind::kScaledSum) {
        results[i] = hn::Add(results[i], x);
      } else {
        results[i] = MultiplyAdd(x, Spread(weights[tap]), results[i]);
      }
    }
  }
  if constexpr (kKind == FilterKind::kScaledSum) {
    for (size_t i = 0; i < kVectors; ++i) results[i] = hn::Mul(results[i], Spread(weights[0]));
  }
}

// How many outputs from `output` on differ only by sliding one position each. Together they are
// one wide output, which fills the vectors however few the channels are.
template <FilterKind kKind, class T>
HWY_INLINE size_t SlidingRun(const Taps* taps, const T* weights, size_t limit) {
  if constexpr (kKind == FilterKind::kWeightedSum) return 1;
  size_t run = 1;
  while (run < limit && taps[run].first == taps[0].first + run &&
         taps[run].count == taps[0].count &&
         (kKind == FilterKind::kMax || weights[run] == weights[0])) {
    ++run;
  }
  return run;
}

template <FilterKind kKind, class T>
void FilterVectors(const Stretch& stretch) {
  const FilterAxis axis = stretch.axis;
  const size_t channels = axis.input_step_bytes / sizeof(T);
  const size_t step = channels * axis.dilation;
  const auto* in = reinterpret_cast<const T*>(stretch.in);
  auto* to = reinterpret_cast<T*>(stretch.out);
  for (size_t output = stretch.begin, end = stretch.end; output < end;) {
    const Taps taps = axis.taps[output];
    const T* weights = static_cast<const T*>(axis.weights) + output * axis.weights_per_output;
    const size_t run = SlidingRun<kKind>(axis.taps + output, weights, end - output);
    const size_t size = run * channels;
    const T* from = in + taps.first * channels;
    Vector<T> results[kStripVectors];
    size_t i = 0;
    if constexpr (sizeof(T) <= sizeof(float)) {
      for (; i + kStrip<T> <= size; i += kStrip<T>) {
        CombineTaps<kKind, kStripVectors>(from + i, taps.count, step, weights, results);
        for (size_t v = 0; v < kStripVectors; ++v) StoreVector(results[v], to + i + v * kWidth<T>);
      }
    }
    SANDERLING_ROLLED
    for (; i < size; i += kWidth<T>) {
      CombineTaps<kKind, 1>(from + i, taps.count, step, weights, results);
      StoreUpTo(results[0], to + i, size - i);
    }
    output += run;
    to += size;
  }
}

// Linear interpolation between adjacent floats, as along the last axis of a channels-first image:
// each half of a vector holds the two taps of one output.
void InterpolatePairs(const Stretch& stretch) {
  const Taps* taps = stretch.axis.taps;
  const auto* weights = static_cast<const float*>(stretch.axis.weights);
  const auto* in = reinterpret_cast<const float*>(stretch.in);
  auto* to = reinterpret_cast<float*>(stretch.out);
  const auto products = [=](size_t low, size_t high) {
    const hn::Full64<float> half;
    const F32x4 x = hn::Combine(kF32, hn::LoadU(half, in + taps[high].first),
                                hn::LoadU(half, in + taps[low].first));
    const F32x4 weight = Load4(weights + 2 * low);
    // An unused tap may hold anything.
    return hn::IfThenZeroElse(hn::Eq(weight, hn::Zero(kF32)), hn::Mul(x, weight));
  };
  const auto sums = [](F32x4 low, F32x4 high) {
    return hn::Add(hn::ConcatEven(kF32, high, low), hn::ConcatOdd(kF32, high, low));
  };
  const size_t end = stretch.end;
  size_t i = stretch.begin;
  for (; i + kLanes <= end; i += kLanes, to += kLanes) {
    Store4(sums(products(i, i + 1), products(i + 2, i + 3)), to);
  }
  SANDERLING_ROLLED
  for (; i < end; ++i) *to++ = hn::GetLane(sums(products(i, i), hn::Zero(kF32)));
}

// Linear interpolation between pixels, without a loop over the taps.
void InterpolatePixels(const Stretch& stretch) {
  const FilterAxis axis = stretch.axis;
  const size_t channels = axis.input_step_bytes / sizeof(float);
  const auto* in = reinterpret_cast<const float*>(stretch.in);
  auto* to = reinterpret_cast<float*>(stretch.out);
  // A lone tap is taken twice, since a zero weight would turn an infinity into NaN.
  static constexpr float kHalves[] = {0.5f, 0.5f};
  for (size_t output = stretch.begin, end = stretch.end; output < end; ++output, to += channels) {
    const Taps taps = axis.taps[output];
    const float* weights =
        taps.count == 2 ? static_cast<const float*>(axis.weights) + 2 * output : kHalves;
    const float* near = in + taps.first * channels;
    const float* far = near + (taps.count - 1) * channels;
    const auto blend = [=, near_weight = LoadSplat(weights),
                        far_weight = LoadSplat(weights + 1)](size_t i) {
      return MultiplyAdd(Load4(far + i), far_weight, hn::Mul(Load4(near + i), near_weight));
    };
    if (channels <= kLanes) {
      StoreFirst(blend(0), to, channels);
    } else {
      FillRow(to, channels, blend);
    }
  }
}

template <FilterKind kKind>
StretchLoop FloatLoop(ElementType type) {
  return type == ElementType::kFloat32 ? FilterVectors<kKind, float> : FilterVectors<kKind, double>;
}

StretchLoop SelectLoop(const SeparableFilter& filter, const FilterAxis& axis) {
  using enum FilterKind;
  switch (filter.kind) {
    case kCopy:
      return CopyTaps;
    case kMax:
      if (filter.type == ElementType::kInt8) return FilterVectors<kMax, int8_t>;
      if (filter.type == ElementType::kUint8) return FilterVectors<kMax, uint8_t>;
      return FloatLoop<kMax>(filter.type);
    case kScaledSum:
      return FloatLoop<kScaledSum>(filter.type);
    case kWeightedSum:
      if (filter.type == ElementType::kFloat32 && axis.weights_per_output == 2) {
        return axis.input_step_bytes == sizeof(float) ? InterpolatePairs : InterpolatePixels;
      }
      return FloatLoop<kWeightedSum>(filter.type);
  }
  return nullptr;
}

// Takes `stretch` through its axis and all later ones.
HWY_NOINLINE void FilterStretch(const SeparableFilter& filter, const Stretch& stretch,
                                std::byte* scratch) {
  const FilterAxis& axis = stretch.axis;
  const StretchLoop loop = SelectLoop(filter, axis);
  const bool is_last = &axis == &filter.axes[filter.axis_count - 1];
  if (is_last && !axis.has_gaps) return loop(stretch);

  const size_t size = axis.output_step_bytes;
  std::byte* out = stretch.out;
  for (size_t output = stretch.begin; output < stretch.end; ++output, out += size) {
    const Taps taps = axis.taps[output];
    if (taps.count == 0) {
      FillElements(filter.fill.data(), filter.width, out, size / filter.width);
    } else if (is_last) {
      loop({axis, output, output + 1, stretch.in, out});
    } else if (filter.kind == FilterKind::kCopy && output > stretch.begin &&
               axis.taps[output - 1].count == 1 && axis.taps[output - 1].first == taps.first) {
      std::memcpy(out, out - size, size);
    } else {
      const std::byte* slab = stretch.in + taps.first * axis.input_step_bytes;
      std::byte* free = scratch;
      if (taps.count > 1 || filter.kind == FilterKind::kScaledSum) {
        loop({axis, output, output + 1, stretch.in, scratch});
        slab = scratch;
        free += axis.input_step_bytes;
      }
      const FilterAxis& next = (&axis)[1];
      FilterStretch(filter, {next, 0, next.outputs, slab, out}, free);
    }
  }
}

}  // namespace

void ApplyFilter(const SeparableFilter& filter, const std::byte* in, std::byte* out,
                 std::byte* scratch) {
  const FilterAxis& axis = filter.axes[0];
  const size_t cost = axis.input_step_bytes + axis.output_step_bytes;
  ParallelFor(filter.planes * axis.outputs, cost, [&](size_t item, size_t end, size_t thread) {
    while (item < end) {
      const size_t begin = item % axis.outputs;
      const size_t count = std::min(axis.outputs - begin, end - item);
      FilterStretch(filter,
                    {axis, begin, begin + count, in + item / axis.outputs * filter.plane_bytes,
                     out + item * axis.output_step_bytes},
                    scratch + thread * filter.scratch_bytes_per_thread);
      item += count;
    }
  });
}

}  // namespace sanderling
