#include "kernels/reduction/reduce.h"

#include <cmath>
#include <functional>
#include <limits>
#include <type_traits>

#include "base/thread_pool.h"
#include "kernels/reduction/folds.h"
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

template <class Folding, class Map = Unchanged>
void FoldFloats(const AxisView& view, const void* input, void* output) {
  const auto* in = static_cast<const float*>(input);
  auto* out = static_cast<float*>(output);
  const size_t extent = view.extent;
  const size_t inner = view.inner;
  if (inner == 1 || extent == 0) {
    ParallelFor(view.lines(), extent * kReadCost, [=](size_t begin, size_t end, size_t) {
      for (size_t row = begin; row < end; ++row) {
        out[row] = FoldRow<Folding>(in + row * extent, extent, Map());
      }
    });
    return;
  }
  ForColumns(view, kColumnsPerItem, kReadCost, [=](size_t outer, size_t column, size_t columns) {
    FoldColumns<Folding>(in + outer * extent * inner + column, extent, inner, columns,
                         out + outer * inner + column, Map());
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

template <Fold kFold, class T, bool kSigned = false>
void FoldScalars(const AxisView& view, const void* in, void* out) {
  ParallelFor(view.lines(), view.extent * kScalarCost, [&](size_t begin, size_t end, size_t) {
    for (size_t line = begin; line < end; ++line) {
      const T* from = static_cast<const T*>(in) + view.Start(line);
      T total = Identity<kFold, T>();
      SANDERLING_ROLLED
      for (size_t i = 0; i < view.extent; ++i) {
        total = Step<kFold, T, kSigned>(total, from[i * view.inner]);
      }
      static_cast<T*>(out)[line] = total;
    }
  });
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

template <class T, class Combine>
void AccumulateWith(Accumulation how, const AxisView& view, const void* in, void* out, T identity,
                    Combine combine) {
  const auto step = static_cast<ptrdiff_t>(how.reverse ? -view.inner : view.inner);
  const size_t first = how.reverse ? (view.extent - 1) * view.inner : 0;
  // Neighbouring lines advance together, so that each cache line is visited once.
  constexpr size_t kLines = 16;
  ForColumns(view, kLines, kScalarCost, [&](size_t outer, size_t column, size_t columns) {
    T totals[kLines];
    std::fill_n(totals, kLines, identity);
    auto at = static_cast<ptrdiff_t>(outer * view.extent * view.inner + first + column);
    for (size_t row = 0; row < view.extent; ++row, at += step) {
      const T* from = static_cast<const T*>(in) + at;
      T* to = static_cast<T*>(out) + at;
      SANDERLING_ROLLED
      for (size_t i = 0; i < columns; ++i) {
        const T before = totals[i];
        totals[i] = combine(before, from[i]);
        to[i] = how.exclusive ? before : totals[i];
      }
    }
  });
}

template <class T>
void AccumulateAs(Accumulation how, const AxisView& view, const void* in, void* out) {
  if (how.multiplies) return AccumulateWith(how, view, in, out, T{1}, std::multiplies<T>());
  AccumulateWith(how, view, in, out, T{0}, std::plus<T>());
}

// log(exp(a) + exp(b)). Equal infinities have no difference.
double AddLogarithms(double a, double b) {
  return std::max(a, b) + std::log1p(std::exp(a == b ? 0 : -std::abs(a - b)));
}

}  // namespace

FoldKernel SelectFold(Fold fold, ElementType type) {
  switch (type) {
    case ElementType::kFloat32:
      return FloatFold(fold);
    case ElementType::kFloat64:
      return ScalarFold<double>(fold);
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
      return ScalarFold<bool>(fold);
    default:
      return nullptr;
  }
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

void Accumulate(Accumulation how, ElementType type, const AxisView& view, const void* in,
                void* out) {
  if (how.logarithmic) {
    return AccumulateWith(how, view, in, out, Maximizing::kIdentity<double>, AddLogarithms);
  }
  if (type == ElementType::kFloat32) return AccumulateAs<float>(how, view, in, out);
  if (type == ElementType::kFloat64) return AccumulateAs<double>(how, view, in, out);
  if (ByteWidth(type) == 4) return AccumulateAs<uint32_t>(how, view, in, out);
  AccumulateAs<uint64_t>(how, view, in, out);
}

}  // namespace sanderling
