// Times the float32 kernels on shapes of each kind, and prints how near each comes to the ceiling:
// a loop of multiply-adds that touches no memory. Arguments select the rows whose names contain
// one.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string>
#include <vector>

#include "base/format.h"
#include "base/function_ref.h"
#include "kernels/convolution/conv.h"
#include "kernels/products/gemm.h"
#include "kernels/products/matmul.h"
#include "kernels/simd/simd.h"
#include "kernels/simd/unroll.h"
#include "tensor/buffer.h"

namespace sanderling {
namespace {

// Long enough for a browser's coarse clock, and short enough to fit between interruptions.
constexpr double kSampleSeconds = 0.0005;
// Long enough for the browser's optimising compiler to finish.
constexpr double kCaseSeconds = 0.6;

double Seconds(int repeats, FunctionRef<void()> work) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < repeats; ++i) work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double BestSeconds(FunctionRef<void()> work) {
  int repeats = 1;
  double best = kCaseSeconds;
  for (double spent = 0; spent < kCaseSeconds;) {
    const double seconds = Seconds(repeats, work);
    spent += seconds;
    if (seconds < kSampleSeconds) {
      repeats *= 2;
    } else {
      best = std::min(best, seconds / repeats);
    }
  }
  return best;
}

class Floats {
 public:
  explicit Floats(size_t count) : buffer_(count * sizeof(float)) {
    for (size_t i = 0; i < count; ++i) data()[i] = static_cast<float>(i % 17) / 16 - 0.5F;
  }
  float* data() const { return reinterpret_cast<float*>(buffer_.data()); }

 private:
  Buffer buffer_;
};

constexpr size_t kCeilingSums = 12;
constexpr int kCeilingSteps = 10'000;

void MultiplyAddOnly(float* values) {
  F32x4 sums[kCeilingSums];
  Unroll<kCeilingSums>([&](auto i) { sums[i] = Load4(values + i); });
  F32x4 a = Load4(values + kCeilingSums);
  const F32x4 b = Load4(values + kCeilingSums + kLanes);
#pragma clang loop unroll(disable)
  for (int step = 0; step < kCeilingSteps; ++step) {
    Unroll<kCeilingSums>([&](auto i) {
      sums[i] = MultiplyAdd(sums[i], b, a);
      SANDERLING_PIN(sums[i]);
    });
  }
  Unroll<kCeilingSums>([&](auto i) { a += sums[i]; });
  Store4(a, values + kCeilingSums + 2 * kLanes);
}

struct ConvMethod {
  const char* name;
  const FilterLayout& layout;
  const ConvAlgorithm* on_panels = nullptr;
};

constexpr ConvMethod kDirect{"direct", kPanelFilters, &kDirectConv};
constexpr ConvMethod kPlanar{"planar", kPanelFilters, &kPlanarConv};
constexpr ConvMethod kWinograd{"winograd", kPanelFilters, &kWinogradConv};
constexpr ConvMethod kLineWinograd{"1-D winograd", kPanelFilters, &kLineWinogradConv};
constexpr ConvMethod kDepthwise{"depthwise", kDepthwiseFilters};
constexpr ConvMethod kTransposed{"transposed", kTransposedFilters};
constexpr ConvMethod kSubpixel{"subpixel", kSubpixelFilters};

class Table {
 public:
  explicit Table(std::span<char*> filters) : filters_(filters) {
    const Floats values(kCeilingSums + 3 * kLanes);
    // Inlined into main, which runs once, it would never be optimised by the browser.
    void (*volatile loop)(float*) = MultiplyAddOnly;
    ceiling_ = kCeilingSums * kLanes * kCeilingSteps / BestSeconds([&] { loop(values.data()); });
    std::printf("%s SIMD, ceiling %.1f GFLOP/s\n", kRelaxedSimd ? "relaxed" : "plain",
                2e-9 * ceiling_);
  }

  // With B packed beforehand, as weights are.
  void Packed(size_t rows, size_t depth, size_t columns) const {
    const Floats a(rows * depth);
    const Floats b(PackedSize(depth, columns));
    const Floats c(rows * columns);
    const Gemm gemm{rows,     depth,  columns, a.data(), depth, Panels::Packed(b.data(), depth),
                    c.data(), columns};
    Row(Format("packed {}x{}x{}", rows, depth, columns), rows * depth * columns,
        [&] { Multiply(gemm); });
  }

  // Likewise, with so many matrices in turn that each comes from main memory, as in a large model.
  void Streamed(size_t rows, size_t depth, size_t columns) const {
    constexpr size_t kTotalFloats = size_t{32} << 20;
    const size_t size = PackedSize(depth, columns);
    const Floats a(rows * depth);
    const Floats b(kTotalFloats);
    const Floats c(rows * columns);
    size_t turn = 0;
    Row(Format("streamed {}x{}x{}", rows, depth, columns), rows * depth * columns, [&] {
      const float* matrix = b.data() + turn++ % (kTotalFloats / size) * size;
      Multiply({rows, depth, columns, a.data(), depth, Panels::Packed(matrix, depth), c.data(),
                columns});
    });
  }

  void Dynamic(const MatMulShape& shape) const {
    const auto [rows, depth, columns, transposed] = shape;
    const Floats a(rows * depth);
    const Floats b(depth * columns);
    const Floats c(rows * columns);
    const Floats scratch(MatMulScratchBytes(shape, 1) / sizeof(float));
    const MatrixPair pair{};
    Row(Format("dynamic {}x{}x{}{}", rows, depth, columns, transposed ? " transposed" : ""),
        rows * depth * columns, [&] {
          MatMulFloat32(shape, {&pair, 1}, a.data(), b.data(), nullptr, {.columns = columns},
                        c.data(), scratch.data());
        });
  }

