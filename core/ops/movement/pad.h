#ifndef SANDERLING_OPS_MOVEMENT_PAD_H_
#define SANDERLING_OPS_MOVEMENT_PAD_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <tuple>

#include "graph/builder.h"

namespace sanderling {

enum class PadMode : uint8_t { kConstant, kReflect, kEdge, kWrap };

// Inputs: data, amounts (all those before, then all those after), value (optional: 0), axes
// (optional). A negative amount crops, before anything is mirrored or repeated.
class Pad final : public Op {
 public:
  static constexpr size_t kAxesInput = 3;

  explicit Pad(PadMode mode);
  static constexpr std::tuple kDefaults{PadMode::kConstant};

  PadMode mode() const { return mode_; }

  // The padded axes, counted from the front, if they are known.
  static std::optional<Ints> Axes(const Inputs& in);
  // The amounts before every axis of the data and then after every axis, if the axes are known.
  static std::optional<Dims> Amounts(const Inputs& in);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  std::optional<Commuted> Commute(const Inputs& in, const Shape& permutation) const override;

 private:
  PadMode mode_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_MOVEMENT_PAD_H_
