// The kernel that turns a picture's bytes into a feed.
#include "kernels/vision/picture.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <random>
#include <vector>

#include "tensor/tensor.h"

namespace sanderling {
namespace {

struct Size {
  size_t width, height;
};

// A sample's depth, and the pixels along each side that share it.
struct Sampling {
  size_t depth, shared;
};

double Height(const PlaneAxis& axis, size_t outputs, size_t output, size_t sample) {
  const double step = axis.length / static_cast<double>(outputs);
  const double centre = axis.start + (static_cast<double>(output) + 0.5) * step;
  return std::max(std::max(step, 1.0) - std::abs(static_cast<double>(sample) + 0.5 - centre), 0.0);
}

double Element(const PictureJob& job, const uint8_t* bytes, const PictureChannel& channel, size_t x,
               size_t y) {
  if (x >= job.box.width || y >= job.box.height) return channel.padding;
  double mixed = channel.level;
  size_t component = 0;
  for (const PicturePlane& plane : std::span(job.planes).first(job.plane_count)) {
    for (size_t byte = 0; byte < plane.depth && component < kMaxComponents; ++byte) {
      double sum = 0;
      double total = 0;
      for (size_t row = 0; row < plane.rows.size; ++row) {
        const double share = Height(plane.rows, job.box.height, y, row);
        for (size_t column = 0; share > 0 && column < plane.columns.size; ++column) {
          const double weight = share * Height(plane.columns, job.box.width, x, column);
          sum += weight * bytes[plane.offset + row * plane.stride + column * plane.depth + byte];
          total += weight;
        }
      }
      mixed += channel.mix[component++] * sum / total;
    }
  }
  return std::clamp(mixed, 0.0, 255.0) * channel.gain + channel.bias;
}

// Gives the job planes whose rows have gaps, of which `cut` of each side is not shown.
Tensor AddPlanes(PictureJob& job, const std::vector<Sampling>& format, Size size, double cut) {
  size_t end = 0;
  for (const auto [depth, shared] : format) {
    const auto axis = [&](size_t pixels) {
      const double length = static_cast<double>(pixels) / static_cast<double>(shared);
      return PlaneAxis{(pixels + shared - 1) / shared, length * cut / 2, length * (1 - cut)};
    };
    const PlaneAxis columns = axis(size.width);
    const PlaneAxis rows = axis(size.height);
    const size_t stride = columns.size * depth + 3;
    job.planes[job.plane_count++] = {end, stride, depth, columns, rows};
    end += stride * rows.size;
  }
  Tensor bytes(ElementType::kUint8, {static_cast<int64_t>(end)});
  std::ranges::generate(bytes.span<uint8_t>(), std::mt19937(end));
  return bytes;
}

TEST_CASE("A picture is resampled as a plain loop does it", "[vision]") {
  using Format = std::vector<Sampling>;
  const Format format = GENERATE(Format{{4, 1}}, Format{{3, 1}}, Format{{1, 1}},
                                 Format{{1, 1}, {2, 2}}, Format{{1, 1}, {1, 2}, {1, 2}});
  const Size from = GENERATE(Size{1, 1}, Size{13, 7}, Size{50, 33});
  const Size to = GENERATE(Size{1, 1}, Size{13, 7}, Size{5, 18});
  const bool is_cropped = GENERATE(false, true);
  const bool is_gray = format.size() == 1 && format[0].depth == 1;
  CAPTURE(format.size(), format[0].depth, from.width, to.width, is_cropped);

  PictureJob job{};
  const Tensor bytes = AddPlanes(job, format, from, is_cropped ? 0.3 : 0);
  const float other = is_gray ? 0 : 1;
  job.channels = {{{{1, 0, 0}, 0, 1, 0, 7},
                   {{1.2f, -0.4f * other, 0.8f * other}, -60, 0.5f, -3, 8},
                   {{0, other, 0}, 0, -1, 1, 9}}};
  job.channel_count = 3;
  job.is_channels_last = is_cropped;
  job.width = to.width + 3;
  job.height = to.height + 2;
  job.box = {2, 1, to.width, to.height};

  const size_t pixels = job.width * job.height;
  std::vector<float> out(3 * pixels, NAN);
  std::vector<std::byte> scratch(PictureScratchBytes(job));
  ResamplePicture(job, bytes.data<uint8_t>(), out.data(), scratch.data());
  size_t wrong = 0;
  for (size_t i = 0; i < out.size(); ++i) {
    const size_t pixel = job.is_channels_last ? i / 3 : i % pixels;
    const size_t channel = job.is_channels_last ? i % 3 : i / pixels;
    const double expected = Element(job, bytes.data<uint8_t>(), job.channels[channel],
                                    pixel % job.width - 2, pixel / job.width - 1);
    // The weights have 14 bits.
    wrong += std::abs(out[i] - expected) < 0.05 ? 0 : 1;
  }
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace sanderling
