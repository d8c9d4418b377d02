#include "ops/vision/resize.h"

#include <cmath>
#include <utility>
#include <vector>

#include "onnx/import/row.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"

namespace sanderling {
namespace {

// The nearest values that `type` has. A cubic overshoots, and must not wrap around.
Wire RoundedTo(Builder& builder, Wire x, ElementType type) {
  const int bits = type == ElementType::kBool ? 1 : BitWidth(type);
  const double limit = std::ldexp(1, IsSignedInteger(type) ? bits - 1 : bits);
  const double min = IsSignedInteger(type) ? -limit : 0;
  x = Apply(builder, {UnaryKind::kRound}, x);
  x = Apply(builder, BinaryKind::kMax, x, ScalarLike(builder, x, min));
  x = Apply(builder, BinaryKind::kMin, x, ScalarLike(builder, x, limit - 1));
  return CastTo(builder, x, type);
}

Wires AddResize(const SourceNode& node, const ResizeOptions& options, Wire region, Wire scales,
                Wire sizes) {
  Builder& builder = node.builder();
  const ElementType type = node.input(0)->fact.type();
  ElementType working_type = type;
  if (options.interpolation.mode != InterpolationMode::kNearest) {
    Require(type != ElementType::kString, "strings cannot be interpolated");
    const bool fits_float32 = type == ElementType::kFloat32 || ByteWidth(type) <= 2;
    working_type = fits_float32 ? ElementType::kFloat32 : ElementType::kFloat64;
  }
  const Wire x = ImplicitCastTo(builder, node.input(0), working_type);
  const Wire y = builder.Add<Resize>({x, region, scales, sizes}, options);
  if (IsFloat(type) || working_type == type) return {ImplicitCastTo(builder, y, type)};
  return {RoundedTo(builder, y, type)};
}

// Also Resize of opset 10, which is the same operator under its new name.
Wires ImportUpsample(const SourceNode& node) {
  const bool is_nearest = node.Choice("mode", {"nearest", "linear", "bilinear"}) == 0;
  const Interpolation interpolation{
      .mode = is_nearest ? InterpolationMode::kNearest : InterpolationMode::kLinear,
      .coordinates = Coordinates::kAsymmetric,
      .rounding = NearestRounding::kFloorUnlessShrinking};
  Wire scales = node.InputOrAttribute(1, "scales");
  if (scales == nullptr) {
    scales = node.builder().Constant(
        Tensor::Vector<float>({1, 1, node.Float("height_scale"), node.Float("width_scale")}));
  }
  return AddResize(node, {interpolation}, nullptr, scales, nullptr);
}

Wires ImportResize(const SourceNode& node) {
  if (node.opset() < 11) return ImportUpsample(node);
  const Interpolation interpolation{
      .mode = node.Meaning<InterpolationMode>("mode", {{"nearest", InterpolationMode::kNearest},
                                                       {"linear", InterpolationMode::kLinear},
                                                       {"cubic", InterpolationMode::kCubic}}),
      .coordinates =
          node.Meaning<Coordinates>("coordinate_transformation_mode",
                                    {{"half_pixel", Coordinates::kHalfPixel},
                                     {"half_pixel_symmetric", Coordinates::kHalfPixelSymmetric},
                                     {"pytorch_half_pixel", Coordinates::kPytorchHalfPixel},
                                     {"align_corners", Coordinates::kAlignCorners},
                                     {"asymmetric", Coordinates::kAsymmetric},
                                     {"tf_crop_and_resize", Coordinates::kCropAndResize},
                                     {"tf_half_pixel_for_nn", Coordinates::kHalfPixelForNearest}}),
      .rounding = node.Meaning<NearestRounding>("nearest_mode",
                                                {{"round_prefer_floor", NearestRounding::kHalfDown},
                                                 {"round_prefer_ceil", NearestRounding::kHalfUp},
                                                 {"floor", NearestRounding::kFloor},
                                                 {"ceil", NearestRounding::kCeil}}),
      .cubic_coefficient = node.Float("cubic_coeff_a"),
      .exclude_outside = node.Flag("exclude_outside"),
      .antialias = node.Flag("antialias")};
  const auto policy = node.Meaning<AspectPolicy>("keep_aspect_ratio_policy",
                                                 {{"stretch", AspectPolicy::kStretch},
                                                  {"not_larger", AspectPolicy::kNotLarger},
                                                  {"not_smaller", AspectPolicy::kNotSmaller}});
  Wire region = interpolation.coordinates == Coordinates::kCropAndResize ? node.input(1) : nullptr;
  if (region != nullptr) region = CastTo(node.builder(), region, ElementType::kFloat64);
  return AddResize(node,
                   {interpolation, policy, node.Float("extrapolation_value"), node.IntList("axes")},
                   region, node.input(2), node.input(3));
}

constexpr ImportRow kRows[] = {
    {"Resize", ImportResize},
    {"Upsample", ImportUpsample},
};

}  // namespace

ImportRows ResizeImports() { return kRows; }

}  // namespace sanderling
