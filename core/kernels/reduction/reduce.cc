#include "kernels/reduction/reduce.h"

#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "base/thread_pool.h"
#include "kernels/reduction/folds.h"
#include "kernels/reduction/short_rows.h"
#include "kernels/simd/vector_math.h"

namespace sanderling {
namespace {

// In the units of ParallelFor: reading an element, and one turn of a scalar loop.
constexpr size_t kReadCost = 2;
constexpr size_t kScalarCost = 16;

// A kilobyte of each row, so that a thread reads runs that the prefetcher can follow.
constexpr size_t kColumnsPerItem = 256;

struct Magnitude {
  F32x4 operator()(F32x4 x, size_t /*column*/ = 0) const { return hn::Abs(x); }
};

struct Square {
  F32x4 operator()(F32x4 x, size_t /*column*/ = 0) const { return hn::Mul(x, x); }
};

template <class Folding, class Map, class T>
HWY_NOINLINE void FoldSomeColumns(const T* in, size_t rows, size_t stride, size_t columns, T* out) {
  FoldColumns<Folding>(in, rows, stride, columns, out, Map());
}

template <class Folding, class Map = Unchanged, class T = float>
void FoldFloats(const AxisView& view, const void* input, void* output) {
  const auto* in = static_cast<const T*>(input);
  auto* out = static_cast<T*>(output);
  const size_t extent = view.extent;
  const size_t inner = view.inner;
  if constexpr (std::is_same_v<T, float>) {
    if (HasShortRows(view)) {
      return ForTurnedRows(view, in, nullptr, [=](float* tile, size_t first, size_t count) {
        FoldSomeColumns<Folding, Map>(tile, extent, kTurnedStride, count, out + first);
      });
    }
  }
  if (inner == 1 || extent == 0) {
    ParallelFor(view.lines(), extent * kReadCost, [=](size_t begin, size_t end, size_t) {
      for (size_t row = begin; row < end; ++row) {
        out[row] = FoldRow<Folding>(in + row * extent, extent, Map());
      }
    });
    return;
  }
  ForColumns(view, kColumnsPerItem, kReadCost, [=](size_t outer, size_t column, size_t columns) {
    FoldSomeColumns<Folding, Map>(in + outer * extent * inner + column, extent, inner, columns,
                                  out + outer * inner + column);
  });
}

template <Fold kFold, class T>
constexpr T Identity() {
  using Limits = std::numeric_limits<T>;
  if (kFold == Fold::kMax) return Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
  if (kFold == Fold::kMin) return Limits::has_infinity ? Limits::infinity() : Limits::max();
  return kFold == Fold::kProduct ? 1 : 0;
}

// Sums and products of integers come with an unsigned `T`, which wraps.
template <Fold kFold, class T, bool kSigned>
T Step(T total, T x) {
  if constexpr (kFold == Fold::kMax) {
    return x > total || std::isnan(x) ? x : total;
  } else if constexpr (kFold == Fold::kMin) {
    return x < total || std::isnan(x) ? x : total;
  } else if constexpr (kFold == Fold::kProduct) {
    return total * x;
  } else if constexpr (kFold == Fold::kSumOfSquares) {
    return total + x * x;
  } else if constexpr (kFold == Fold::kSum || !kSigned) {
    return total + x;
  } else if constexpr (std::is_floating_point_v<T>) {
    return total + std::abs(x);
  } else {
    return static_cast<std::make_signed_t<T>>(x) < 0 ? total - x : total + x;
  }
}

// The compiler vectorises the loops of these two.
template <Fold kFold, class T, bool kSigned = false>
HWY_NOINLINE T FoldAdjacent(const T* in, size_t count) {
  T total = Identity<kFold, T>();
#pragma clang loop unroll(disable) interleave(disable)
  for (size_t i = 0; i < count; ++i) total = Step<kFold, T, kSigned>(total, in[i]);
  return total;
}

template <Fold kFold, class T, bool kSigned = false>
void FoldScalars(const AxisView& view, const void* input, void* output) {
  const auto* in = static_cast<const T*>(input);
  auto* out = static_cast<T*>(output);
  const size_t extent = view.extent;
  const size_t inner = view.inner;
  if (inner > 1) {
    return ForColumns(view, kColumnsPerItem, kScalarCost,
                      [=](size_t outer, size_t column, size_t columns) {
                        const T* __restrict from = in + outer * extent * inner + column;
                        T* __restrict totals = out + outer * inner + column;
                        SANDERLING_ROLLED
                        for (size_t i = 0; i < columns; ++i) totals[i] = Identity<kFold, T>();
                        for (size_t left = extent; left > 0; --left, from += inner) {
#pragma clang loop unroll(disable) interleave(disable)
                          for (size_t i = 0; i < columns; ++i)
                            totals[i] = Step<kFold, T, kSigned>(totals[i], from[i]);
                        }
                      });
  }
  ParallelFor(view.outer, extent * kScalarCost, [=](size_t begin, size_t end, size_t) {
    for (size_t row = begin; row < end; ++row) {
      out[row] = FoldAdjacent<kFold, T, kSigned>(in + row * extent, extent);
    }
  });
}

// Over bools, which are 0 or 1, but for the least of none.
void FoldLeastBools(const AxisView& view, const void* in, void* out) {
  FoldScalars<Fold::kMin, uint8_t>(view, in, out);
  if (view.extent == 0) std::memset(out, 1, view.lines());
}

template <class T>
using Wrapping =
    std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>, std::type_identity<T>>::type;

template <class T>
FoldKernel ScalarFold(Fold fold) {
  using enum Fold;
  if (fold == kMax) return FoldScalars<kMax, T>;
  if (fold == kMin) return FoldScalars<kMin, T>;
  if constexpr (sizeof(T) >= 4) {
    if (fold == kProduct) return FoldScalars<kProduct, Wrapping<T>>;
    if (fold == kSumOfSquares) return FoldScalars<kSumOfSquares, Wrapping<T>>;
    if constexpr (std::is_signed_v<T>) {
      if (fold == kSumOfMagnitudes) return FoldScalars<kSumOfMagnitudes, Wrapping<T>, true>;
    }
    return FoldScalars<kSum, Wrapping<T>>;
  }
  return nullptr;
}

FoldKernel FloatFold(Fold fold) {
  switch (fold) {
    case Fold::kSum:
      return FoldFloats<Adding>;
    case Fold::kSumOfMagnitudes:
      return FoldFloats<Adding, Magnitude>;
    case Fold::kSumOfSquares:
      return FoldFloats<Adding, Square>;
    case Fold::kProduct:
      return FoldFloats<Multiplying>;
    case Fold::kMax:
      return FoldFloats<Maximizing>;
    case Fold::kMin:
      return FoldFloats<Minimizing>;
  }
  return nullptr;
}

template <class T, class Function>
void MapScalars(void* data, size_t count, Function function) {
  auto* values = static_cast<T*>(data);
  SANDERLING_ROLLED
  for (size_t i = 0; i < count; ++i) values[i] = static_cast<T>(function(values[i]));
}

template <class Function>
void MapFloats(void* data, size_t count, Function function) {
  auto* values = static_cast<float*>(data);
  SANDERLING_ROLLED
  for (size_t i = 0; i < count; i += kLanes) {
    StoreFirst(function(Load4(values + i)), values + i, count - i);
  }
}

}  // namespace

FoldKernel SelectFold(Fold fold, ElementType type) {
  switch (type) {
    case ElementType::kFloat32:
      return FloatFold(fold);
    case ElementType::kFloat64:
      return fold == Fold::kSum ? FoldFloats<Adding, Unchanged, double> : ScalarFold<double>(fold);
    case ElementType::kInt32:
      return ScalarFold<int32_t>(fold);
    case ElementType::kUint32:
      return ScalarFold<uint32_t>(fold);
    case ElementType::kInt64:
      return ScalarFold<int64_t>(fold);
    case ElementType::kUint64:
      return ScalarFold<uint64_t>(fold);
    case ElementType::kInt8:
      return ScalarFold<int8_t>(fold);
    case ElementType::kUint8:
      return ScalarFold<uint8_t>(fold);
    case ElementType::kBool:
      return fold == Fold::kMin ? FoldLeastBools : ScalarFold<uint8_t>(fold);
    default:
      return nullptr;
  }
}

void FoldExtreme(bool largest, ElementType type, const void* in, size_t count, void* out) {
  const auto fold = [&]<class T>(T* best) {
    const auto* values = static_cast<const T*>(in);
    if constexpr (std::is_same_v<T, float>) {
      *best = largest ? FoldRow<Maximizing>(values, count) : FoldRow<Minimizing>(values, count);
    } else {
      *best = (largest ? FoldAdjacent<Fold::kMax, T> : FoldAdjacent<Fold::kMin, T>)(values, count);
    }
  };
  if (type == ElementType::kFloat32) return fold(static_cast<float*>(out));
  if (type == ElementType::kFloat64) return fold(static_cast<double*>(out));
  if (type == ElementType::kInt32) return fold(static_cast<int32_t*>(out));
  if (type == ElementType::kInt64) return fold(static_cast<int64_t*>(out));
  fold(static_cast<uint64_t*>(out));
}

void DivideSums(ElementType type, void* sums, size_t count, size_t divisor) {
  if (type == ElementType::kFloat32) {
    const F32x4 by = Splat(static_cast<float>(divisor));
    return MapFloats(sums, count, [by](F32x4 x) { return hn::Div(x, by); });
  }
  // The mean of no integers stays zero.
  if (divisor == 0 && type != ElementType::kFloat64) return;
  const auto divide = [divisor]<class T>(T x) { return x / static_cast<T>(divisor); };
  switch (type) {
    case ElementType::kFloat64:
      return MapScalars<double>(sums, count, divide);
    case ElementType::kInt32:
      return MapScalars<int32_t>(sums, count, divide);
    case ElementType::kUint32:
      return MapScalars<uint32_t>(sums, count, divide);
    case ElementType::kInt64:
      return MapScalars<int64_t>(sums, count, divide);
    default:
      return MapScalars<uint64_t>(sums, count, divide);
  }
}

void RootOfSums(ElementType type, void* sums, size_t count) {
  if (type == ElementType::kFloat32) {
    MapFloats(sums, count, [](F32x4 x) { return hn::Sqrt(x); });
  } else {
    MapScalars<double>(sums, count, [](double x) { return std::sqrt(x); });
  }
}

void LogOfSums(ElementType type, void* sums, size_t count) {
  if (type == ElementType::kFloat32) {
    MapFloats(sums, count, [](F32x4 x) { return Log(x); });
  } else {
    MapScalars<double>(sums, count, [](double x) { return std::log(x); });
  }
}

}  // namespace sanderling
