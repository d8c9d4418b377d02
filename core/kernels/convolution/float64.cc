#include <optional>

#include "kernels/convolution/conv.h"

namespace sanderling {
namespace {

// The input pixel that `tap` joins to output `pixel`, if there is one. Both count over the batch.
std::optional<size_t> SourcePixel(const WindowGeometry& window, bool transposed, size_t pixel,
                                  size_t tap) {
  size_t source = 0;
  size_t step = 1;
  for (size_t i = window.rank; i-- > 0;) {
    const WindowAxis& axis = window.axes[i];
    const auto output = static_cast<int64_t>(pixel % axis.output);
    const int64_t shift = static_cast<int64_t>(tap % axis.kernel) * axis.dilation - axis.pad_begin;
    if (transposed && (output - shift) % axis.stride != 0) return std::nullopt;
    const int64_t input =
        transposed ? (output - shift) / axis.stride : output * axis.stride + shift;
    if (input < 0 || input >= axis.input) return std::nullopt;
    source += input * step;
    step *= axis.input;
    pixel /= axis.output;
    tap /= axis.kernel;
  }
  return source + pixel * step;
}

}  // namespace

[[clang::minsize]] void ConvolveFloat64(const ConvShape& shape, bool transposed,
                                        const double* input, const double* weights,
                                        const double* bias, double* output) {
  const size_t taps = shape.taps();
  const size_t inputs = shape.group_inputs;
  const size_t outputs = shape.group_outputs;
  const size_t channels = shape.output_channels();
  const size_t input_step = transposed ? outputs * taps : taps;
  const size_t output_step = transposed ? taps : inputs * taps;
  const size_t pixels = shape.batch * shape.output_pixels();
  for (size_t pixel = 0; pixel < pixels; ++pixel, output += channels) {
    for (size_t n = 0; n < channels; ++n) output[n] = bias != nullptr ? bias[n] : 0;
    for (size_t tap = 0; tap < taps; ++tap) {
      const std::optional<size_t> source = SourcePixel(shape.window, transposed, pixel, tap);
      for (size_t n = 0; source && n < channels; ++n) {
        const size_t group = n / outputs;
        const double* x = input + (*source * shape.groups + group) * inputs;
        const double* w =
            weights + group * inputs * outputs * taps + n % outputs * output_step + tap;
        for (size_t k = 0; k < inputs; ++k) output[n] += x[k] * w[k * input_step];
      }
    }
  }
}

}  // namespace sanderling
