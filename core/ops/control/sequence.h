// Operators on sequences of tensors. A position counts from the back if negative.
#ifndef SANDERLING_OPS_CONTROL_SEQUENCE_H_
#define SANDERLING_OPS_CONTROL_SEQUENCE_H_

#include <cstdint>

#include "graph/op.h"

namespace sanderling {

// Inputs: any number of tensors of `type`.
class SequenceConstruct final : public Op {
 public:
  explicit SequenceConstruct(ElementType type);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  ElementType type_;
};

class SequenceLength final : public Op {
 public:
  SequenceLength();

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
};

// Inputs: sequence, position.
class SequenceAt final : public Op {
 public:
  SequenceAt();

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
};

// Inputs: sequence, tensor, position (optional: the end).
class SequenceInsert final : public Op {
 public:
  SequenceInsert();

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
};

// Inputs: sequence, position (optional: the last).
class SequenceErase final : public Op {
 public:
  SequenceErase();

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
};

// Inputs: data, and a scalar size for all parts or a vector of their sizes (optional: 1).
class SplitToSequence final : public Op {
 public:
  // `keeps_axis` matters only if no sizes are given.
  SplitToSequence(int64_t axis, bool keeps_axis);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  int64_t axis_;
  bool keeps_axis_;
};

class ConcatFromSequence final : public Op {
 public:
  // If it `stacks`, `axis` is a new one.
  ConcatFromSequence(int64_t axis, bool stacks);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  int64_t axis_;
  bool stacks_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_CONTROL_SEQUENCE_H_
