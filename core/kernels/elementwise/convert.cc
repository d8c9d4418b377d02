// A conversion has up to three stages: from the source to its compute type, from there to the
// target's compute type, and on to the target. So it takes a loop or two for each type, and not one
// for each pair.
#include "kernels/elementwise/convert.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "kernels/elementwise/small_floats.h"
#include "kernels/elementwise/tile_sweep.h"

namespace sanderling {
namespace {

using enum ElementType;

// Elements that pass through the stages at a time: two buffers of 4 KB.
constexpr size_t kBlock = 512;

template <class From, class F>
void Map(const void* source, void* target, size_t count, F function) {
  const From* __restrict from = static_cast<const From*>(source);
  auto* __restrict to = static_cast<decltype(function(*from))*>(target);
#pragma clang loop unroll(disable) interleave(disable)
  for (size_t i = 0; i < count; ++i) to[i] = function(from[i]);
}

// Defined for every value, which C++'s own conversion from a float to an integer is not.
template <class To, class From>
To ConvertOne(From x) {
  if constexpr (std::is_floating_point_v<From> && std::is_same_v<To, uint64_t>) {
    if (x < 0) return ConvertOne<int64_t>(x);
  }
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> &&
                !std::is_same_v<To, bool>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(x)) return 0;
    if (x <= static_cast<From>(Limits::min())) return Limits::min();
    if (x >= static_cast<From>(Limits::max())) return Limits::max();
  }
  return static_cast<To>(x);
}

template <class From, class To>
void Direct(const void* source, void* target, size_t count) {
  if constexpr (std::is_same_v<From, float> && std::is_same_v<To, int32_t>) {
    const TileOperand operand{source, 0, false};
    SweepUnary<float>({1, count, &operand, target, 0}, [](F32x4 x) {
      return hn::ConvertTo(kI32, hn::IfThenZeroElse(hn::IsNaN(x), x));
    });
  } else if constexpr (std::is_same_v<From, float> && std::is_same_v<To, int64_t>) {
    // Through int32, which has vector instructions, for as long as that holds the values.
    const auto* from = static_cast<const float*>(source);
    auto* to = static_cast<int64_t*>(target);
    const hn::Full128<int64_t> wide;
    for (; count >= kLanes; count -= kLanes, from += kLanes, to += kLanes) {
      if (!hn::AllTrue(kF32, hn::Abs(Load4(from)) < Splat(0x1p31F))) break;
      const I32x4 words = hn::ConvertTo(kI32, Load4(from));
      hn::StoreU(hn::PromoteLowerTo(wide, words), wide, to);
      hn::StoreU(hn::PromoteUpperTo(wide, words), wide, to + 2);
    }
    Map<float>(from, to, count, ConvertOne<int64_t, float>);
  } else if constexpr (!std::is_same_v<From, To>) {
    Map<From>(source, target, count, [](From x) { return ConvertOne<To>(x); });
  }
}

// Rounds to the neighbour whose last bit is set, unless the value is exact. A later rounding to
// fewer bits then gives what one rounding would have.
float RoundToOdd(double x) {
  const float nearest = static_cast<float>(x);
  const int32_t bits = std::bit_cast<int32_t>(nearest);
  if (nearest == x || std::isnan(x)) return nearest;
  return std::bit_cast<float>((std::abs(nearest) > std::abs(x) ? bits - 1 : bits) | 1);
}

// A vector of bytes at a time, where the compiler would take four.
constexpr size_t kByteLanes = 16;

template <class Byte, class Word = int32_t>
void WidenBytes(const void* source, void* target, size_t count) {
  const hn::Full128<int16_t> halves;
  const auto* from = static_cast<const Byte*>(source);
  auto* to = static_cast<Word*>(target);
  const auto store = [](I32x4 words, Word* at) {
    if constexpr (std::is_same_v<Word, float>) {
      Store4(hn::ConvertTo(kF32, words), at);
    } else {
      hn::StoreU(words, kI32, at);
    }
  };
  for (; count >= kByteLanes; count -= kByteLanes, from += kByteLanes) {
    const auto bytes = hn::LoadU(hn::Full128<Byte>(), from);
    for (const auto half : {hn::PromoteLowerTo(halves, bytes), hn::PromoteUpperTo(halves, bytes)}) {
      store(hn::PromoteLowerTo(kI32, half), to);
      store(hn::PromoteUpperTo(kI32, half), to + kLanes);
      to += 2 * kLanes;
    }
  }
  Direct<Byte, Word>(from, to, count);
}

