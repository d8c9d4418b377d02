// Operators whose every output element follows from the elements at the same place in the inputs.
#ifndef SANDERLING_OPS_ELEMENTWISE_ELEMENTWISE_H_
#define SANDERLING_OPS_ELEMENTWISE_ELEMENTWISE_H_

#include <string_view>
#include <vector>

#include "graph/builder.h"
#include "kernels/elementwise/chain.h"
#include "kernels/elementwise/functions.h"

namespace sanderling {

// An element-wise operator that an ElementwiseChain can take in, where its result is float32.
class ChainableOp : public Op {
 public:
  explicit ChainableOp(std::string_view name) : Op(name, {.elementwise = true}) {}

  virtual std::vector<ChainStep> Steps() const = 0;
};

// Named for its function, as "Sigmoid". The result has the operand's type, or is bool for kIsNan
// and kIsInf.
class Unary final : public ChainableOp {
 public:
  explicit Unary(UnaryFunction function);

  UnaryFunction function() const { return function_; }

  std::vector<ChainStep> Steps() const override;
  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  Cost Count(const Inputs& in, const Facts& out) const override;

 private:
  UnaryFunction function_;
};

// Named for its kind, as "Add". The operands have one type and broadcast. The result has that type,
// or is bool for a comparison. Integers wrap around, but a division fails if it has no result.
class Binary final : public ChainableOp {
 public:
  explicit Binary(BinaryKind kind);

  BinaryKind kind() const { return kind_; }

  std::vector<ChainStep> Steps() const override;
  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  Cost Count(const Inputs& in, const Facts& out) const override;

 private:
  BinaryKind kind_;
};

// `condition ? a : b`, where all three broadcast.
class Where final : public Op {
 public:
  Where();

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
};

Wire Apply(Builder& builder, UnaryFunction function, Wire x);
Wire Apply(Builder& builder, BinaryKind kind, Wire a, Wire b);

// A constant of rank 0 with the element type of `like`.
Wire ScalarLike(Builder& builder, Wire like, double value);

}  // namespace sanderling

#endif  // SANDERLING_OPS_ELEMENTWISE_ELEMENTWISE_H_
