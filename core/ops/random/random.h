#ifndef SANDERLING_OPS_RANDOM_RANDOM_H_
#define SANDERLING_OPS_RANDOM_RANDOM_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "graph/op.h"
#include "kernels/random/random.h"

namespace sanderling {

// The one exception to immutability: each run goes on with the stream of the run before, so a seed
// fixes the whole series of a session's runs.
class RandomOp : public Op {
 protected:
  RandomOp(std::string_view name, std::optional<uint64_t> seed);

  RandomStream& stream() const { return stream_; }

 private:
  mutable RandomStream stream_;
};

enum class Distribution : uint8_t { kUnitUniform, kStandardNormal };

// Float32 or float64 values in the shape of input 0, or in `sizes` if there is no input.
class RandomFill final : public RandomOp {
 public:
  RandomFill(Distribution distribution, ElementType type, std::optional<uint64_t> seed, Dims sizes);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  Distribution distribution_;
  ElementType type_;
  Dims sizes_;
};

// From float64 log-probabilities [batch, classes] to int64 [batch, samples].
class Multinomial final : public RandomOp {
 public:
  Multinomial(int64_t samples, std::optional<uint64_t> seed);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  int64_t samples_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_RANDOM_RANDOM_H_
