#ifndef SANDERLING_OPS_ELEMENTWISE_CAST_H_
#define SANDERLING_OPS_ELEMENTWISE_CAST_H_

#include <tuple>

#include "graph/builder.h"
#include "kernels/elementwise/convert.h"

namespace sanderling {

// Converts each element: between numbers as ConvertElements does, and to and from decimal text.
class Cast final : public Op {
 public:
  Cast(ElementType to, Narrowing narrowing, bool is_implicit);
  static constexpr std::tuple kDefaults{std::ignore, Narrowing(), false};

  ElementType to() const { return to_; }
  Narrowing narrowing() const { return narrowing_; }
  // Whether the importer made it, to or from a compute type. The model did not ask for its
  // rounding, so an implicit narrowing that is widened again may go.
  bool is_implicit() const { return is_implicit_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  ElementType to_;
  Narrowing narrowing_;
  bool is_implicit_;
};

// The same bits as another type of the same width.
class BitCast final : public Op {
 public:
  explicit BitCast(ElementType to);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  ElementType to_;
};

// Each gives its operand itself if that has the type already.
Wire CastTo(Builder& builder, Wire x, ElementType type);
Wire ImplicitCastTo(Builder& builder, Wire x, ElementType type);
Tensor Convert(const Tensor& tensor, ElementType type);

}  // namespace sanderling

#endif  // SANDERLING_OPS_ELEMENTWISE_CAST_H_
