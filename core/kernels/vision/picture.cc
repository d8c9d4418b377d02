// Four rows of the tensor, a band, are made at a time. Each is first summed from the picture's
// rows, 16 bytes at once. The band is then transposed, so that a vector holds one column of it, and
// the filter along the rows fills its vectors whatever the format.
#include "kernels/vision/picture.h"

#include <algorithm>
#include <cmath>

#include "base/thread_pool.h"
#include "kernels/simd/transpose_lanes.h"
#include "kernels/simd/typed_vectors.h"
#include "kernels/simd/unroll.h"

namespace sanderling {
namespace {

// The sum of an output's weights: the largest power of two in an int16.
constexpr int kUnit = 1 << 14;
constexpr size_t kVectorBytes = 16;

// Hands out consecutive pieces of scratch memory, or only counts them.
class Carver {
 public:
  explicit Carver(const std::byte* base) : next_(reinterpret_cast<uintptr_t>(base)) {}

  template <class T>
  T* Take(size_t count) {
    T* const piece = reinterpret_cast<T*>(next_);  // NOLINT(performance-no-int-to-ptr)
    next_ += (count * sizeof(T) + kVectorBytes - 1) / kVectorBytes * kVectorBytes;
    return piece;
  }
  uintptr_t end() const { return next_; }

