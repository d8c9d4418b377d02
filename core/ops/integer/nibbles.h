#ifndef SANDERLING_OPS_INTEGER_NIBBLES_H_
#define SANDERLING_OPS_INTEGER_NIBBLES_H_

#include "graph/op.h"

namespace sanderling {

// The elements of a 4-bit type, from uint8 that hold two each along the last axis, as a file does.
class UnpackNibbles final : public Op {
 public:
  explicit UnpackNibbles(ElementType type);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  ElementType type_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_INTEGER_NIBBLES_H_
