// Operators whose every output element follows from the elements at the same place in the inputs.
#ifndef SANDERLING_OPS_ELEMENTWISE_ELEMENTWISE_H_
#define SANDERLING_OPS_ELEMENTWISE_ELEMENTWISE_H_

#include <optional>
#include <string>
#include <string_view>

#include "graph/builder.h"
#include "kernels/elementwise/functions.h"

namespace sanderling {

// Named for its function, as "Sigmoid". The result has the operand's type, or is bool for kIsNan
// and kIsInf.
class Unary final : public Op {
 public:
  explicit Unary(UnaryFunction function);

  UnaryFunction function() const { return function_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  Cost Count(const Inputs& in, const Facts& out) const override;
  std::optional<std::string> Attributes() const override;

 private:
  UnaryFunction function_;
};

// Named for its kind, as "Add". The operands have one type and broadcast. The result has that type,
// or is bool for a comparison. Integers wrap around, but a division fails if it has no result.
class Binary final : public Op {
 public:
  explicit Binary(BinaryKind kind);

  BinaryKind kind() const { return kind_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  Cost Count(const Inputs& in, const Facts& out) const override;
  std::optional<std::string> Attributes() const override;

 private:
  BinaryKind kind_;
};

// `condition ? a : b`, where all three broadcast.
class Where final : public Op {
 public:
  Where();

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  std::optional<std::string> Attributes() const override;
};

std::string_view Name(UnaryKind kind);
std::string_view Name(BinaryKind kind);

Wire Apply(Builder& builder, UnaryFunction function, Wire x);
Wire Apply(Builder& builder, BinaryKind kind, Wire a, Wire b);

// A constant of rank 0 with the element type of `like`.
Wire ScalarLike(Builder& builder, Wire like, double value);

}  // namespace sanderling

#endif  // SANDERLING_OPS_ELEMENTWISE_ELEMENTWISE_H_
