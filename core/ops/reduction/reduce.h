#ifndef SANDERLING_OPS_REDUCTION_REDUCE_H_
#define SANDERLING_OPS_REDUCTION_REDUCE_H_

#include <cstdint>
#include <optional>
#include <tuple>

#include "graph/builder.h"

namespace sanderling {

enum class ReduceKind : uint8_t {
  kSum,
  kMean,
  kMax,  // These two pass NaN on, and also take 8-bit integers and bools.
  kMin,
  kProduct,
  kL1,
  kSumSquare,
  kL2,
  kLogSum,
  kLogSumExp,
};

constexpr bool TakesFloatsOnly(ReduceKind kind) {
  return kind == ReduceKind::kL2 || kind == ReduceKind::kLogSum || kind == ReduceKind::kLogSumExp;
}

// What a reduction covers when it is given no axes.
enum class DefaultAxes : uint8_t { kAll, kNone, kSpatial };

// Inputs: a tensor of 32-bit or 64-bit numbers, and optionally an int64 vector of axes.
class Reduce final : public Op {
 public:
  Reduce(ReduceKind kind, bool keep_dims, DefaultAxes default_axes);
  static constexpr std::tuple kDefaults{std::ignore, std::ignore, DefaultAxes::kAll};

  ReduceKind kind() const { return kind_; }
  bool keep_dims() const { return keep_dims_; }
  // The axes that it reduces, ascending and counted from the front, if they are known.
  std::optional<Ints> Axes(const Inputs& in) const;

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  Cost Count(const Inputs& in, const Facts& out) const override;
  std::optional<Commuted> Commute(const Inputs& in, const Shape& permutation) const override;

 private:
  // A bit for each reduced axis.
  std::optional<uint32_t> AxisSet(const Inputs& in) const;

  ReduceKind kind_;
  bool keep_dims_;
  DefaultAxes default_axes_;
};

// Reduces exactly `axes`, so none if it is empty.
Wire ReduceAlong(Builder& builder, ReduceKind kind, Wire x, const Ints& axes,
                 bool keep_dims = true);

}  // namespace sanderling

#endif  // SANDERLING_OPS_REDUCTION_REDUCE_H_
