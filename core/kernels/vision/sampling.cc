#include "kernels/vision/sampling.h"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/products/gemm.h"
#include "kernels/simd/typed_vectors.h"

namespace sanderling {
namespace {

// The taps of a block of points are worked out once and then serve every channel. This many stay in
// the first-level cache.
constexpr size_t kBlockTaps = 1024;

// Coordinates are held within this distance, so that their neighbours' indices are integers.
constexpr double kFarthest = 1 << 30;

// The points whose taps are worked out together, a lane for each.
constexpr size_t kGroup = 16;

template <class T>
struct Tap {
  int32_t pixels[kGroup];  // 0 where the tap misses the image.
  T weights[kGroup];
  hwy::MakeSigned<T> inside[kGroup];  // All ones, or zero.
};

template <class T>
using Positions = T[kMaxSampledAxes][kGroup];

size_t TapsPerAxis(const Sampler& sampler) {
  return sampler.filter == SampleFilter::kNearest  ? 1
         : sampler.filter == SampleFilter::kLinear ? 2
                                                   : 4;
}

size_t TapsPerPoint(const Sampler& sampler) {
  size_t taps = 1;
  for (size_t axis = 0; axis < sampler.rank; ++axis) taps *= TapsPerAxis(sampler);
  return taps;
}

size_t BlockGroups(const Sampler& sampler) {
  return CeilDivide(kBlockTaps / kGroup, TapsPerPoint(sampler));
}

size_t PixelCount(const Sampler& sampler) {
  size_t pixels = 1;
  for (size_t axis = 0; axis < sampler.rank; ++axis) pixels *= sampler.sizes[axis];
  return pixels;
}

// The pixel that is mirrored at `index`.
int32_t Reflected(int32_t index, int32_t size, bool align_corners) {
  if (index >= 0 && index < size) return index;
  if (size == 1) return 0;
  const int64_t period = 2 * int64_t{align_corners ? size - 1 : size};
  const int64_t phase = (index % period + period) % period;
  return static_cast<int32_t>(phase < size ? phase : period - phase - (align_corners ? 0 : 1));
}

// Keys' cubic with PyTorch's coefficient, for a distance of up to 2.
template <class T>
T CubicWeight(T distance) {
  constexpr T kA = -0.75;
  if (distance <= 1) return ((kA + 2) * distance - (kA + 3)) * distance * distance + 1;
  return (((distance - 5) * distance + 8) * distance - 4) * kA;
}

// The taps along one axis of a group at `positions`, in pixels.
template <class T>
HWY_NOINLINE void AxisTaps(const Sampler& sampler, const T* positions, int32_t size,
                           Tap<T>* __restrict taps) {
  const bool nearest = sampler.filter == SampleFilter::kNearest;
  const bool cubic = sampler.filter == SampleFilter::kCubic;
  int32_t bases[kGroup];
  T fractions[kGroup];
  SANDERLING_ROLLED
  for (size_t i = 0; i < kGroup; i += kWidth<T>) {
    const Vector<T> far = Spread<T>(kFarthest);
    // A NaN goes to the far negative end.
    const Vector<T> x = PseudoMin(PseudoMax(hn::Neg(far), LoadVector(positions + i)), far);
    const Vector<T> base = nearest ? hn::Round(x) : hn::Floor(x);
    StoreVector(nearest ? Spread<T>(0) : x - base, fractions + i);
    const hn::Rebind<int32_t, hn::Full128<T>> integers;
    if constexpr (std::is_same_v<T, float>) {
      hn::StoreU(hn::ConvertTo(integers, base), integers, bases + i);
    } else {
      hn::StoreU(hn::DemoteTo(integers, base), integers, bases + i);
    }
  }
  const int32_t beyond = sampler.edge == SampleEdge::kZeros ? 0 : -1;
  for (int32_t step = cubic ? -1 : 0, left = TapsPerAxis(sampler); left > 0;
       --left, ++step, ++taps) {
    for (size_t i = 0; i < kGroup; ++i) {
      const int32_t index = bases[i] + step;
      taps->pixels[i] = std::min(std::max(index, 0), size - 1);
      taps->inside[i] = (taps->pixels[i] == index ? -1 : 0) | beyond;
      taps->weights[i] = 1 - std::abs(fractions[i] - static_cast<T>(step));
    }
    SANDERLING_ROLLED
    for (size_t i = 0; cubic && i < kGroup; ++i) {
      taps->weights[i] = CubicWeight(std::abs(fractions[i] - static_cast<T>(step)));
    }
    SANDERLING_ROLLED
    for (size_t i = 0; sampler.edge == SampleEdge::kReflection && i < kGroup; ++i) {
      taps->pixels[i] = Reflected(bases[i] + step, size, sampler.align_corners);
    }
  }
}

// The products of the taps of all axes, which grow in place from the back. The first tap comes with
// the points' own weights.
template <class T>
void GroupTaps(const Sampler& sampler, const Positions<T>& positions, Tap<T>* taps) {
  std::fill_n(taps->pixels, kGroup, 0);
  std::fill_n(taps->inside, kGroup, -1);
  const size_t width = TapsPerAxis(sampler);
  for (size_t axis = 0, count = 1; axis < sampler.rank; ++axis, count *= width) {
    Tap<T> along[4];
    const int32_t size = sampler.sizes[axis];
    AxisTaps(sampler, positions[axis], size, along);
    for (size_t i = count; i-- > 0;) {
      for (size_t j = width; j-- > 0;) {
        const Tap<T>& tap = taps[i];
        Tap<T>& product = taps[i * width + j];
        SANDERLING_ROLLED
        for (size_t lane = 0; lane < kGroup; lane += kLanes) {
          StoreVector(
              LoadVector(tap.pixels + lane) * Spread(size) + LoadVector(along[j].pixels + lane),
              product.pixels + lane);
          for (size_t at = lane; at < lane + kLanes; at += kWidth<T>) {
            StoreVector(LoadVector(tap.weights + at) * LoadVector(along[j].weights + at),
                        product.weights + at);
            StoreVector(LoadVector(tap.inside + at) & LoadVector(along[j].inside + at),
                        product.inside + at);
          }
        }
      }
    }
  }
}

// Writes `count` samples of one channel.
template <class T>
void SampleChannel(const T* source, const Tap<T>* taps, size_t taps_per_point, size_t count, T* y) {
  for (size_t point = 0; point < count; point += kWidth<T>) {
    const size_t lane = point % kGroup;
    const Tap<T>* tap = taps + point / kGroup * taps_per_point;
    Vector<T> sum = Spread<T>(0);
    SANDERLING_ROLLED
    for (const Tap<T>* end = tap + taps_per_point; tap != end; ++tap) {
      const Vector<T> x = GatherLanes(source, [&](size_t i) { return tap->pixels[lane + i]; });
      sum += hn::And(x * LoadVector(tap->weights + lane),
                     hn::BitCast(kTag<T>, LoadVector(tap->inside + lane)));
    }
    StoreUpTo(sum, y + point, count - point);
  }
}

// `locate(image, first, count, positions, weights)` writes where some points lie, in pixels, and
// their weights if those are not 1.
template <class T>
void Sample(const Sampler& sampler, const T* x, size_t points, T* y, std::byte* scratch,
            FunctionRef<void(size_t, size_t, size_t, Positions<T>&, T*)> locate) {
  const size_t pixels = PixelCount(sampler);
  const size_t taps_per_point = TapsPerPoint(sampler);
  const size_t block_points = BlockGroups(sampler) * kGroup;
  const size_t blocks = CeilDivide(points, block_points);
  const size_t scratch_bytes = SamplerScratchBytes(sampler) / ThreadCount();
  const auto sample_blocks = [&](size_t begin, size_t end, size_t thread) {
    auto* taps = reinterpret_cast<Tap<T>*>(scratch + thread * scratch_bytes);
    Positions<T> positions = {};
    for (size_t block = begin; block < end; ++block) {
      const size_t image = block / blocks;
      const size_t first = block % blocks * block_points;
      const size_t count = std::min(block_points, points - first);
      for (size_t point = 0; point < count; point += kGroup) {
        Tap<T>* group = taps + point / kGroup * taps_per_point;
        std::fill_n(group->weights, kGroup, 1);
        locate(image, first + point, std::min(kGroup, count - point), positions, group->weights);
        GroupTaps(sampler, positions, group);
      }
      for (size_t channel = 0; channel < sampler.channels; ++channel) {
        const size_t plane = image * sampler.channels + channel;
        SampleChannel(x + plane * pixels, taps, taps_per_point, count, y + plane * points + first);
      }
    }
  };
  ParallelFor(sampler.images * blocks, ItemCost({sampler.channels + 8, 8 * kBlockTaps}),
              sample_blocks);
}

}  // namespace

size_t SamplerScratchBytes(const Sampler& sampler) {
  return ThreadCount() * BlockGroups(sampler) * TapsPerPoint(sampler) * sizeof(Tap<double>);
}

template <class T>
void SampleGrid(const Sampler& sampler, const T* x, const T* grid, size_t points, T* y,
                std::byte* scratch) {
  const auto locate = [&](size_t image, size_t first, size_t count, Positions<T>& positions, T*) {
    const size_t rank = sampler.rank;
    for (size_t axis = 0; axis < rank; ++axis) {
      const T* coordinates = grid + (image * points + first + 1) * rank - 1 - axis;
      const Vector<T> size = Spread(static_cast<T>(sampler.sizes[axis]));
      const Vector<T> one = Spread<T>(1);
      const Vector<T> half = Spread<T>(0.5);
      SANDERLING_ROLLED
      for (size_t i = 0; i < count; i += kWidth<T>) {
        const auto offset_of = [&](size_t lane) { return std::min(i + lane, count - 1) * rank; };
        const Vector<T> shifted = GatherLanes(coordinates, offset_of) + one;
        StoreVector(
            sampler.align_corners ? shifted * half * (size - one) : (shifted * size - one) * half,
            positions[axis] + i);
      }
    }
  };
  Sample<T>(sampler, x, points, y, scratch, locate);
}

template <class T>
void SampleWindows(const Sampler& sampler, const WindowGeometry& window, const T* x,
                   const T* offsets, const T* mask, T* y, std::byte* scratch) {
  const size_t outputs = window.Count(&WindowAxis::output);
  const size_t points = window.Count(&WindowAxis::kernel) * outputs;
  const auto locate = [&](size_t image, size_t first, size_t count, Positions<T>& positions,
                          T* weights) {
    for (size_t i = 0; i < count; ++i) {
      size_t tap = (first + i) / outputs;
      size_t output = (first + i) % outputs;
      const T* offset = offsets + (image * points + tap * outputs) * sampler.rank + output;
      for (size_t axis = sampler.rank; axis-- > 0;) {
        const WindowAxis& along = window.axes[axis];
        const int regular = along.Start(static_cast<int>(output % along.output)) +
                            static_cast<int>(tap % along.kernel) * along.dilation;
        positions[axis][i] = static_cast<T>(regular) + offset[axis * outputs];
        output /= along.output;
        tap /= along.kernel;
      }
      if (mask != nullptr) weights[i] = mask[image * points + first + i];
    }
  };
  Sample<T>(sampler, x, points, y, scratch, locate);
}

template <class T>
void FillAffineGrid(const Sampler& sampler, const T* theta, T* grid) {
  const size_t rank = sampler.rank;
  const size_t width = sampler.sizes[rank - 1];
  const size_t lines = PixelCount(sampler) / width;
  const auto position = [&](size_t index, int32_t size) {
    const double twice = 2.0 * static_cast<double>(index);
    return (sampler.align_corners ? twice / std::max(size - 1, 1) : (twice + 1) / size) - 1;
  };
  // A stretch of the last axis at a time, whose positions serve every line.
  constexpr size_t kStretch = 256;
  for (size_t first = 0; first < width; first += kStretch) {
    const size_t count = std::min(kStretch, width - first);
    double columns[kStretch];
    SANDERLING_ROLLED
    for (size_t i = 0; i < count; ++i) columns[i] = position(first + i, sampler.sizes[rank - 1]);
    for (size_t index = 0; index < sampler.images * lines * rank; ++index) {
      const size_t line = index / rank;
      const T* row = theta + (line / lines * rank + index % rank) * (rank + 1);
      double start = row[rank];
      for (size_t i = 1, rest = line; i < rank; rest /= sampler.sizes[rank - ++i]) {
        start += row[i] * position(rest % sampler.sizes[rank - 1 - i], sampler.sizes[rank - 1 - i]);
      }
      const double slope = row[0];
      T* to = grid + (line * width + first) * rank + index % rank;
#pragma clang loop unroll_count(4) vectorize(disable)
      for (size_t i = 0; i < count; ++i) to[i * rank] = static_cast<T>(start + slope * columns[i]);
    }
  }
}

template void SampleGrid(const Sampler&, const float*, const float*, size_t, float*, std::byte*);
template void SampleGrid(const Sampler&, const double*, const double*, size_t, double*, std::byte*);
template void SampleWindows(const Sampler&, const WindowGeometry&, const float*, const float*,
                            const float*, float*, std::byte*);
template void SampleWindows(const Sampler&, const WindowGeometry&, const double*, const double*,
                            const double*, double*, std::byte*);
template void FillAffineGrid(const Sampler&, const float*, float*);
template void FillAffineGrid(const Sampler&, const double*, double*);

}  // namespace sanderling
