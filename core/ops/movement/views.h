// Operators that give the elements of a tensor other sizes, and move no data.
#ifndef SANDERLING_OPS_MOVEMENT_VIEWS_H_
#define SANDERLING_OPS_MOVEMENT_VIEWS_H_

#include <cstdint>
#include <string_view>
#include <tuple>

#include "graph/builder.h"

namespace sanderling {

class ViewOp : public Op {
 public:
  explicit ViewOp(std::string_view name, uint32_t parameters = 0)
      : Op(name, {.parameters = parameters, .is_view = true}) {}

  Kernel Prepare(const Inputs& in, const Facts& out) const final;
};

// Inputs: data, sizes. One size may be -1, for whatever is left.
class Reshape final : public ViewOp {
 public:
  // Unless `allow_zero`, a size of 0 stands for the size of that axis of the data. With
  // `trusts_sizes`, a symbolic size is inferred as what exporters mean by it: a size, even in a run
  // where it comes to 0 or -1.
  Reshape(bool allow_zero, bool trusts_sizes);
  static constexpr std::tuple kDefaults{false, true};

  bool allow_zero() const { return allow_zero_; }

  Facts Infer(const Inputs& in) const override;

 private:
  // Whether `size`, which is symbolic, may ask for another size than itself at `axis` of `data`.
  bool MayStandForAnother(Dim size, const Fact& data, size_t axis) const;

  bool allow_zero_;
  bool trusts_sizes_;
};

// Inputs: data, axes (optional: every axis of size 1).
class Squeeze final : public ViewOp {
 public:
  Squeeze();

  Facts Infer(const Inputs& in) const override;
};

// Inputs: data, axes of the output.
class Unsqueeze final : public ViewOp {
 public:
  Unsqueeze();

  Facts Infer(const Inputs& in) const override;
};

// Makes a matrix whose columns are the axes from `axis` on.
class Flatten final : public ViewOp {
 public:
  explicit Flatten(int64_t axis);

  int64_t axis() const { return axis_; }

  Facts Infer(const Inputs& in) const override;

 private:
  int64_t axis_;
};

// A 0 among `sizes` is a size.
Wire Reshaped(Builder& builder, Wire x, Wire sizes);
// A 0 among `sizes` copies that size of `x`.
Wire Reshaped(Builder& builder, Wire x, const Ints& sizes);
Wire Squeezed(Builder& builder, Wire x, const Ints& axes);
Wire Unsqueezed(Builder& builder, Wire x, const Ints& axes);

}  // namespace sanderling

#endif  // SANDERLING_OPS_MOVEMENT_VIEWS_H_
