#include "ops/convolution/conv.h"

#include <utility>

#include "base/checked.h"
#include "kernels/movement/strided_copy.h"

namespace sanderling {
namespace {

std::span<const Dim> Taps(const Dims& weights) { return std::span(weights).subspan(2); }

}  // namespace

Convolution::Convolution(TransposedWindow geometry, int64_t groups, bool transposed)
    : FusingOp(transposed ? "ConvTranspose" : "Conv", 3, {.weights = InputSet(1), .affine = true}),
      geometry_(std::move(geometry)),
      groups_(groups),
      transposed_(transposed) {}

Conv::Conv(Window window, int64_t groups) : Convolution({std::move(window)}, groups, false) {}

ConvTranspose::ConvTranspose(TransposedWindow window, int64_t groups)
    : Convolution(std::move(window), groups, true) {}

Facts Convolution::Infer(const Inputs& in) const {
  const ElementType type = in[0].type();
  Require(type == ElementType::kFloat32 || type == ElementType::kFloat64,
          "there is no convolution of {}", type);
  Require(in[1].type() == type && (!in.has(2) || in[2].type() == type),
          "the weights and the bias must be {}, like the input", type);
  Require(groups_ >= 1 && groups_ <= kMaxElements, "group is {} but must be in [1, {}]", groups_,
          kMaxElements);
  if (!in[1].has_rank()) {
    return {in[0].has_rank() ? Fact::OfRank(type, in[0].rank()) : Fact::Unranked(type)};
  }
  const Dims& weights = in[1].dims();
  const Fact input = in[0].has_rank() ? in[0].Like() : Fact::OfRank(type, weights.size());
  const std::span<const Dim> spatial = SpatialSizes(input.dims());
  Require(weights.size() == input.rank(), "the input has rank {} but the weights have rank {}",
          input.rank(), weights.size());

  Require(!weights[0].is_integer() || weights[0].value() % groups_ == 0,
          "the {} channels of the weights do not divide into {} groups", weights[0], groups_);
  const Dim inputs = transposed_ ? weights[0] : weights[1] * groups_;
  const Dim outputs = transposed_ ? weights[1] * groups_ : weights[0];
  Require(MayEqual(input.dim(-1), inputs), "the input has {} channels but the weights expect {}",
          input.dim(-1), inputs);
  Require(!in[2].has_rank() || (in[2].rank() == 1 && MayEqual(in[2].dim(0), outputs)),
          "the bias is {} but the weights make {} channels", in[2], outputs);

  Dims sizes = transposed_ ? geometry_.OutputSizes(spatial, Taps(weights))
                           : window().OutputSizes(spatial, Taps(weights));
  return {Fact(type, ImageSizes(input.dim(0), std::move(sizes), outputs))};
}

std::optional<size_t> Convolution::OutputChannelAxis(const Fact& weights) const {
  if (!transposed_) return 0;
  if (groups_ == 1) return 1;
  const bool is_depthwise = weights.dim(0) == groups_ && weights.dim(1) == 1;
  return is_depthwise ? std::optional<size_t>(0) : std::nullopt;
}

ConvShape Convolution::FilterFor(const Inputs& in) const {
  const Dims& weights = in[1].dims();
  const auto split = static_cast<size_t>(weights[0].value() / groups_);
  const auto whole = static_cast<size_t>(weights[1].value());
  ConvShape shape{.groups = static_cast<size_t>(groups_),
                  .group_inputs = transposed_ ? split : whole,
                  .group_outputs = transposed_ ? whole : split,
                  .window = {.rank = weights.size() - 2}};
  // Weights without channels are empty however large their kernel is.
  CheckedBytes({static_cast<uint64_t>(Product(Taps(weights)).value())});
  for (size_t axis = 0; axis < shape.window.rank; ++axis) {
    shape.window.axes[axis] = {.kernel = static_cast<int>(Taps(weights)[axis].value()),
                               .stride = static_cast<int>(window().stride(axis)),
                               .dilation = static_cast<int>(window().dilation(axis))};
  }
  return shape;
}

ConvShape Convolution::ShapeFor(const Inputs& in) const {
  const Dims& weights = in[1].dims();
  const std::span<const Dim> spatial = SpatialSizes(in[0].dims());
  ConvShape shape = FilterFor(in);
  shape.batch = in[0].dim(0).value();
  shape.window = transposed_ ? geometry_.Resolve(spatial, Taps(weights))
                             : window().Resolve(spatial, Taps(weights));
  return shape;
}

Packing Convolution::PackingFor(const Inputs& in, bool may_round) const {
  ConvShape filter = FilterFor(in);
  filter.may_round = may_round;
  const FilterLayout* layout = &LayoutFor(filter, transposed_);
  return {Format("{} groups={} strides={} dilations={}", layout->name, groups_, window().strides,
                 window().dilations),
          layout->bytes(filter), [=](const Call& call, std::byte* packed) {
            layout->pack(filter, call.in<float>(1), reinterpret_cast<float*>(packed));
          }};
}

Kernel Convolution::OnPacked(const Inputs& in, bool may_round, bool channels_first) const {
  ConvShape shape = ShapeFor(in);
  shape.may_round = may_round;
  const ConvAlgorithm* algorithm = LayoutFor(shape, transposed_).algorithm;
  if (algorithm == nullptr) algorithm = &FastestOnPanels(shape);
  shape.channels_first = channels_first && algorithm == &kPlanarConv;
  // The other algorithms get their input turned, at the start of the scratch memory.
  StridedCopy turn;
  size_t turned_bytes = 0;
  if (channels_first && !shape.channels_first) {
    const Shape sizes = in[0].shape();
    const Shape merged{sizes[0], static_cast<int64_t>(shape.input_pixels()), sizes.back()};
    turn = {
        sizeof(float), merged, {Shape{merged[1] * merged[2], 1, merged[1]}}, {merged.Strides()}};
    turned_bytes = RoundUp(CheckedBytes({sizes.Count(), sizeof(float)}), Buffer::kAlignment);
  }
  const size_t turned_count = turned_bytes / sizeof(float);
  return Kernel([=, this](const Call& call) {
           turn(call.in(0), call.scratch());
           algorithm->run(shape,
                          {.input = turned_count > 0 ? call.scratch<float>() : call.in<float>(0),
                           .weights = call.in<float>(1),
                           .bias = call.in<float>(2),
                           .output = call.out<float>(),
                           .scratch = call.scratch<float>() + turned_count,
                           .epilogue = BindEpilogue(call)});
         })
      .WithScratch(CheckedBytes({uint64_t{turned_bytes} + algorithm->scratch_bytes(shape)}))
      .Pausable();
}

Kernel Convolution::Prepare(const Inputs& in, const Facts& /*out*/) const {
  if (in[0].type() == ElementType::kFloat32) {
    return PackingFirst(PackingFor(in, /*may_round=*/false), OnPacked(in, /*may_round=*/false));
  }
  return [shape = ShapeFor(in), this](const Call& call) {
    ConvolveFloat64(shape, transposed_, call.in<double>(0), call.in<double>(1), call.in<double>(2),
                    call.out<double>());
  };
}

Cost Convolution::Count(const Inputs& in, const Facts& out) const {
  if (!in[1].has_rank()) return {.multiply_adds = Dim::Unknown()};
  const Dim per_element = Product(std::span(in[1].dims()).subspan(1));
  return {.multiply_adds = (transposed_ ? in[0] : out[0]).count() * per_element};
}

}  // namespace sanderling