  // On a square image, padded so that its size changes by the stride alone.
  void Convolution(const ConvMethod& method, int size, size_t inputs, size_t outputs, int kernel,
                   int stride) const {
    const auto& [name, layout, on_panels] = method;
    const ConvAlgorithm& algorithm = on_panels != nullptr ? *on_panels : *layout.algorithm;
    const bool transposed = &layout == &kTransposedFilters || &layout == &kSubpixelFilters;
    const size_t groups = &layout == &kDepthwiseFilters ? inputs : 1;
    const WindowAxis axis{.input = size,
                          .output = transposed ? size * stride : size / stride,
                          .kernel = kernel,
                          .stride = stride,
                          .pad_begin = (kernel - 1) / 2};
    const ConvShape shape{1, groups, inputs / groups, outputs / groups, {2, {axis, axis}}};
    const Floats input(shape.input_pixels() * inputs);
    const Floats weights(layout.bytes(shape) / sizeof(float));
    const Floats bias(outputs);
    const Floats output(shape.output_pixels() * outputs);
    const Floats scratch(algorithm.scratch_bytes(shape) / sizeof(float));
    const size_t pixels = transposed ? shape.input_pixels() : shape.output_pixels();
    Row(Format("{} {}x{}/{} on {}x{}, {} to {}", name, kernel, kernel, stride, size, size, inputs,
               outputs),
        pixels * shape.taps() * shape.group_inputs * outputs, [&] {
          algorithm.run(
              shape,
              {input.data(), weights.data(), bias.data(), output.data(), scratch.data(), {}});
        });
  }

 private:
  // Winograd's rows count the multiply-adds that they replace, and so may pass the ceiling.
  void Row(const std::string& name, size_t multiply_adds, FunctionRef<void()> work) const {
    const auto selects = [&](const char* filter) { return name.find(filter) != std::string::npos; };
    if (!filters_.empty() && std::ranges::none_of(filters_, selects)) return;
    const double seconds = BestSeconds(work);
    const double rate = static_cast<double>(multiply_adds) / seconds;
    std::printf("%-44s %9.1f us %6.1f GFLOP/s %4.0f%%\n", name.c_str(), 1e6 * seconds, 2e-9 * rate,
                100 * rate / ceiling_);
  }

  std::span<char*> filters_;
  double ceiling_;  // In multiply-adds a second.
};

void TimeProducts(const Table& table) {
  table.Packed(128, 384, 1536);
  table.Packed(128, 1536, 384);
  table.Packed(16, 384, 1536);
  table.Packed(49, 2048, 512);
  table.Packed(3136, 64, 256);
  table.Packed(12544, 16, 96);
  table.Packed(12544, 32, 16);
  table.Packed(6400, 64, 4);
  table.Packed(1, 256, 512);
  table.Packed(1, 2048, 1000);
  for (const size_t rows : {1, 4, 16, 49, 128}) table.Streamed(rows, 384, 1536);
  table.Streamed(16, 1536, 384);
  table.Dynamic({197, 64, 197, true});
  table.Dynamic({197, 197, 64, false});
  table.Dynamic({512, 512, 512, false});
  table.Dynamic({1, 64, 1500, true});
  table.Dynamic({1, 1500, 64, false});
}

void TimeConvolutions(const Table& table) {
  table.Convolution(kDirect, 224, 3, 64, 7, 2);
  table.Convolution(kDirect, 224, 3, 16, 3, 2);
  table.Convolution(kDirect, 56, 64, 128, 3, 2);
  table.Convolution(kDirect, 112, 32, 1, 3, 1);
  table.Convolution(kPlanar, 112, 32, 1, 3, 1);
  for (const ConvMethod* algorithm : {&kDirect, &kWinograd, &kLineWinograd}) {
    table.Convolution(*algorithm, 96, 16, 16, 3, 1);
    table.Convolution(*algorithm, 56, 64, 64, 3, 1);
    table.Convolution(*algorithm, 28, 128, 128, 3, 1);
    table.Convolution(*algorithm, 14, 256, 256, 3, 1);
    table.Convolution(*algorithm, 7, 512, 512, 3, 1);
    table.Convolution(*algorithm, 56, 256, 256, 3, 1);
    table.Convolution(*algorithm, 28, 64, 64, 5, 1);
  }
  table.Convolution(kDepthwise, 160, 16, 16, 3, 1);
  table.Convolution(kDepthwise, 56, 144, 144, 3, 1);
  table.Convolution(kDepthwise, 112, 96, 96, 3, 2);
  table.Convolution(kDepthwise, 14, 512, 512, 3, 1);
  table.Convolution(kDepthwise, 28, 240, 240, 5, 1);
  table.Convolution(kDepthwise, 56, 144, 144, 5, 2);
  table.Convolution(kDepthwise, 7, 1152, 1152, 5, 1);
  table.Convolution(kDepthwise, 56, 96, 96, 7, 1);
  table.Convolution(kDepthwise, 28, 96, 96, 9, 1);
  table.Convolution(kTransposed, 80, 24, 24, 2, 2);
  table.Convolution(kTransposed, 32, 128, 64, 4, 2);
  table.Convolution(kSubpixel, 32, 128, 64, 4, 2);
}

}  // namespace
}  // namespace sanderling

int main(int argc, char** argv) {
  const sanderling::Table table(std::span(argv, argc).subspan(1));
  sanderling::TimeProducts(table);
  sanderling::TimeConvolutions(table);
}
