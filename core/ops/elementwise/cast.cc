#include "ops/elementwise/cast.h"

#include <algorithm>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "ops/elementwise/broadcasting.h"
#include "ops/elementwise/symbolic_elements.h"
#include "ops/text/number_text.h"

namespace sanderling {
namespace {

using enum ElementType;

// Threads share out runs of this many elements, each costing about as much as moving two floats.
constexpr size_t kGrain = 256;
constexpr size_t kGrainCost = 8 * kGrain;

// Neither tensor holds strings.
void ConvertNumbers(const Tensor& source, const Tensor& target, Narrowing narrowing) {
  const size_t count = source.count();
  ParallelFor(CeilDivide(count, kGrain), kGrainCost, [&](size_t begin, size_t end, size_t) {
    const size_t first = begin * kGrain;
    ConvertElements(source.type(), source.data() + first * ByteWidth(source.type()), target.type(),
                    target.data() + first * ByteWidth(target.type()),
                    std::min(end * kGrain, count) - first, narrowing);
  });
}

// The two differ in type.
void ConvertInto(const Tensor& source, const Tensor& target, Narrowing narrowing) {
  if (target.type() == kString) {
    PrintNumbers(Convert(source, ComputeType(source.type())), target);
  } else if (source.type() == kString) {
    const Tensor numbers(IsInteger(target.type()) ? ComputeType(target.type()) : kFloat64,
                         source.shape());
    ParseNumbers(source, numbers);
    ConvertNumbers(numbers, target, narrowing);
  } else {
    ConvertNumbers(source, target, narrowing);
  }
}

}  // namespace

Cast::Cast(ElementType to, Narrowing narrowing, bool is_implicit)
    : Op("Cast", {.elementwise = true}),
      to_(to),
      narrowing_(narrowing),
      is_implicit_(is_implicit) {}

Facts Cast::Infer(const Inputs& in) const {
  Require(to_ != kUndefined, "there is no type to cast to");
  return {WithElementwiseContents(BroadcastFact(in, to_), in, [&](std::span<const Dim> x) {
    return to_ == kBool ? 1 - SymbolicElement(BinaryKind::kEqual, x[0], 0) : x[0];
  })};
}

Kernel Cast::Prepare(const Inputs& in, const Facts& out) const {
  if (in[0].type() == to_) return Kernel::View();
  return [this](const Call& call) { ConvertInto(call.input(0), call.output(0), narrowing_); };
}

BitCast::BitCast(ElementType to) : Op("BitCast", {.elementwise = true}), to_(to) {}

Facts BitCast::Infer(const Inputs& in) const {
  const ElementType from = in[0].type();
  Require(from != kString && to_ != kString, "a string has no bits to reinterpret");
  Require(BitWidth(from) == BitWidth(to_), "{} has {} bits, but {} has {}", from, BitWidth(from),
          to_, BitWidth(to_));
  return {BroadcastFact(in, to_)};
}

Kernel BitCast::Prepare(const Inputs& in, const Facts& out) const {
  if (to_ != kBool && BitWidth(to_) >= 8) return Kernel::View();
  // In a tensor these types allow only some values of their byte, which a conversion ensures.
  const ElementType bits = to_ == kFloat4E2M1 ? kUint4 : to_;
  return [bits](const Call& call) {
    ConvertElements(kUint8, call.in(0), bits, call.out(), call.input(0).count());
  };
}

Wire CastTo(Builder& builder, Wire x, ElementType type) {
  return x->fact.type() == type ? x : builder.Add<Cast>({x}, type);
}

Wire ImplicitCastTo(Builder& builder, Wire x, ElementType type) {
  return x->fact.type() == type ? x
                                : builder.Add<Cast>({x}, type, Narrowing(), /*is_implicit=*/true);
}

Tensor Convert(const Tensor& tensor, ElementType type) {
  if (tensor.type() == type) return tensor;
  Tensor converted(type, tensor.shape());
  ConvertInto(tensor, converted, {});
  return converted;
}

}  // namespace sanderling
