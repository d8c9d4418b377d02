// Transposed convolution, one output line at a time. Each tap that lands on the line adds a product
// of an input line to pixels that are a stride apart, so no work is spent on the zeros between
// them.
#include <algorithm>
#include <cstring>

#include "kernels/convolution/conv.h"
#include "kernels/products/gemm.h"
#include "kernels/products/work_blocks.h"
#include "kernels/simd/simd.h"

namespace sanderling {
namespace {

bool IsDepthwise(const ConvShape& shape) {
  return shape.groups > 1 && shape.group_inputs == 1 && shape.group_outputs == 1;
}

// Up to a stride of neighbouring taps land on neighbouring pixels, and make one wider product.
size_t TapsPerProduct(const ConvShape& shape) {
  const WindowAxis& axis = shape.window.last();
  return shape.groups == 1 && axis.dilation == 1 ? std::min(axis.stride, axis.kernel) : 1;
}

// The floats of the packed weights of one product, for all groups.
size_t ProductFloats(const ConvShape& shape) {
  if (IsDepthwise(shape)) return shape.groups;
  return CheckedBytes({shape.groups, shape.group_inputs,
                       PackedSize(1, TapsPerProduct(shape) * shape.group_outputs)});
}

size_t ProductsPerLine(const ConvShape& shape) {
  return CeilDivide<size_t>(shape.window.last().kernel, TapsPerProduct(shape));
}

size_t PackedBytes(const ConvShape& shape) {
  return CheckedBytes({shape.taps() / shape.window.last().kernel, ProductsPerLine(shape),
                       ProductFloats(shape), sizeof(float)});
}

// As [taps of the outer axes, products, groups, packed matrix].
void Pack(const ConvShape& shape, const float* weights, float* packed) {
  std::memset(packed, 0, PackedBytes(shape));
  const size_t width = shape.window.last().kernel;
  const size_t taps = shape.taps();
  const size_t merged = TapsPerProduct(shape);
  const size_t depth = shape.group_inputs;
  const size_t outputs = shape.group_outputs;
  const size_t product_floats = ProductFloats(shape);
  for (size_t tap = 0; tap < taps; ++tap) {
    const size_t product = tap / width * ProductsPerLine(shape) + tap % width / merged;
    const size_t first_column = tap % width % merged * outputs;
    for (size_t input = 0; input < shape.input_channels(); ++input) {
      float* row = packed + product * product_floats +
                   input / depth * (product_floats / shape.groups) + input % depth * kPanelColumns;
      for (size_t output = 0; output < outputs; ++output) {
        const size_t n = first_column + output;
        row[n / kPanelColumns * kPanelColumns * depth + n % kPanelColumns] =
            weights[(input * outputs + output) * taps + tap];
      }
    }
  }
}

// The pixels of a line before its padding is cropped.
size_t UncroppedPixels(const WindowAxis& axis) {
  const size_t reach = static_cast<size_t>(std::max(axis.input - 1, 0)) * axis.stride + axis.span();
  return std::max(reach, static_cast<size_t>(axis.pad_begin) + axis.output);
}

size_t LineCount(const ConvShape& shape) {
  return shape.batch * shape.output_pixels() / shape.window.last().output;
}

size_t AreaFloats(const ConvShape& shape) {
  return WholeLines(
      CheckedBytes({UncroppedPixels(shape.window.last()), shape.output_channels(), sizeof(float)}));
}

size_t ScratchBytes(const ConvShape& shape) {
  return CheckedBytes({BlockAreas(LineCount(shape)), AreaFloats(shape), sizeof(float)});
}

void FillWithBias(const float* bias, size_t channels, size_t floats, float* line) {
  if (bias == nullptr) {
    std::memset(line, 0, floats * sizeof(float));
    return;
  }
  std::memcpy(line, bias, channels * sizeof(float));
  for (size_t filled = channels; filled < floats; filled *= 2) {
    std::memcpy(line + filled, line, std::min(filled, floats - filled) * sizeof(float));
  }
}

void AddScaledChannels(const float* input, const float* weights, size_t pixels, size_t channels,
                       float* sums, size_t sums_stride) {
  for (size_t pixel = 0; pixel < pixels; ++pixel, input += channels, sums += sums_stride) {
    for (size_t i = 0; i < channels; i += kLanes) {
      StoreFirst(MultiplyAdd(Load4(input + i), Load4(weights + i), Load4(sums + i)), sums + i,
                 channels - i);
    }
  }
}

// Adds what one input line gives through one row of the kernel.
void AddLine(const ConvShape& shape, const float* input, const float* weights, float* line) {
  const WindowAxis& axis = shape.window.last();
  const size_t channels = shape.output_channels();
  const size_t merged = TapsPerProduct(shape);
  const size_t product_floats = ProductFloats(shape);
  for (size_t tap = 0; tap < axis.kernel; tap += merged, weights += product_floats) {
    float* sums = line + tap * axis.dilation * channels;
    if (IsDepthwise(shape)) {
      Once([&] {
        AddScaledChannels(input, weights, axis.input, channels, sums, axis.stride * channels);
      });
      continue;
    }
    for (size_t group = 0; group < shape.groups; ++group) {
      MultiplyInParallel({.rows = static_cast<size_t>(axis.input),
                          .depth = shape.group_inputs,
                          .columns = std::min(merged, axis.kernel - tap) * shape.group_outputs,
                          .a = input + group * shape.group_inputs,
                          .a_stride = shape.input_channels(),
                          .b = Panels::Packed(weights + group * (product_floats / shape.groups),
                                              shape.group_inputs),
                          .c = sums + group * shape.group_outputs,
                          .c_stride = axis.stride * channels,
                          .accumulate = true});
    }
  }
}

// Calls `visit(input_line, kernel_row)` for each pair that lands on `line` of the first `axes`
// axes.
void ForEachSource(const WindowGeometry& window, size_t axes, size_t line,
                   FunctionRef<void(size_t, size_t)> visit) {
  if (axes == 0) return visit(line, 0);
  const WindowAxis& axis = window.axes[axes - 1];
  ForEachSource(window, axes - 1, line / axis.output, [&](size_t outer_line, size_t outer_row) {
    int64_t reach = static_cast<int64_t>(line % axis.output) + axis.pad_begin;
    for (int tap = 0; tap < axis.kernel && reach >= 0; ++tap, reach -= axis.dilation) {
      if (reach % axis.stride != 0 || reach / axis.stride >= axis.input) continue;
      visit(outer_line * axis.input + reach / axis.stride, outer_row * axis.kernel + tap);
    }
  });
}

void Run(const ConvShape& shape, const ConvOperands& operands) {
  const WindowAxis& axis = shape.window.last();
  const size_t channels = shape.output_channels();
  const size_t pixels = axis.output;
  const size_t uncropped = UncroppedPixels(axis);
  const size_t row_floats = ProductsPerLine(shape) * ProductFloats(shape);
  const size_t cost = ItemCost({pixels, channels, shape.group_inputs});
  ForEachBlock(LineCount(shape), cost, [&](size_t line, size_t area) {
    float* output = operands.output + line * pixels * channels;
    float* sums = uncropped == pixels ? output : operands.scratch + area * AreaFloats(shape);
    Once([&] { FillWithBias(operands.bias, channels, uncropped * channels, sums); });
    ForEachSource(shape.window, shape.window.rank - 1, line, [&](size_t source, size_t row) {
      AddLine(shape, operands.input + source * axis.input * shape.input_channels(),
              operands.weights + row * row_floats, sums);
    });
    Once([&] {
      if (sums != output) {
        std::memcpy(output, sums + axis.pad_begin * channels, pixels * channels * sizeof(float));
      }
      ApplyEpilogue(operands.epilogue, {output, channels, line * pixels, 0, pixels, channels});
    });
  });
}

constexpr ConvAlgorithm kTransposedConv{ScratchBytes, Run};

}  // namespace

constinit const FilterLayout kTransposedFilters{"transposed", PackedBytes, Pack, &kTransposedConv};

}  // namespace sanderling
