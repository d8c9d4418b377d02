#include "kernels/reduction/accumulate.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "kernels/reduction/folds.h"

namespace sanderling {
namespace {

// One turn of a scalar loop, in the units of ParallelFor.
constexpr size_t kElementCost = 16;

// Neighbouring lines advance together, in runs that the prefetcher can follow.
constexpr size_t kLines = 512;

template <class T, class Combine>
void AccumulateWith(Accumulation how, const AxisView& view, const void* in, void* out, T identity,
                    Combine combine) {
  const auto step = static_cast<ptrdiff_t>(how.reverse ? -view.inner : view.inner);
  const size_t first = how.reverse ? (view.extent - 1) * view.inner : 0;
  ForColumns(view, kLines, kElementCost, [&](size_t outer, size_t column, size_t columns) {
    const auto* from = static_cast<const T*>(in);
    auto* to = static_cast<T*>(out);
    const bool exclusive = how.exclusive;
    const auto advance = [&](T& total, ptrdiff_t at) {
      const T before = total;
      total = combine(before, from[at]);
      to[at] = exclusive ? before : total;
    };
    auto at = static_cast<ptrdiff_t>(outer * view.extent * view.inner + first + column);
    if (columns == 1) {
      T total = identity;
      SANDERLING_ROLLED
      for (size_t left = view.extent; left > 0; --left, at += step) advance(total, at);
      return;
    }
    T totals[kLines];
    std::fill_n(totals, columns, identity);
    for (size_t left = view.extent; left > 0; --left, at += step) {
      size_t i = 0;
      if constexpr (std::is_invocable_v<Combine, Vector<T>, Vector<T>>) {
        SANDERLING_ROLLED
        for (; i + kWidth<T> <= columns; i += kWidth<T>) {
          const Vector<T> before = LoadVector(totals + i);
          const Vector<T> after = combine(before, LoadVector(from + at + i));
          StoreVector(after, totals + i);
          StoreVector(exclusive ? before : after, to + at + i);
        }
      }
      SANDERLING_ROLLED
      for (; i < columns; ++i) advance(totals[i], at + i);
    }
  });
}

template <class T>
void AccumulateAs(Accumulation how, const AxisView& view, const void* in, void* out) {
  if (how.multiplies) return AccumulateWith(how, view, in, out, T{1}, std::multiplies<T>());
  AccumulateWith(how, view, in, out, T{0}, std::plus());
}

// log(exp(a) + exp(b)). Equal infinities have no difference.
double AddLogarithms(double a, double b) {
  return std::max(a, b) + std::log1p(std::exp(a == b ? 0 : -std::abs(a - b)));
}

}  // namespace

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
