#include "kernels/integer/quantize.h"

#include <algorithm>
#include <cmath>

#include "base/checked.h"
#include "base/function_ref.h"
#include "base/thread_pool.h"
#include "kernels/integer/byte_vectors.h"

namespace sanderling {
namespace {

using enum ElementType;

// The longest Run: short enough to share out among threads, and to convert in arrays on the stack.
constexpr size_t kMaxRun = 1024;

// Consecutive elements that all use the scale and zero point at index `parameter` if `shares`, and
// otherwise consecutive ones from that index on.
struct Run {
  size_t first;
  size_t count;
  size_t parameter;
  bool shares;
};

void ForEachRun(const QuantizedLayout& layout, FunctionRef<void(const Run&)> visit) {
  // If `inner` is 1, the quantisation axis is the contiguous one.
  const bool along_axis = layout.inner == 1;
  const bool blocked = layout.block != 0;
  const size_t rows = along_axis ? layout.outer : layout.outer * layout.axis;
  const size_t length = along_axis ? layout.axis : layout.inner;
  const size_t blocks = blocked ? CeilDivide(layout.axis, layout.block) : 0;
  const size_t pieces = CeilDivide(length, kMaxRun);
  const auto visit_piece = [&](size_t row, size_t begin, size_t end) {
    Run run{row * length + begin, end - begin, begin, along_axis == blocked};
    if (!along_axis) {
      const size_t index = row % layout.axis;
      run.parameter =
          blocked ? (row / layout.axis * blocks + index / layout.block) * length + begin : index;
    }
    if (!along_axis || !blocked) return visit(run);
    for (; begin < end; begin += run.count, run.first += run.count) {
      run.count = std::min(end - begin, layout.block - begin % layout.block);
      run.parameter = row * blocks + begin / layout.block;
      visit(run);
    }
  };
  ParallelFor(rows * pieces, 4 * std::min(length, kMaxRun), [&](size_t item, size_t end, size_t) {
    for (; item < end; ++item) {
      const size_t begin = item % pieces * kMaxRun;
      visit_piece(item / pieces, begin, std::min(begin + kMaxRun, length));
    }
  });
}

int ByteZero(const QuantizedLayout& layout, bool is_signed, size_t index) {
  if (layout.zeros == nullptr) return 0;
  return is_signed ? static_cast<const int8_t*>(layout.zeros)[index]
                   : static_cast<const uint8_t*>(layout.zeros)[index];
}

// The scale and the zero point of each element of a run, expanded to arrays of floats.
struct RunParameters {
  RunParameters(const QuantizedLayout& layout, const Run& run)
      : scales(layout.scales + run.parameter) {
    zeros[0] = 0;
    if (layout.zeros != nullptr) {
      ConvertElements(
          layout.type,
          static_cast<const std::byte*>(layout.zeros) + run.parameter * ByteWidth(layout.type),
          kFloat32, zeros, run.shares ? 1 : run.count);
    }
    if (layout.zeros == nullptr || run.shares) std::fill_n(zeros + 1, run.count - 1, zeros[0]);
    if (run.shares) {
      std::fill_n(repeated, run.count, *scales);
      scales = repeated;
    }
  }

