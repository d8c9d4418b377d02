// Operators that repeat elements.
#ifndef SANDERLING_OPS_MOVEMENT_EXPAND_H_
#define SANDERLING_OPS_MOVEMENT_EXPAND_H_

#include "graph/builder.h"

namespace sanderling {

// Inputs: data, sizes. The two broadcast against each other.
class Expand final : public Op {
 public:
  Expand();

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
};

// Input: sizes.
class ConstantOfShape final : public Op {
 public:
  // `value` has one element.
  explicit ConstantOfShape(Tensor value);

  const Tensor& value() const { return value_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  Tensor value_;
};

// ONNX's Tile. Inputs: data, repeats for each axis.
class Tiling final : public Op {
 public:
  Tiling();

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
};

// Zeros of `type`, with the shape that the vector `sizes` holds.
Wire ZerosOfShape(Builder& builder, ElementType type, Wire sizes);

}  // namespace sanderling

#endif  // SANDERLING_OPS_MOVEMENT_EXPAND_H_
