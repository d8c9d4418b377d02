#include "ops/vision/sampling.h"

#include <cstdint>

#include "base/function_ref.h"
#include "onnx/import/convolution/window_attributes.h"
#include "onnx/import/row.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/indexing/gather.h"
#include "ops/movement/concat.h"
#include "ops/movement/slice.h"
#include "ops/movement/views.h"
#include "ops/products/matmul.h"
#include "ops/shapes/range.h"
#include "ops/shapes/shape_queries.h"
#include "ops/vision/crops.h"
#include "ops/vision/detection.h"

namespace sanderling {
namespace {

Wires ImportRoiAlign(const SourceNode& node) {
  const RegionOptions options{
      node.Meaning<RegionPooling>(
          "mode", {{"avg", RegionPooling::kAlignedMean}, {"max", RegionPooling::kAlignedMax}}),
      node.Float("spatial_scale"),
      node.Choice("coordinate_transformation_mode", {"output_half_pixel", "half_pixel"}) == 1,
      node.Int("sampling_ratio")};
  return node.Become<PoolOverRegions>(options, node.Int("output_height"), node.Int("output_width"));
}

Wires ImportMaxRoiPool(const SourceNode& node) {
  const Ints sizes = node.IntList("pooled_shape");
  Require(sizes.size() == 2, "pooled_shape must have 2 sizes, not {}", sizes.size());
  return node.Become<PoolOverRegions>(
      RegionOptions{RegionPooling::kWholePixelMax, node.Float("spatial_scale")}, sizes[0],
      sizes[1]);
}

Wires ImportCropAndResize(const SourceNode& node) {
  if (node.input(0)->fact.type() == ElementType::kFloat64) {
    Fail(ErrorCode::kUnsupported, "float64 images are not supported");
  }
  return node.Become<CropAndResize>(CropOptions{node.Choice("mode", {"bilinear", "nearest"}) == 1,
                                                node.Float("extrapolation_value")});
}

// Samples the places of the strings, counted from 1 so that 0 is the empty string around them.
Wire SampleStrings(Builder& builder, Wire strings, FunctionRef<Wire(Wire)> sample) {
  const Wire blank = builder.Constant(Tensor(ElementType::kString, {1}));
  const Wire table = Concatenated(builder, {blank, Reshaped(builder, strings, Ints{-1})});
  const Wire places = Sliced(builder, CountUpTo(builder, SizesOf(builder, table)), 0, 1, INT64_MAX);
  return builder.Add<Gather>({table, sample(Reshaped(builder, places, SizesOf(builder, strings)))});
}

Wires ImportGridSample(const SourceNode& node) {
  Builder& builder = node.builder();
  const auto filter = node.opset() < 20
                          ? node.Meaning<SampleFilter>("mode", {{"bilinear", SampleFilter::kLinear},
                                                                {"nearest", SampleFilter::kNearest},
                                                                {"bicubic", SampleFilter::kCubic}})
                          : node.Meaning<SampleFilter>("mode", {{"linear", SampleFilter::kLinear},
                                                                {"nearest", SampleFilter::kNearest},
                                                                {"cubic", SampleFilter::kCubic}});
  const auto edge =
      node.Meaning<SampleEdge>("padding_mode", {{"zeros", SampleEdge::kZeros},
                                                {"border", SampleEdge::kBorder},
                                                {"reflection", SampleEdge::kReflection}});
  const auto sample = [&](Wire image) {
    const ElementType type = image->fact.type();
    const ElementType real = IsFloat(type) ? ComputeType(type) : ElementType::kFloat64;
    const Wire samples = builder.Add<GridSample>(
        {ImplicitCastTo(builder, image, real), ImplicitCastTo(builder, node.input(1), real)},
        filter, edge, node.Flag("align_corners"));
    return IsFloat(type) ? ImplicitCastTo(builder, samples, type) : CastTo(builder, samples, type);
  };
  if (node.input(0)->fact.type() != ElementType::kString) return {sample(node.input(0))};
  Require(filter == SampleFilter::kNearest, "strings can be sampled only in the mode nearest");
  return {SampleStrings(builder, node.input(0), sample)};
}

// One product for each image and group: [outputs, channels * taps] by [channels * taps, positions].
Wires ImportDeformConv(const SourceNode& node) {
  Builder& builder = node.builder();
  const int64_t groups = node.Int("group");
  const Wire windows =
      node.Become<DeformedWindows>(ReadWindow(node), groups, node.Int("offset_group"))[0];
  const Wire weights = builder.Add<Flatten>({node.input(1)}, 1);
  const Wire group_count = builder.Constant(Ints{groups});
  const Wire images = SizeOfAxis(builder, windows, 0);
  const Wire outputs = SizeOfAxis(builder, weights, 0);
  const Wire depth = SizeOfAxis(builder, weights, 1);
  const Wire positions = SizeOfAxis(builder, builder.Add<Flatten>({windows}, 2), 1);
  const auto shaped = [&](Wire x, const Wires& sizes) {
    return Reshaped(builder, x, Concatenated(builder, sizes));
  };
  const Wire group_outputs = Apply(builder, BinaryKind::kDiv, outputs, group_count);
  Wire product = MatrixProduct(builder, shaped(weights, {group_count, group_outputs, depth}),
                               shaped(windows, {images, group_count, depth, positions}));
  if (node.input(3) != nullptr) {
    const Wire bias =
        shaped(node.input(3), {group_count, group_outputs, builder.Constant(Ints{1})});
    product = Apply(builder, BinaryKind::kAdd, product, bias);
  }
  return {shaped(product, {images, outputs, SizesOf(builder, windows, 2)})};
}

constexpr ImportRow kRows[] = {
    {"AffineGrid",
     [](const SourceNode& node) { return node.Become<AffineGrid>(node.Flag("align_corners")); },
     kWidenFloats},
    {"DeformConv", ImportDeformConv, kWidenFloats},
    {"GridSample", ImportGridSample},
    {"MaxRoiPool", ImportMaxRoiPool, kWidenFloats},
    {"NonMaxSuppression",
     [](const SourceNode& node) {
       return node.Become<NonMaxSuppression>(node.Flag("center_point_box"));
     }},
    {"RoiAlign", ImportRoiAlign, kWidenFloats},
    {"com.microsoft.CropAndResize", ImportCropAndResize, kWidenFloats},
};

}  // namespace

ImportRows SamplingImports() { return kRows; }

}  // namespace sanderling
