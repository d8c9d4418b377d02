#include "kernels/vision/detection.h"

#include <algorithm>
#include <cmath>

#include "base/checked.h"
#include "base/error.h"
#include "base/thread_pool.h"
#include "kernels/products/gemm.h"
#include "kernels/simd/typed_vectors.h"

namespace sanderling {
namespace {

// In pixels from the origin. It bounds the samples of a region, and so the time that one takes.
constexpr double kFarthestCorner = 1 << 20;

// A sample between two pixels of an axis.
template <class T>
struct Between {
  uint32_t low;
  uint32_t high;
  T fraction;
};

// The samples of a region along one axis, without those that miss the image.
template <class T>
struct AxisSamples {
  Between<T>* samples;
  uint32_t* firsts;  // Of each bin, and then the number of samples.
  size_t per_bin = 0;
};

// Left to the region, samples are at least half a pixel apart, or alone in their bins. Twice that
// many leaves room for rounding.
size_t SampleCapacity(const RegionJob& job) {
  const uint64_t bins = std::max(job.rows, job.columns);
  return CheckedBytes({bins * (job.options.sampling_ratio + 1) +
                       4 * (uint64_t{std::max(job.height, job.width)} + 2)});
}

template <class T>
void PlaceSamples(const RegionOptions& options, T first, T last, size_t bins, size_t size,
                  size_t capacity, AxisSamples<T>& axis) {
  const T shift = options.half_pixel ? 0.5 : 0;
  const T start = first * options.scale - shift;
  const T extent = last * options.scale - shift - start;
  const T bin_size = (options.half_pixel ? extent : std::max<T>(extent, 1)) / bins;
  axis.per_bin = options.sampling_ratio > 0
                     ? options.sampling_ratio
                     : static_cast<size_t>(std::max<T>(std::ceil(bin_size), 0));
  uint32_t count = 0;
  for (size_t bin = 0; bin < bins; ++bin) {
    axis.firsts[bin] = count;
    for (size_t i = 0; i < axis.per_bin && count < capacity; ++i) {
      const T position = start + bin * bin_size + (i + T{0.5}) * bin_size / axis.per_bin;
      if (position < -1 || position > size) continue;
      const T inside = std::clamp<T>(position, 0, size - 1);
      const uint32_t low = std::min<uint32_t>(static_cast<uint32_t>(inside), size - 1);
      axis.samples[count++] = {low, std::min<uint32_t>(low + 1, size - 1), inside - low};
    }
  }
  axis.firsts[bins] = count;
}

// One bin of every channel. The weights of a sample serve them all.
template <class T>
void AlignBin(const RegionJob& job, const T* image, const AxisSamples<T>& down, size_t row,
              const AxisSamples<T>& across, size_t column, T* result) {
  const bool mean = job.options.pooling == RegionPooling::kAlignedMean;
  const bool all_inside = down.firsts[row + 1] - down.firsts[row] == down.per_bin &&
                          across.firsts[column + 1] - across.firsts[column] == across.per_bin;
  const T samples = static_cast<T>(down.per_bin) * static_cast<T>(across.per_bin);
  const size_t pixels = job.height * job.width;
  const size_t bins = job.rows * job.columns;
  for (size_t first = 0; first < job.channels; first += kWidth<T>) {
    const size_t count = std::min(kWidth<T>, job.channels - first);
    const auto gather = [&](size_t pixel) {
      return GatherLanes(image + first * pixels + pixel,
                         [&](size_t lane) { return std::min(lane, count - 1) * pixels; });
    };
    Vector<T> total = Spread<T>(!mean && all_inside && samples > 0 ? -INFINITY : 0);
    for (size_t i = down.firsts[row]; i < down.firsts[row + 1]; ++i) {
      const Between<T> y = down.samples[i];
      for (size_t j = across.firsts[column]; j < across.firsts[column + 1]; ++j) {
        const Between<T> x = across.samples[j];
        const auto a =
            Spread((1 - y.fraction) * (1 - x.fraction)) * gather(y.low * job.width + x.low);
        const auto b = Spread((1 - y.fraction) * x.fraction) * gather(y.low * job.width + x.high);
        const auto c = Spread(y.fraction * (1 - x.fraction)) * gather(y.high * job.width + x.low);
        const auto d = Spread(y.fraction * x.fraction) * gather(y.high * job.width + x.high);
        total = mean ? total + (a + b + c + d)
                     : PseudoMax(PseudoMax(PseudoMax(PseudoMax(total, a), b), c), d);
      }
    }
    T lanes[kWidth<T>];
    StoreVector(mean ? total / Spread(std::max<T>(samples, 1)) : total, lanes);
    SANDERLING_ROLLED
    for (size_t lane = 0; lane < count; ++lane) result[(first + lane) * bins] = lanes[lane];
  }
}

template <class T>
void AlignRegion(const RegionJob& job, const T* image, const T* corners, T* y, size_t capacity,
                 std::byte* scratch) {
  auto* samples = reinterpret_cast<Between<T>*>(scratch);
  auto* firsts = reinterpret_cast<uint32_t*>(samples + 2 * capacity);
  AxisSamples<T> down{samples, firsts};
  AxisSamples<T> across{samples + capacity, firsts + capacity};
  PlaceSamples(job.options, corners[1], corners[3], job.rows, job.height, capacity, down);
  PlaceSamples(job.options, corners[0], corners[2], job.columns, job.width, capacity, across);
  for (size_t row = 0; row < job.rows; ++row) {
    for (size_t column = 0; column < job.columns; ++column) {
      AlignBin(job, image, down, row, across, column, y++);
    }
  }
}

struct PixelRange {
  size_t begin;
  size_t end;
};

// The whole pixels of one bin of a region whose ends are rounded and both included.
PixelRange BinPixels(float first, float last, size_t bin, size_t bins, size_t size) {
  const float start = std::round(first);
  const float bin_size = std::max(std::round(last) - start + 1, 1.0F) / bins;
  const auto inside = [&](float pixel) {
    return std::min(static_cast<size_t>(std::max(start + pixel, 0.0F)), size);
  };
  return {inside(std::floor(bin * bin_size)), inside(std::ceil((bin + 1) * bin_size))};
}

template <class T>
void MaxOfRegion(const RegionJob& job, const T* image, const T* corners, T* y) {
  const float scale = job.options.scale;
  const size_t bins = job.rows * job.columns;
  for (size_t bin = 0; bin < bins; ++bin) {
    const PixelRange rows =
        BinPixels(corners[1] * scale, corners[3] * scale, bin / job.columns, job.rows, job.height);
    const PixelRange columns = BinPixels(corners[0] * scale, corners[2] * scale, bin % job.columns,
                                         job.columns, job.width);
    for (size_t channel = 0; channel < job.channels; ++channel) {
      T peak = rows.begin < rows.end && columns.begin < columns.end ? -INFINITY : 0;
      for (size_t row = rows.begin; row < rows.end; ++row) {
        const T* line = image + (channel * job.height + row) * job.width;
        for (size_t i = columns.begin; i < columns.end; ++i) peak = std::max(peak, line[i]);
      }
      y[channel * bins + bin] = peak;
    }
  }
}

struct Box {
  float low[2];
  float high[2];

