#include "ops/shapes/range.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/limits.h"
#include "ops/shapes/contents.h"

namespace sanderling {

namespace {

using enum ElementType;

Dim CountFloats(const Inputs& in) {
  if (!in[0].constant() || !in[1].constant() || !in[2].constant()) return Dim::Unknown();
  const double step = in[2].constant()->NumberAt(0);
  Require(step != 0, "the step is 0");
  const double count =
      std::ceil((in[1].constant()->NumberAt(0) - in[0].constant()->NumberAt(0)) / step);
  Require(count <= kMaxElements, "the range would have {} elements", count);
  return static_cast<int64_t>(std::max(count, 0.0));
}

Fact IntegerRange(const Inputs& in) {
  const ElementType type = in[0].type();
  const Dim start = OnlyElement(in[0]);
  const Dim limit = OnlyElement(in[1]);
  const Dim step = OnlyElement(in[2]);
  if (!step.is_integer()) return Fact::OfRank(type, 1);
  Require(step != 0, "the step is 0");
  const Dim count = step.value() > 0 ? CeilDivide(Max(limit - start, 0), step)
                                     : CeilDivide(Max(start - limit, 0), -step);
  if (!count.is_integer() || count.value() > Fact::kMaxContents) return {type, {count}};
  Dims contents;
  for (int64_t i = 0; i < count.value(); ++i) contents.push_back(start + step * i);
  return Fact::WithContents(type, {count.value()}, std::move(contents));
}

// Integers are counted in an unsigned type, in which the products may wrap around.
template <class T>
void CountUp(const Call& call) {
  const T start = *call.in<T>(0);
  const T step = *call.in<T>(2);
  const std::span<T> values = call.output(0).span<T>();
  for (size_t i = 0; i < values.size(); ++i) values[i] = start + static_cast<T>(i) * step;
}

}  // namespace

Range::Range() : Op("Range", {.parameters = InputSet(0, 1, 2)}) {}

Facts Range::Infer(const Inputs& in) const {
  const ElementType type = in[0].type();
  Require(type == kFloat32 || type == kFloat64 || type == kInt32 || type == kInt64,
          "a range cannot be of {}", type);
  for (size_t i = 0; i < 3; ++i) {
    Require(in[i].type() == type && MayEqual(in[i].count(), 1),
            "input {} is {}, but one {} is needed", i, in[i], type);
  }
  return {IsFloat(type) ? Fact(type, {CountFloats(in)}) : IntegerRange(in)};
}

Kernel Range::Prepare(const Inputs& in, const Facts& out) const {
  const ElementType type = in[0].type();
  return type == kFloat32   ? &CountUp<float>
         : type == kFloat64 ? &CountUp<double>
         : type == kInt32   ? &CountUp<uint32_t>
                            : &CountUp<uint64_t>;
}

Wire CountUpTo(Builder& builder, Wire count) {
  return builder.Add<Range>({builder.Constant(Tensor::Scalar<int64_t>(0)), count,
                             builder.Constant(Tensor::Scalar<int64_t>(1))});
}

}  // namespace sanderling