void NarrowToBytes(const int32_t* from, uint8_t* to, size_t count) {
  const hn::Full128<int16_t> halves;
  const hn::Full128<uint8_t> bytes;
  const I32x4 mask = hn::Set(kI32, UINT8_MAX);
  for (; count >= kByteLanes; count -= kByteLanes, from += kByteLanes, to += kByteLanes) {
    const auto half = [&](const int32_t* words) {
      return hn::OrderedDemote2To(halves, hn::LoadU(kI32, words) & mask,
                                  hn::LoadU(kI32, words + kLanes) & mask);
    };
    hn::StoreU(hn::OrderedDemote2To(bytes, half(from), half(from + 2 * kLanes)), bytes, to);
  }
  Direct<int32_t, uint8_t>(from, to, count);
}

void Widen(ElementType from, const void* source, void* target, size_t count) {
  if (IsFloat(from)) return DecodeSmallFloats(from, source, static_cast<float*>(target), count);
  if (from == kUint32) return Direct<uint32_t, int64_t>(source, target, count);
  if (from == kUint16) return Direct<uint16_t, int32_t>(source, target, count);
  if (from == kInt16) return Direct<int16_t, int32_t>(source, target, count);
  (IsSignedInteger(from) ? WidenBytes<int8_t> : WidenBytes<uint8_t>)(source, target, count);
}

template <class From>
void CrossFrom(const void* source, ElementType to, void* target, size_t count) {
  if (to == kFloat32) return Direct<From, float>(source, target, count);
  if (to == kFloat64) return Direct<From, double>(source, target, count);
  if (to == kInt32) return Direct<From, int32_t>(source, target, count);
  if (to == kInt64) return Direct<From, int64_t>(source, target, count);
  if (to == kUint64) return Direct<From, uint64_t>(source, target, count);
  Direct<From, bool>(source, target, count);
}

// From a compute type to another, or to bool.
void Cross(ElementType from, const void* source, ElementType to, void* target, size_t count) {
  if (from == kFloat32) return CrossFrom<float>(source, to, target, count);
  if (from == kFloat64) return CrossFrom<double>(source, to, target, count);
  if (from == kInt32) return CrossFrom<int32_t>(source, to, target, count);
  if (from == kInt64) return CrossFrom<int64_t>(source, to, target, count);
  CrossFrom<uint64_t>(source, to, target, count);
}

void Narrow(const void* source, ElementType to, void* target, size_t count, Narrowing narrowing,
            bool was_float) {
  if (IsFloat(to)) {
    return EncodeSmallFloats(static_cast<const float*>(source), to, target, count, narrowing);
  }
  if (to == kUint32) return Direct<int64_t, uint32_t>(source, target, count);
  if (ByteWidth(to) == 2) return Direct<int32_t, uint16_t>(source, target, count);
  if (BitWidth(to) == 8) {
    return NarrowToBytes(static_cast<const int32_t*>(source), static_cast<uint8_t*>(target), count);
  }
  // Flipping the sign bit and subtracting it extends the sign of a type narrower than its byte.
  const int32_t mask = (1 << BitWidth(to)) - 1;
  const int32_t sign = IsSignedInteger(to) ? (mask + 1) / 2 : 0;
  // ONNX leaves open what a float out of range becomes. For these types its reference gives 0.
  Map<int32_t>(source, target, count, [=](int32_t x) -> uint8_t {
    const int32_t wrapped = ((x & mask) ^ sign) - sign;
    return !was_float || wrapped == x ? wrapped : 0;
  });
}

}  // namespace

ElementType ComputeType(ElementType type) {
  if (IsFloat(type)) return type == kFloat64 ? kFloat64 : kFloat32;
  if (type == kUint32 || type == kInt64) return kInt64;
  return type == kUint64 ? kUint64 : kInt32;
}

void ConvertElements(ElementType from, const void* source, ElementType to, void* target,
                     size_t count, Narrowing narrowing) {
  if (count == 0) return;
  const size_t from_width = ByteWidth(from);
  const size_t to_width = ByteWidth(to);
  if (from == to) {
    std::memcpy(target, source, count * from_width);
    return;
  }
  // Pictures and masks go in one stage.
  if ((from == kUint8 || from == kBool) && to == kFloat32) {
    return WidenBytes<uint8_t, float>(source, target, count);
  }
  const ElementType first = ComputeType(from);
  const ElementType second = to == kBool ? kBool : ComputeType(to);
  alignas(16) std::byte stages[2][kBlock * sizeof(double)];
  for (size_t done = 0; done < count; done += kBlock) {
    const size_t block = std::min(kBlock, count - done);
    const void* current = static_cast<const std::byte*>(source) + done * from_width;
    void* const last = static_cast<std::byte*>(target) + done * to_width;
    if (from != first) {
      void* const next = first == to ? last : stages[0];
      Widen(from, current, next, block);
      current = next;
    }
    if (first != second) {
      void* const next = second == to ? last : stages[1];
      if (first == kFloat64 && second == kFloat32 && second != to) {
        Map<double>(current, next, block, RoundToOdd);
      } else {
        Cross(first, current, second, next, block);
      }
      current = next;
    }
    if (second != to) Narrow(current, to, last, block, narrowing, IsFloat(from));
  }
}

}  // namespace sanderling
