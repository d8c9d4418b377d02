// Operators on optionals. A full optional is simply what it holds, so making one takes no node.
#ifndef SANDERLING_OPS_CONTROL_OPTIONAL_H_
#define SANDERLING_OPS_CONTROL_OPTIONAL_H_

#include "graph/op.h"

namespace sanderling {

class EmptyOptional final : public Op {
 public:
  // `contents` tells the kind and the element type of what it does not hold.
  explicit EmptyOptional(const Fact& contents);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  Fact fact_;
};

class OptionalHasElement final : public Op {
 public:
  OptionalHasElement();

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
};

// Gives its input, and fails if that is empty.
class OptionalGetElement final : public Op {
 public:
  OptionalGetElement();

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_CONTROL_OPTIONAL_H_