  const float* scales;
  float repeated[kMaxRun];
  float zeros[kMaxRun + kByteLanes];
};

void DequantizeBytes(const ByteReader read, const uint8_t* x, size_t count, float* y) {
  for (; count >= kByteLanes; count -= kByteLanes, x += kByteLanes, y += kByteLanes) {
    Store16(read(LoadBytes(x)), y);
  }
  if (count == 0) return;
  float last[kByteLanes];
  Store16(read(LoadBytes(x)), last);
  std::copy_n(last, count, y);
}

void QuantizeToBytes(const ByteWriter write, float scale, const float* x, size_t count,
                     uint8_t* y) {
  const F32x4 divisor = Splat(scale);
  for (size_t i = 0; i < count; i += kByteLanes) {
    StoreBytes(write(Load16(x + i) / divisor), y + i, count - i);
  }
}

// Turns values of `x / scale` into quantised values of `type`, still held as floats.
void AddZeroPoints(ElementType type, const float* zeros, size_t count, float* values) {
  if (!IsInteger(type)) {
    // Adding 0 would lose the sign of a zero.
    for (size_t i = 0; i < count; ++i) values[i] = zeros[i] == 0 ? values[i] : values[i] + zeros[i];
    return;
  }
  const auto span = static_cast<float>(uint64_t{1} << BitWidth(type));
  const float lowest = IsSignedInteger(type) ? -span / 2 : 0;
  const float highest = lowest + span - 1;
  for (size_t i = 0; i < count; ++i) {
    values[i] = std::min(highest, std::max(lowest, std::nearbyint(values[i]) + zeros[i]));
  }
}

}  // namespace

void Dequantize(const QuantizedLayout& layout, const void* x, float* y) {
  const size_t width = ByteWidth(layout.type);
  const bool is_byte = width == 1 && IsInteger(layout.type);
  const bool is_signed = IsSignedInteger(layout.type);
  ForEachRun(layout, [&](const Run& run) {
    const uint8_t* from = static_cast<const uint8_t*>(x) + run.first * width;
    float* to = y + run.first;
    if (is_byte && run.shares) {
      const int zero = ByteZero(layout, is_signed, run.parameter);
      return DequantizeBytes({is_signed, zero, layout.scales[run.parameter]}, from, run.count, to);
    }
    const RunParameters parameters(layout, run);
    ConvertElements(layout.type, from, kFloat32, to, run.count);
    for (size_t i = 0; i < run.count; ++i) {
      to[i] = (to[i] - parameters.zeros[i]) * parameters.scales[i];
    }
  });
}

void Quantize(const QuantizedLayout& layout, ElementType precision, Narrowing narrowing,
              const float* x, void* y) {
  const size_t width = ByteWidth(layout.type);
  const bool is_signed = layout.type == kInt8;
  const bool is_byte = (is_signed || layout.type == kUint8) && precision == kFloat32;
  ForEachRun(layout, [&](const Run& run) {
    const float* from = x + run.first;
    uint8_t* to = static_cast<uint8_t*>(y) + run.first * width;
    if (is_byte && run.shares) {
      const int zero = ByteZero(layout, is_signed, run.parameter);
      return QuantizeToBytes({is_signed, zero}, layout.scales[run.parameter], from, run.count, to);
    }
    const RunParameters parameters(layout, run);
    float values[kMaxRun + kByteLanes];
    for (size_t i = 0; i < run.count; ++i) values[i] = from[i] / parameters.scales[i];
    if (precision != kFloat32) {
      uint16_t halves[kMaxRun + kByteLanes];
      ConvertElements(kFloat32, values, precision, halves, run.count);
      ConvertElements(precision, halves, kFloat32, values, run.count);
    }
    AddZeroPoints(layout.type, parameters.zeros, run.count, values);
    ConvertElements(kFloat32, values, layout.type, to, run.count, narrowing);
  });
}

void SpanWithBytes(const float* x, size_t count, float* scale, uint8_t* zero) {
  F32x4 lows[kLanes];
  F32x4 highs[kLanes];
  for (size_t part = 0; part < kLanes; ++part) lows[part] = highs[part] = Splat(0);
  for (; count >= kByteLanes; count -= kByteLanes, x += kByteLanes) {
    for (size_t part = 0; part < kLanes; ++part) {
      const F32x4 values = Load4(x + part * kLanes);
      lows[part] = PseudoMin(lows[part], values);
      highs[part] = PseudoMax(highs[part], values);
    }
  }
  float rest[3 * kByteLanes];
  for (size_t part = 0; part < kLanes; ++part) {
    Store4(lows[part], rest + part * kLanes);
    Store4(highs[part], rest + kByteLanes + part * kLanes);
  }
  std::copy_n(x, count, rest + 2 * kByteLanes);
  float low = 0;
  float high = 0;
  for (size_t i = 0; i < 2 * kByteLanes + count; ++i) {
    low = std::min(low, rest[i]);
    high = std::max(high, rest[i]);
  }
  *scale = high == low ? 1 : (high - low) / UINT8_MAX;
  *zero = static_cast<uint8_t>(std::nearbyint(std::min(255.f, std::max(0.f, -low / *scale))));
}

}  // namespace sanderling
