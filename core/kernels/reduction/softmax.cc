#include "kernels/reduction/softmax.h"

#include <cmath>
#include <limits>

#include "base/thread_pool.h"
#include "kernels/reduction/folds.h"
#include "kernels/reduction/short_rows.h"
#include "kernels/simd/vector_bundle.h"
#include "kernels/simd/vector_math.h"

namespace sanderling {
namespace {

// An exponential and three passes, in the units of ParallelFor.
constexpr size_t kElementCost = 24;

// Lines that advance together when they are not adjacent elements: four cache lines of each row.
constexpr size_t kColumns = 64;
static_assert(kColumns >= kTurnedStride);

// A NaN need not reach the maximum, since it reaches the sum.
struct MaximizingNumbers : Maximizing {
  static F32x4 Merge(F32x4 a, F32x4 b) { return PseudoMax(a, b); }
};

// `max + log(sum)`, except that an infinite maximum has made the sum NaN and is the answer itself.
F32x4 LogSumExp(F32x4 max, F32x4 log_sum) {
  return hn::IfThenElse(hn::IsInf(max), max, hn::Add(max, log_sum));
}

// Each maximum adds exactly 1 to a sum of exponentials. These `ones` are summed apart from the
// `rest`, which would round away beside them, although it is all that the logarithm then holds.
HWY_NOINLINE F32x4 LogOfSum(F32x4 ones, F32x4 rest) { return LogOfOnePlus(ones - Splat(1) + rest); }

template <class V>
HWY_INLINE V OnesOf(const V& exponentials) {
  return EachPart([](F32x4 x) { return hn::Floor(x); }, exponentials);
}

F32x4 LogOfExponentials(const float* in, size_t count, float shift) {
  // In pieces, so that ExpRow has somewhere to write.
  constexpr size_t kPiece = 256;
  float exponentials[kPiece + kLanes];
  F32x4 ones = Splat(0);
  F32x4 rest = Splat(0);
  for (size_t first = 0; first < count; first += kPiece) {
    const size_t size = std::min(kPiece, count - first);
    ExpRow(in + first, exponentials, size, shift);
    Store4(Splat(0), exponentials + size);
    F32x4 part = Splat(0);
    SANDERLING_ROLLED
    for (size_t i = 0; i < size; i += kLanes) {
      const F32x4 terms = Load4(exponentials + i);
      ones += OnesOf(terms);
      part += terms - OnesOf(terms);
    }
    rest += part;
  }
  return LogOfSum(Splat(FoldLanes<Adding, float>(ones)), Splat(FoldLanes<Adding, float>(rest)));
}

void LogarithmicRow(ExpNormalization kind, const float* in, float* out, size_t count) {
  const float max = RowMax(in, count);
  const F32x4 log_sum = LogOfExponentials(in, count, max);
  if (kind == ExpNormalization::kLogSumExp) {
    *out = hn::GetLane(LogSumExp(Splat(max), log_sum));
  } else {
    FillRow(out, count,
            [=](size_t i) { return hn::Sub(hn::Sub(Load4(in + i), Splat(max)), log_sum); });
  }
}

HWY_NOINLINE void NormalizeColumns(ExpNormalization kind, const float* in, float* out, size_t rows,
                                   size_t stride, size_t columns) {
  float maxima[kColumns] = {};
  float sums[kColumns] = {};
  float ones[kColumns] = {};
  FoldColumns<MaximizingNumbers>(in, rows, stride, columns, maxima);
  const auto shifted = [&](size_t row, size_t i) {
    return hn::Sub(Load4(in + row * stride + i), Load4(maxima + i));
  };
  const bool is_softmax = kind == ExpNormalization::kSoftmax;
  for (size_t row = 0; row < rows; ++row) {
    size_t i = 0;
    SANDERLING_ROLLED
    for (; i + kStrip<float> <= columns; i += kStrip<float>) {
      const size_t at = row * stride + i;
      F32x16 terms = ExpOfNonPositive(Load16(in + at) - Load16(maxima + i));
      if (is_softmax) {
        Store16(terms, out + at);
      } else {
        const F32x16 whole = OnesOf(terms);
        Store16(Load16(ones + i) + whole, ones + i);
        terms = terms - whole;
      }
      Store16(Load16(sums + i) + terms, sums + i);
    }
    SANDERLING_ROLLED
    for (; i < columns; i += kLanes) {
      F32x4 terms = ExpOfNonPositive(shifted(row, i));
      if (is_softmax) {
        StoreFirst(terms, out + row * stride + i, columns - i);
      } else {
        Store4(Load4(ones + i) + OnesOf(terms), ones + i);
        terms -= OnesOf(terms);
      }
      Store4(Load4(sums + i) + terms, sums + i);
    }
  }
  SANDERLING_ROLLED
  for (size_t i = 0; i < columns; i += kLanes) {
    const F32x4 sum = Load4(sums + i);
    const F32x4 norm = is_softmax ? hn::Div(Splat(1), sum) : LogOfSum(Load4(ones + i), sum);
    Store4(norm, sums + i);
    if (kind == ExpNormalization::kLogSumExp) {
      StoreFirst(LogSumExp(Load4(maxima + i), norm), out + i, columns - i);
    }
  }
  if (kind == ExpNormalization::kLogSumExp) return;
  for (size_t row = 0; row < rows; ++row) {
    float* to = out + row * stride;
    SANDERLING_ROLLED
    for (size_t i = 0; i < columns; i += kLanes) {
      const F32x4 norm = Load4(sums + i);
      StoreFirst(is_softmax ? hn::Mul(Load4(to + i), norm) : hn::Sub(shifted(row, i), norm), to + i,
                 columns - i);
    }
  }
}

void NormalizeLine(ExpNormalization kind, const double* in, double* out, size_t count,
                   size_t stride) {
  const size_t end = count * stride;
  double max = -std::numeric_limits<double>::infinity();
  SANDERLING_ROLLED
  for (size_t i = 0; i < end; i += stride) max = std::max(max, in[i]);
  double ones = 0;
  double rest = 0;
  SANDERLING_ROLLED
  for (size_t i = 0; i < end; i += stride) {
    const double term = std::exp(in[i] - max);
    (term == 1 ? ones : rest) += term;
  }
  const double sum = ones + rest;
  const double log_sum = std::log1p(ones - 1 + rest);
  if (kind == ExpNormalization::kLogSumExp) {
    *out = std::isinf(max) ? max : max + log_sum;
    return;
  }
  SANDERLING_ROLLED
  for (size_t i = 0; i < end; i += stride) {
    out[i] =
        kind == ExpNormalization::kSoftmax ? std::exp(in[i] - max) / sum : in[i] - max - log_sum;
  }
}

}  // namespace

HWY_NOINLINE float RowMax(const float* in, size_t count) {
  return FoldRow<MaximizingNumbers>(in, count);
}

HWY_NOINLINE float ExpRow(const float* in, float* out, size_t count, float shift) {
  const F32x4 by = Splat(shift);
  F32x4 sum = hn::Zero(kF32);
  size_t i = 0;
  SANDERLING_ROLLED
  for (; i + kStrip<float> <= count; i += kStrip<float>) {
    const F32x16 exponentials = ExpOfNonPositive(Load16(in + i) - by);
    Store16(exponentials, out + i);
    const F32x4* parts = exponentials.parts;
    sum += (parts[0] + parts[1]) + (parts[2] + parts[3]);
  }
  SANDERLING_ROLLED
  for (; i < count; i += kLanes) {
    const F32x4 exponential = ExpOfNonPositive(hn::Sub(Load4(in + i), by));
    StoreFirst(exponential, out + i, count - i);
    sum = hn::Add(sum, FirstOr(count - i, exponential, hn::Zero(kF32)));
  }
  return FoldLanes<Adding, float>(sum);
}

HWY_NOINLINE void SoftmaxRow(const float* in, float* out, size_t count) {
  const F32x4 factor = Splat(1 / ExpRow(in, out, count, RowMax(in, count)));
  FillRow(out, count, [=](size_t i) { return hn::Mul(Load4(out + i), factor); });
}

void NormalizeExponentials(ExpNormalization kind, const AxisView& view, const float* in,
                           float* out) {
  const size_t extent = view.extent;
  const size_t inner = view.inner;
  const size_t out_extent = kind == ExpNormalization::kLogSumExp ? 1 : extent;
  if (HasShortRows(view) && kind != ExpNormalization::kLogSumExp) {
    return ForTurnedRows(view, in, out, [=](float* tile, size_t, size_t count) {
      NormalizeColumns(kind, tile, tile, extent, kTurnedStride, count);
    });
  }
  if (inner == 1 || extent == 0) {
    ParallelFor(view.lines(), extent * kElementCost, [=](size_t begin, size_t end, size_t) {
      for (size_t row = begin; row < end; ++row) {
        if (kind == ExpNormalization::kSoftmax) {
          SoftmaxRow(in + row * extent, out + row * extent, extent);
        } else {
          LogarithmicRow(kind, in + row * extent, out + row * out_extent, extent);
        }
      }
    });
    return;
  }
  ForColumns(view, kColumns, kElementCost, [=](size_t outer, size_t column, size_t columns) {
    NormalizeColumns(kind, in + outer * extent * inner + column,
                     out + outer * out_extent * inner + column, extent, inner, columns);
  });
}

void NormalizeExponentials(ExpNormalization kind, const AxisView& view, const double* in,
                           double* out) {
  ParallelFor(view.lines(), view.extent * kElementCost * 8, [&](size_t begin, size_t end, size_t) {
    for (size_t line = begin; line < end; ++line) {
      const size_t start = view.Start(line);
      NormalizeLine(kind, in + start, out + (kind == ExpNormalization::kLogSumExp ? line : start),
                    view.extent, view.inner);
    }
  });
}

}  // namespace sanderling
