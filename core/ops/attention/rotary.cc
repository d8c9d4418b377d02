#include "ops/attention/rotary.h"

#include "kernels/attention/rotary.h"
#include "ops/operands.h"

namespace sanderling {

Facts Rotary::Infer(const Inputs& in) const {
  const Fact& x = in[0];
  const Fact& angles = in[1];
  for (size_t i = 0; i < in.size(); ++i) {
    Require(in[i].type() == ElementType::kFloat32, "it rotates float32, not {}", in[i].type());
  }
  if (!x.has_rank() || !angles.has_rank()) return {x.Like()};
  RequireSizes(in[2], angles.dims(), "the sines");
  Require(angles.rank() > 0 && angles.rank() <= x.rank(), "the angles are {}, which do not fit {}",
          angles, x);
  const Dim left = x.dim(-1) - angles.dim(-1) * 2;
  Require(!left.is_integer() || left.value() >= 0, "{} of a head's {} elements cannot be rotated",
          angles.dim(-1) * 2, x.dim(-1));
  for (int64_t axis = 2; axis <= std::ssize(angles.dims()); ++axis) {
    Require(MayEqual(angles.dim(-axis), 1) || MayEqual(angles.dim(-axis), x.dim(-axis)),
            "the angles are {}, which do not broadcast to {}", angles, x);
  }
  return {x.Like()};
}

Kernel Rotary::Prepare(const Inputs& in, const Facts& /*out*/) const {
  const Shape angles = in[1].shape();
  Rotation rotation{.sizes = in[0].shape(),
                    .pairs = angles.Count(angles.size() - 1),
                    .interleaved = interleaved_};
  rotation.angle_strides = Shape::Filled(rotation.sizes.size() - angles.size(), 0);
  for (size_t axis = 0; axis < angles.size(); ++axis) {
    rotation.angle_strides.push_back(angles[axis] == 1 ? 0 : angles.Count(axis + 1));
  }
  return [rotation](const Call& call) {
    Rotate(rotation, call.in<float>(0), call.in<float>(1), call.in<float>(2), call.out<float>());
  };
}

}  // namespace sanderling
