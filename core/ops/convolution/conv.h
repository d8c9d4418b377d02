#ifndef SANDERLING_OPS_CONVOLUTION_CONV_H_
#define SANDERLING_OPS_CONVOLUTION_CONV_H_

#include <cstdint>
#include <optional>
#include <string>

#include "graph/builder.h"
#include "kernels/convolution/conv.h"
#include "ops/convolution/window.h"
#include "ops/elementwise/fused_steps.h"

namespace sanderling {

// What Conv and ConvTranspose share. Input 0 and the output are channels-last, input 1 has the
// weights in ONNX's layout, and input 2 is an optional bias. All are float32, or all float64.
class Convolution : public FusingOp {
 public:
  const Window& window() const { return geometry_.window; }
  int64_t groups() const { return groups_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  Cost Count(const Inputs& in, const Facts& out) const override;
  std::optional<std::string> Attributes() const override;

  // What `node`, which has this operator and float32 weights of known size, computes, with those
  // packed by a node of their own. `may_round` allows Winograd's algorithm.
  Wire WithPackedWeights(Builder& builder, const Node& node, bool may_round) const;

 protected:
  Convolution(TransposedWindow geometry, int64_t groups, bool transposed);

 private:
  FusingOp* Clone() const override { return new Convolution(*this); }

  // Without the sizes of the input and the output.
  ConvShape FilterShape(const Dims& weights) const;
  const Dims& WeightSizes(const Inputs& in) const;
  const ConvAlgorithm& Algorithm(const ConvShape& shape) const;

  TransposedWindow geometry_;
  int64_t groups_;
  bool transposed_;
  // Once the weights are packed, the sizes that they had. Such an operator is neither a Conv nor a
  // ConvTranspose, so no rule mistakes its input 1.
  std::optional<Dims> unpacked_sizes_;
  bool may_round_ = false;
};

// The weights are [output channels, input channels / groups, kernel...].
class Conv final : public Convolution {
 public:
  Conv(Window window, int64_t groups);

 private:
  FusingOp* Clone() const override { return new Conv(*this); }
};

// The weights are [input channels, output channels / groups, kernel...].
class ConvTranspose final : public Convolution {
 public:
  ConvTranspose(TransposedWindow window, int64_t groups);

 private:
  FusingOp* Clone() const override { return new ConvTranspose(*this); }
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_CONVOLUTION_CONV_H_