  float Area() const { return (high[0] - low[0]) * (high[1] - low[1]); }
};

Box ReadBox(const float* numbers, bool centered) {
  Box box;
  for (size_t axis = 0; axis < 2; ++axis) {
    const float a = numbers[axis];
    const float b = numbers[axis + 2];
    box.low[axis] = centered ? a - b / 2 : std::min(a, b);
    box.high[axis] = centered ? a + b / 2 : std::max(a, b);
  }
  return box;
}

bool Overlap(const Box& a, const Box& b, float limit) {
  float shared = 1;
  for (size_t axis = 0; axis < 2; ++axis) {
    const float side = std::min(a.high[axis], b.high[axis]) - std::max(a.low[axis], b.low[axis]);
    if (!(side > 0)) return false;
    shared *= side;
  }
  return shared / (a.Area() + b.Area() - shared) > limit;
}

}  // namespace

size_t RegionScratchBytes(const RegionJob& job) {
  return CheckedBytes(
      {ThreadCount(), 2, SampleCapacity(job), sizeof(Between<double>) + sizeof(uint32_t)});
}

template <class T>
void PoolRegions(const RegionJob& job, const T* x, const T* regions, const int64_t* images, T* y,
                 std::byte* scratch) {
  const auto corners_of = [&](size_t region) {
    return images != nullptr ? regions + 4 * region : regions + 5 * region + 1;
  };
  const auto image_of = [&](size_t region) -> double {
    return images != nullptr ? static_cast<double>(images[region]) : regions[5 * region];
  };
  for (size_t region = 0; region < job.regions; ++region) {
    Require(image_of(region) >= 0 && image_of(region) < job.images,
            "region {} is in image {}, but the batch has {}", region, image_of(region), job.images);
    for (const T* corner = corners_of(region); corner < corners_of(region) + 4; ++corner) {
      Require(std::abs(*corner * job.options.scale) <= kFarthestCorner,
              "region {} has a corner at {}, which is far from any image", region, *corner);
    }
  }
  const size_t capacity = SampleCapacity(job);
  const size_t scratch_bytes = RegionScratchBytes(job) / ThreadCount();
  const size_t outputs = job.channels * job.rows * job.columns;
  ParallelFor(job.regions, ItemCost({outputs, 64}), [&](size_t begin, size_t end, size_t thread) {
    for (size_t region = begin; region < end; ++region) {
      const T* image =
          x + static_cast<size_t>(image_of(region)) * job.channels * job.height * job.width;
      if (job.options.pooling == RegionPooling::kWholePixelMax) {
        MaxOfRegion(job, image, corners_of(region), y + region * outputs);
      } else {
        AlignRegion(job, image, corners_of(region), y + region * outputs, capacity,
                    scratch + thread * scratch_bytes);
      }
    }
  });
}

template void PoolRegions(const RegionJob&, const float*, const float*, const int64_t*, float*,
                          std::byte*);
template void PoolRegions(const RegionJob&, const double*, const double*, const int64_t*, double*,
                          std::byte*);

// A heap sorts only as many candidates as are looked at. The picks fill the room that it frees.
size_t PickBoxes(const Suppression& rule, const float* boxes, const float* scores, size_t count,
                 uint32_t* order) {
  uint32_t* end = order;
  for (uint32_t box = 0; box < count; ++box) {
    const float score = scores[box];
    if (rule.score_floor != nullptr ? score > *rule.score_floor : !std::isnan(score)) *end++ = box;
  }
  const auto comes_later = [scores](uint32_t a, uint32_t b) {
    return scores[a] < scores[b] || (scores[a] == scores[b] && a > b);
  };
  std::make_heap(order, end, comes_later);
  uint32_t* const picks_end = end;
  uint32_t* picks = end;
  while (end != order && static_cast<size_t>(picks_end - picks) < rule.most) {
    std::pop_heap(order, end, comes_later);
    const uint32_t candidate = *--end;
    const Box box = ReadBox(boxes + 4 * candidate, rule.centered);
    const bool suppressed = std::any_of(picks, picks_end, [&](uint32_t pick) {
      return Overlap(box, ReadBox(boxes + 4 * pick, rule.centered), rule.overlap_limit);
    });
    if (!suppressed) *--picks = candidate;
  }
  std::reverse(order, picks_end);
  return picks_end - picks;
}

}  // namespace sanderling
