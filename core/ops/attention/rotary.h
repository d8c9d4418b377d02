#ifndef SANDERLING_OPS_ATTENTION_ROTARY_H_
#define SANDERLING_OPS_ATTENTION_ROTARY_H_

#include "graph/op.h"

namespace sanderling {

// A rotary position embedding. Inputs, all float32: x, and the cosines and the sines, whose last
// axis has an angle for each pair and whose other axes broadcast to those of x. The pairs are among
// the first elements of the last axis of x: neighbours if `interleaved`, and else one of each half.
class Rotary final : public Op {
 public:
  explicit Rotary(bool interleaved) : Op("Rotary"), interleaved_(interleaved) {}

  bool interleaved() const { return interleaved_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  bool interleaved_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_ATTENTION_ROTARY_H_
