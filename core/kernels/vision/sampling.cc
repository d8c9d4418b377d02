#include "kernels/vision/sampling.h"

#include <algorithm>
#include <cmath>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/products/gemm.h"

namespace sanderling {
namespace {

// The taps of a block of points are worked out once and then serve every channel. This many stay in
// the first-level cache.
constexpr size_t kBlockTaps = 1024;

// Coordinates are held within this distance, so that their neighbours' indices are integers.
constexpr double kFarthest = 1 << 30;

template <class T>
struct Tap {
  uint32_t pixel;
  T weight;
};

size_t TapsPerPoint(const Sampler& sampler) {
  if (sampler.filter == SampleFilter::kNearest) return 1;
  return size_t{1} << (sampler.filter == SampleFilter::kLinear ? sampler.rank : 2 * sampler.rank);
}

size_t BlockPoints(const Sampler& sampler) { return CeilDivide(kBlockTaps, TapsPerPoint(sampler)); }

size_t PixelCount(const Sampler& sampler) {
  size_t pixels = 1;
  for (size_t axis = 0; axis < sampler.rank; ++axis) pixels *= sampler.sizes[axis];
  return pixels;
}

// The pixel that stands in for `index` outside an axis, or -1.
int32_t BeyondEdge(const Sampler& sampler, int32_t index, int32_t size) {
  if (sampler.edge == SampleEdge::kZeros) return -1;
  if (sampler.edge == SampleEdge::kBorder || size == 1) return index < 0 ? 0 : size - 1;
  const int64_t period = 2 * int64_t{sampler.align_corners ? size - 1 : size};
  const int64_t phase = (index % period + period) % period;
  return static_cast<int32_t>(phase < size ? phase
                                           : period - phase - (sampler.align_corners ? 0 : 1));
}

// Keys' cubic with PyTorch's coefficient, for a distance of up to 2.
template <class T>
T CubicWeight(T distance) {
  constexpr T kA = -0.75;
  if (distance <= 1) return ((kA + 2) * distance - (kA + 3)) * distance * distance + 1;
  return (((distance - 5) * distance + 8) * distance - 4) * kA;
}

// Gives the number of taps at `position`, in pixels, that fall on the image.
template <class T>
size_t AxisTaps(const Sampler& sampler, T position, int32_t size, Tap<T>* taps) {
  position = position > -kFarthest ? std::min<T>(position, kFarthest) : -kFarthest;
  const bool nearest = sampler.filter == SampleFilter::kNearest;
  const bool cubic = sampler.filter == SampleFilter::kCubic;
  const T base = nearest ? std::nearbyint(position) : std::floor(position);
  const int last = nearest ? 0 : cubic ? 2 : 1;
  size_t count = 0;
  for (int step = cubic ? -1 : 0; step <= last; ++step) {
    int32_t index = static_cast<int32_t>(base) + step;
    if (index < 0 || index >= size) index = BeyondEdge(sampler, index, size);
    if (index < 0) continue;
    const T distance = std::abs(position - base - static_cast<T>(step));
    taps[count++] = {static_cast<uint32_t>(index), nearest ? 1
                                                   : cubic ? CubicWeight(distance)
                                                           : 1 - distance};
  }
  return count;
}

// The products of the taps of all axes, which grow in place from the back.
template <class T>
size_t PointTaps(const Sampler& sampler, const T* position, T weight, Tap<T>* taps) {
  taps[0] = {0, weight};
  size_t count = 1;
  for (size_t axis = 0; axis < sampler.rank; ++axis) {
    Tap<T> along[4];
    const size_t width = AxisTaps(sampler, position[axis], sampler.sizes[axis], along);
    for (size_t i = count; i-- > 0;) {
      const Tap<T> tap = taps[i];
      for (size_t j = 0; j < width; ++j) {
        taps[i * width + j] = {tap.pixel * sampler.sizes[axis] + along[j].pixel,
                               tap.weight * along[j].weight};
      }
    }
    count *= width;
  }
  return count;
}

// `locate(image, point, position)` writes where a point lies, in pixels, and gives its weight.
template <class T>
void Sample(const Sampler& sampler, const T* x, size_t points, T* y, std::byte* scratch,
            FunctionRef<T(size_t, size_t, T*)> locate) {
  const size_t pixels = PixelCount(sampler);
  const size_t block_points = BlockPoints(sampler);
  const size_t blocks = CeilDivide(points, block_points);
  const size_t scratch_bytes = SamplerScratchBytes(sampler) / ThreadCount();
  const auto sample_blocks = [&](size_t begin, size_t end, size_t thread) {
    auto* taps = reinterpret_cast<Tap<T>*>(scratch + thread * scratch_bytes);
    uint16_t ends[kBlockTaps];
    for (size_t block = begin; block < end; ++block) {
      const size_t image = block / blocks;
      const size_t first = block % blocks * block_points;
      const size_t count = std::min(block_points, points - first);
      for (size_t point = 0, used = 0; point < count; ++point) {
        T position[kMaxSampledAxes];
        const T weight = locate(image, first + point, position);
        ends[point] = used += PointTaps(sampler, position, weight, taps + used);
      }
      for (size_t channel = 0; channel < sampler.channels; ++channel) {
        const size_t plane = image * sampler.channels + channel;
        const T* source = x + plane * pixels;
        for (size_t point = 0, i = 0; point < count; ++point) {
          T sum = 0;
          for (; i < ends[point]; ++i) sum += taps[i].weight * source[taps[i].pixel];
          y[plane * points + first + point] = sum;
        }
      }
    }
  };
  ParallelFor(sampler.images * blocks, ItemCost({sampler.channels + 8, 8 * kBlockTaps}),
              sample_blocks);
}

}  // namespace

size_t SamplerScratchBytes(const Sampler& sampler) {
  return ThreadCount() * BlockPoints(sampler) * TapsPerPoint(sampler) * sizeof(Tap<double>);
}

template <class T>
void SampleGrid(const Sampler& sampler, const T* x, const T* grid, size_t points, T* y,
                std::byte* scratch) {
  Sample<T>(sampler, x, points, y, scratch, [&](size_t image, size_t point, T* position) {
    const T* coordinate = grid + (image * points + point + 1) * sampler.rank;
    for (size_t axis = 0; axis < sampler.rank; ++axis) {
      const T shifted = *--coordinate + 1;
      const auto size = static_cast<T>(sampler.sizes[axis]);
      position[axis] = sampler.align_corners ? shifted / 2 * (size - 1) : (shifted * size - 1) / 2;
    }
    return T{1};
  });
}

template <class T>
void SampleWindows(const Sampler& sampler, const WindowGeometry& window, const T* x,
                   const T* offsets, const T* mask, T* y, std::byte* scratch) {
  const size_t outputs = window.Count(&WindowAxis::output);
  const size_t points = window.Count(&WindowAxis::kernel) * outputs;
  Sample<T>(sampler, x, points, y, scratch, [&](size_t image, size_t point, T* position) {
    size_t tap = point / outputs;
    size_t output = point % outputs;
    const T* offset = offsets + (image * points + tap * outputs) * sampler.rank + output;
    for (size_t axis = sampler.rank; axis-- > 0;) {
      const WindowAxis& along = window.axes[axis];
      const int regular = along.Start(static_cast<int>(output % along.output)) +
                          static_cast<int>(tap % along.kernel) * along.dilation;
      position[axis] = static_cast<T>(regular) + offset[axis * outputs];
      output /= along.output;
      tap /= along.kernel;
    }
    return mask != nullptr ? mask[image * points + point] : T{1};
  });
}

template <class T>
void FillAffineGrid(const Sampler& sampler, const T* theta, T* grid) {
  const size_t rank = sampler.rank;
  const size_t pixels = PixelCount(sampler);
  for (size_t image = 0; image < sampler.images; ++image, theta += rank * (rank + 1)) {
    for (size_t pixel = 0; pixel < pixels; ++pixel) {
      double position[kMaxSampledAxes];
      for (size_t i = 0, rest = pixel; i < rank; ++i) {
        const int32_t size = sampler.sizes[rank - 1 - i];
        const double twice = 2.0 * static_cast<double>(rest % size);
        position[i] =
            (sampler.align_corners ? twice / std::max(size - 1, 1) : (twice + 1) / size) - 1;
        rest /= size;
      }
      for (const T* row = theta; row < theta + rank * (rank + 1); row += rank + 1) {
        double sum = row[rank];
        for (size_t i = 0; i < rank; ++i) sum += row[i] * position[i];
        *grid++ = static_cast<T>(sum);
      }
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