 private:
  uintptr_t next_;
};

// The weights of one axis. Every output has `taps` of them, which all lie within the plane.
struct Filter {
  size_t taps;
  uint32_t* firsts;
  float* weights;  // Whole numbers.
};

double Radius(const PlaneAxis& axis, size_t outputs) {
  return std::max(axis.length / static_cast<double>(outputs), 1.0);
}

HWY_NOINLINE Filter CarveFilter(const PlaneAxis& axis, size_t outputs, Carver& carver) {
  const bool is_copy =
      axis.length == static_cast<double>(outputs) && axis.start == std::floor(axis.start);
  const auto reach = static_cast<size_t>(std::ceil(2 * Radius(axis, outputs)));
  const size_t taps = is_copy ? 1 : std::min(reach, axis.size);
  return {taps, carver.Take<uint32_t>(outputs), carver.Take<float>(outputs * taps)};
}

HWY_NOINLINE void FillFilter(const PlaneAxis& axis, size_t outputs, const Filter& filter) {
  const double step = axis.length / static_cast<double>(outputs);
  const double radius = Radius(axis, outputs);
  const auto last_first = static_cast<double>(axis.size - filter.taps);
  SANDERLING_ROLLED
  for (size_t output = 0; output < outputs; ++output) {
    const double centre = axis.start + (static_cast<double>(output) + 0.5) * step - 0.5;
    const double first = std::clamp(std::floor(centre - radius) + 1, 0.0, last_first);
    filter.firsts[output] = static_cast<uint32_t>(first);
    const auto height = [=](size_t tap) {
      return std::max(radius - std::abs(first + static_cast<double>(tap) - centre), 0.0);
    };
    double total = 0;
    SANDERLING_ROLLED
    for (size_t tap = 0; tap < filter.taps; ++tap) total += height(tap);
    // Rounding the running sum keeps the whole exact, and so a flat picture flat.
    double sum = 0;
    double given = 0;
    SANDERLING_ROLLED
    for (size_t tap = 0; tap < filter.taps; ++tap) {
      sum += height(tap);
      const double due = std::nearbyint(sum * (kUnit / total));
      filter.weights[output * filter.taps + tap] = static_cast<float>(due - given);
      given = due;
    }
  }
}

struct PlaneFilters {
  Filter columns, rows;
};

// What one thread works in.
struct Workspace {
  size_t pitch;    // Floats in a summed row.
  float* rows;     // The band's summed rows.
  float* columns;  // Their transpose.
  float* lines;    // For each component, a vector for each column of the box.
};

HWY_NOINLINE Workspace CarveWorkspace(const PictureJob& job, Carver& carver) {
  size_t pitch = 0;
  SANDERLING_ROLLED
  for (size_t i = 0; i < job.plane_count; ++i) {
    pitch = std::max(pitch, job.planes[i].columns.size * job.planes[i].depth + kVectorBytes);
  }
  return {pitch, carver.Take<float>(kLanes * pitch), carver.Take<float>(kLanes * pitch),
          carver.Take<float>(kMaxComponents * kLanes * job.box.width)};
}

using Filters = std::array<PlaneFilters, kMaxComponents>;

HWY_NOINLINE Filters CarveFilters(const PictureJob& job, Carver& carver) {
  Filters filters{};
  SANDERLING_ROLLED
  for (size_t i = 0; i < job.plane_count; ++i) {
    filters[i] = {CarveFilter(job.planes[i].columns, job.box.width, carver),
                  CarveFilter(job.planes[i].rows, job.box.height, carver)};
  }
  return filters;
}

size_t WorkspaceBytes(const PictureJob& job) {
  Carver carver(nullptr);
  CarveWorkspace(job, carver);
  return carver.end();
}

// The weighted sum of `taps` rows of `count` bytes. Two rows share each multiplication.
HWY_NOINLINE void SumRows(const uint8_t* from, size_t stride, size_t count, const float* weights,
                          size_t taps, float* to) {
  constexpr auto kBytes = kTag<uint8_t>;
  constexpr auto kWords = kTag<int16_t>;
  SANDERLING_ROLLED
  for (size_t tap = 0; tap < taps; tap += 2) {
    const bool is_pair = tap + 1 < taps;
    const uint8_t* upper = from + tap * stride;
    const uint8_t* lower = is_pair ? upper + stride : upper;
    const int32_t lower_weight = is_pair ? static_cast<int32_t>(weights[tap + 1]) : 0;
    const auto pair =
        hn::BitCast(kWords, hn::Set(kI32, static_cast<int32_t>(weights[tap]) | lower_weight << 16));
    const auto sweep = [=](auto before) {
      const auto add = [=](Vector<int16_t> words, float* sums) {
        const I32x4 products = hn::WidenMulPairwiseAdd(kI32, words, pair);
        Store4(before(hn::ConvertTo(kF32, products), sums), sums);
      };
      SANDERLING_ROLLED
      for (size_t i = 0; i < count; i += kVectorBytes) {
        const auto a = LoadVector(upper + i);
        const auto b = LoadVector(lower + i);
        const auto low = hn::InterleaveLower(kBytes, a, b);
        const auto high = hn::InterleaveUpper(kBytes, a, b);
        add(hn::PromoteLowerTo(kWords, low), to + i);
        add(hn::PromoteUpperTo(kWords, low), to + i + kLanes);
        add(hn::PromoteLowerTo(kWords, high), to + i + 2 * kLanes);
        add(hn::PromoteUpperTo(kWords, high), to + i + 3 * kLanes);
      }
    };
    if (tap == 0) {
      sweep([](F32x4 products, const float*) { return products; });
    } else {
      sweep([](F32x4 products, const float* sums) { return hn::Add(products, Load4(sums)); });
    }
  }
}

HWY_NOINLINE void TransposeBand(const float* rows, size_t pitch, size_t count, float* to) {
  SANDERLING_ROLLED
  for (size_t i = 0; i < count; i += kLanes, to += kLanes * kLanes) {
    F32x4 square[kLanes];
    Unroll<kLanes>([&](auto k) { square[k] = Load4(rows + k * pitch + i); });
    TransposeLanes(square);
    Unroll<kLanes>([&](auto k) { Store4(square[k], to + k * kLanes); });
  }
}

// Filters `kComponents` neighbouring components into as many lines. `columns` begins with the first
// sample that the filter reads.
template <size_t kComponents>
HWY_NOINLINE void SumColumns(const float* columns, size_t depth, const Filter filter, size_t width,
                             float* lines) {
  const float* weight = filter.weights;
  const size_t origin = filter.firsts[0];
  SANDERLING_ROLLED
  for (size_t x = 0; x < width; ++x) {
    const float* from = columns + (filter.firsts[x] - origin) * depth * kLanes;
    F32x4 sums[kComponents];
    for (F32x4& sum : sums) sum = hn::Zero(kF32);
    SANDERLING_ROLLED
    for (const float* end = weight + filter.taps; weight < end; ++weight, from += depth * kLanes) {
      const F32x4 factor = LoadSplat(weight);
      for (size_t i = 0; i < kComponents; ++i) {
        sums[i] = MultiplyAdd(Load4(from + i * kLanes), factor, sums[i]);
      }
    }
    for (size_t i = 0; i < kComponents; ++i) Store4(sums[i], lines + (i * width + x) * kLanes);
  }
}

// The rows of the box in a band. The last band repeats its last row.
using BandRows = std::array<size_t, kLanes>;

// Fills the lines of the workspace, and tells how many there are.
size_t ResampleBand(const PictureJob& job, const Filters& filters, const uint8_t* bytes,
                    const BandRows& band, const Workspace& work) {
  static constexpr std::array kSumColumns = {SumColumns<1>, SumColumns<2>, SumColumns<3>};
  const size_t width = job.box.width;
  size_t components = 0;
  SANDERLING_ROLLED
  for (size_t i = 0; i < job.plane_count; ++i) {
    const PicturePlane& plane = job.planes[i];
    const auto& [columns, rows] = filters[i];
    const uint8_t* left = bytes + plane.offset + columns.firsts[0] * plane.depth;
    const size_t count =
        (columns.firsts[width - 1] + columns.taps - columns.firsts[0]) * plane.depth;
    SANDERLING_ROLLED
    for (size_t lane = 0; lane < kLanes; ++lane) {
      SumRows(left + rows.firsts[band[lane]] * plane.stride, plane.stride, count,
              rows.weights + band[lane] * rows.taps, rows.taps, work.rows + lane * work.pitch);
    }
    TransposeBand(work.rows, work.pitch, count, work.columns);
    const size_t used = std::min(plane.depth, kMaxComponents - components);
    kSumColumns[used - 1](work.columns, plane.depth, columns, width,
                          work.lines + components * width * kLanes);
    components += used;
  }
  return components;
}

// Mixes the lines into one channel of a band, whose rows begin at `rows`.
HWY_NOINLINE void StoreChannel(const PictureChannel& channel, const float* lines, size_t components,
                               size_t width, std::array<float*, kLanes> rows, size_t step) {
  // A component that is missing has no share in the mix.
  const size_t pitch = components == kMaxComponents ? width * kLanes : 0;
  const auto share = [&](size_t i) { return Splat(channel.mix[i] / kUnit / kUnit); };
  const F32x4 first = share(0), second = share(1), third = share(2);
  const F32x4 level = Splat(channel.level), gain = Splat(channel.gain), bias = Splat(channel.bias);
  const F32x4 black = hn::Zero(kF32), white = Splat(255);
  SANDERLING_ROLLED
  for (size_t at = 0, end = width * step; at < end; at += step, lines += kLanes) {
    F32x4 byte = MultiplyAdd(Load4(lines), first, level);
    byte = MultiplyAdd(Load4(lines + pitch), second, byte);
    byte = MultiplyAdd(Load4(lines + 2 * pitch), third, byte);
    const F32x4 elements = MultiplyAdd(ClampKeepingNan(byte, black, white), gain, bias);
    rows[0][at] = hn::ExtractLane(elements, 0);
    rows[1][at] = hn::ExtractLane(elements, 1);
    rows[2][at] = hn::ExtractLane(elements, 2);
    rows[3][at] = hn::ExtractLane(elements, 3);
  }
}

// Where the pixels of each channel lie in the tensor.
struct Steps {
  size_t channel, pixel;
};

HWY_NOINLINE void Pad(const PictureJob& job, Steps steps, size_t begin, size_t end, float* out) {
  SANDERLING_ROLLED
  for (size_t i = 0; i < job.channel_count; ++i, out += steps.channel) {
    const float padding = job.channels[i].padding;
    SANDERLING_ROLLED
    for (size_t pixel = begin; pixel < end; ++pixel) out[pixel * steps.pixel] = padding;
  }
}

}  // namespace

size_t PictureScratchBytes(const PictureJob& job) {
  Carver carver(nullptr);
  CarveFilters(job, carver);
  return carver.end() + ThreadCount() * WorkspaceBytes(job);
}

void ResamplePicture(const PictureJob& job, const uint8_t* bytes, float* out, std::byte* scratch) {
  const auto& box = job.box;
  const size_t workspace_bytes = WorkspaceBytes(job);
  Carver shared(scratch + ThreadCount() * workspace_bytes);
  const Filters filters = CarveFilters(job, shared);
  SANDERLING_ROLLED
  for (size_t i = 0; i < job.plane_count; ++i) {
    FillFilter(job.planes[i].columns, box.width, filters[i].columns);
    FillFilter(job.planes[i].rows, box.height, filters[i].rows);
  }

  const size_t pixels = job.width * job.height;
  const Steps steps = job.is_channels_last ? Steps{1, job.channel_count} : Steps{pixels, 1};
  const auto first_pixel = [&](size_t row) { return (box.top + row) * job.width + box.left; };
  size_t padded = 0;
  SANDERLING_ROLLED
  for (size_t row = 0; row < box.height; ++row) {
    Pad(job, steps, padded, first_pixel(row), out);
    padded = first_pixel(row) + box.width;
  }
  Pad(job, steps, padded, pixels, out);

  const size_t cost = kLanes * (filters[0].rows.taps * job.planes[0].columns.size +
                                job.channel_count * box.width * (filters[0].columns.taps + kLanes));
  ParallelFor(
      (box.height + kLanes - 1) / kLanes, cost, [&](size_t begin, size_t end, size_t thread) {
        Carver own(scratch + thread * workspace_bytes);
        const Workspace work = CarveWorkspace(job, own);
        for (size_t top = begin * kLanes; top < end * kLanes; top += kLanes) {
          BandRows band;
          for (size_t lane = 0; lane < kLanes; ++lane)
            band[lane] = std::min(top + lane, box.height - 1);
          const size_t components = ResampleBand(job, filters, bytes, band, work);
          SANDERLING_ROLLED
          for (size_t i = 0; i < job.channel_count; ++i) {
            std::array<float*, kLanes> rows{};
            for (size_t lane = 0; lane < kLanes; ++lane) {
              rows[lane] = out + i * steps.channel + first_pixel(band[lane]) * steps.pixel;
            }
            StoreChannel(job.channels[i], work.lines, components, box.width, rows, steps.pixel);
          }
        }
      });
}

}  // namespace sanderling
