#include "kernels/vision/crops.h"

#include <cmath>
#include <optional>

#include "base/thread_pool.h"
#include "kernels/products/gemm.h"

namespace sanderling {
namespace {

struct Neighbours {
  size_t low;
  size_t high;
  float fraction;
};

// Of sample `index` among `count`, along an axis of `size` pixels. Nothing if it lies outside.
[[gnu::noinline]] std::optional<Neighbours> NeighboursOf(const float* ends, size_t index,
                                                         size_t count, size_t size,
                                                         bool is_nearest) {
  const float last = static_cast<float>(size) - 1;
  const float step = (ends[2] - ends[0]) * last / static_cast<float>(count - 1);
  // The last is found by itself, so that rounding cannot carry it past the image's edge.
  float place = count == 1           ? (ends[0] + ends[2]) / 2 * last
                : index == count - 1 ? ends[2] * last
                                     : ends[0] * last + static_cast<float>(index) * step;
  // Compared in double, since `last` may have been rounded up.
  if (!(place >= 0 && place <= static_cast<double>(size) - 1)) return std::nullopt;
  if (is_nearest) place = std::round(place);
  const float low = std::floor(place);
  return Neighbours{static_cast<size_t>(low), static_cast<size_t>(std::ceil(place)), place - low};
}

float Between(float low, float high, float fraction) {
  return fraction == 0 ? low : low + (high - low) * fraction;
}

void SampleCrop(const CropJob& job, const float* image, const float* box, float* y) {
  const size_t samples = job.rows * job.columns;
  const bool is_nearest = job.options.is_nearest;
  for (size_t sample = 0; sample < samples; ++sample) {
    const auto down = NeighboursOf(box, sample / job.columns, job.rows, job.height, is_nearest);
    const auto across =
        NeighboursOf(box + 1, sample % job.columns, job.columns, job.width, is_nearest);
    for (size_t channel = 0; channel < job.channels; ++channel) {
      float& target = y[channel * samples + sample];
      target = job.options.outside;
      if (!down || !across) continue;
      const auto along = [&](size_t row) {
        const float* line = image + (channel * job.height + row) * job.width;
        return Between(line[across->low], line[across->high], across->fraction);
      };
      target = Between(along(down->low), along(down->high), down->fraction);
    }
  }
}

}  // namespace

void SampleCrops(const CropJob& job, const float* x, const float* boxes, const int32_t* images,
                 float* y) {
  const size_t pixels = job.channels * job.height * job.width;
  const size_t outputs = job.channels * job.rows * job.columns;
  ParallelFor(job.boxes, ItemCost({outputs, 16}), [&](size_t begin, size_t end, size_t /*thread*/) {
    for (size_t box = begin; box < end; ++box) {
      SampleCrop(job, x + images[box] * pixels, boxes + 4 * box, y + box * outputs);
    }
  });
}

}  // namespace sanderling
