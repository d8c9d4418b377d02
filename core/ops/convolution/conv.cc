#include "ops/convolution/conv.h"

#include <utility>

#include "base/checked.h"

namespace sanderling {
namespace {

std::span<const Dim> Taps(const Dims& weights) { return std::span(weights).subspan(2); }

// From float32 weights in ONNX's layout to the vector that an algorithm reads.
class PackFilter final : public Op {
 public:
  PackFilter(const ConvAlgorithm& algorithm, const ConvShape& shape)
      : Op("PackFilter"), algorithm_(algorithm), shape_(shape) {}

  Facts Infer(const Inputs&) const override {
    const auto count = static_cast<int64_t>(algorithm_.packed_bytes(shape_) / sizeof(float));
    return {Fact(ElementType::kFloat32, {count})};
  }

  Kernel Prepare(const Inputs&, const Facts&) const override {
    return
        [this](const Call& call) { algorithm_.pack(shape_, call.in<float>(0), call.out<float>()); };
  }

  std::optional<std::string> Attributes() const override {
    const WindowAxis& last = shape_.window.last();
    return Format("{} groups={} stride={} dilation={}", algorithm_.name, shape_.groups, last.stride,
                  last.dilation);
  }

 private:
  const ConvAlgorithm& algorithm_;
  ConvShape shape_;
};

}  // namespace

Convolution::Convolution(TransposedWindow geometry, int64_t groups, bool transposed)
    : FusingOp(transposed ? "ConvTranspose" : "Conv", 3),
      geometry_(std::move(geometry)),
      groups_(groups),
      transposed_(transposed) {}

Conv::Conv(Window window, int64_t groups) : Convolution({std::move(window)}, groups, false) {}

ConvTranspose::ConvTranspose(TransposedWindow window, int64_t groups)
    : Convolution(std::move(window), groups, true) {}

const Dims& Convolution::WeightSizes(const Inputs& in) const {
  return unpacked_sizes_ ? *unpacked_sizes_ : in[1].dims();
}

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
  const Dims& weights = WeightSizes(in);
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

ConvShape Convolution::FilterShape(const Dims& weights) const {
  const auto split = static_cast<size_t>(weights[0].value() / groups_);
  const auto whole = static_cast<size_t>(weights[1].value());
  ConvShape shape{.groups = static_cast<size_t>(groups_),
                  .group_inputs = transposed_ ? split : whole,
                  .group_outputs = transposed_ ? whole : split,
                  .window = {.rank = weights.size() - 2}};
  for (size_t axis = 0; axis < shape.window.rank; ++axis) {
    shape.window.axes[axis] = {.kernel = static_cast<int>(Taps(weights)[axis].value()),
                               .stride = static_cast<int>(window().stride(axis)),
                               .dilation = static_cast<int>(window().dilation(axis))};
  }
  return shape;
}

Kernel Convolution::Prepare(const Inputs& in, const Facts& /*out*/) const {
  const Dims& weights = WeightSizes(in);
  const std::span<const Dim> spatial = SpatialSizes(in[0].dims());
  // Weights without channels are empty however large their kernel is.
  CheckedBytes({static_cast<uint64_t>(Product(Taps(weights)).value())});
  ConvShape shape = FilterShape(weights);
  shape.batch = in[0].dim(0).value();
  shape.window = transposed_ ? geometry_.Resolve(spatial, Taps(weights))
                             : window().Resolve(spatial, Taps(weights));
  if (in[0].type() == ElementType::kFloat64) {
    return [shape, this](const Call& call) {
      ConvolveFloat64(shape, transposed_, call.in<double>(0), call.in<double>(1),
                      call.in<double>(2), call.out<double>());
    };
  }

  // Weights that are not packed yet are packed on each run, at the front of the scratch memory.
  const bool packs = !unpacked_sizes_;
  const ConvAlgorithm* algorithm =
      may_round_ && !transposed_ && WinogradPays(shape) ? &kWinogradConv : &Algorithm(shape);
  const size_t front = packs ? RoundUp(algorithm->packed_bytes(shape), Buffer::kAlignment) : 0;
  return Kernel([=, this](const Call& call) {
           auto* scratch = call.scratch<float>();
           if (packs) algorithm->pack(shape, call.in<float>(1), scratch);
           algorithm->run(shape, {.input = call.in<float>(0),
                                  .weights = packs ? scratch : call.in<float>(1),
                                  .bias = call.in<float>(2),
                                  .output = call.out<float>(),
                                  .scratch = &scratch[front / sizeof(float)],
                                  .epilogue = BindEpilogue(call)});
         })
      .WithScratch(CheckedBytes({uint64_t{front} + algorithm->scratch_bytes(shape)}))
      .Pausable();
}

const ConvAlgorithm& Convolution::Algorithm(const ConvShape& shape) const {
  if (transposed_) return kTransposedConv;
  const bool depthwise = shape.group_inputs == 1 && shape.groups > 1 && shape.window.rank <= 2;
  return depthwise ? kDepthwiseConv : kDirectConv;
}

Cost Convolution::Count(const Inputs& in, const Facts& out) const {
  if (!in[1].has_rank()) return {.multiply_adds = Dim::Unknown()};
  const Dim per_element = Product(std::span(WeightSizes(in)).subspan(1));
  return {.multiply_adds = (transposed_ ? in[0] : out[0]).count() * per_element};
}

std::optional<std::string> Convolution::Attributes() const {
  if (has_fused() || unpacked_sizes_) return std::nullopt;
  return Format("groups={} {} {} {}", groups_, window(), geometry_.output_padding,
                geometry_.output_shape);
}

Wire Convolution::WithPackedWeights(Builder& builder, const Node& node, bool may_round) const {
  Wires inputs = node.inputs;
  Convolution packed(geometry_, groups_, transposed_);
  packed.unpacked_sizes_ = inputs[1]->fact.dims();
  packed.may_round_ = may_round;
  const ConvShape shape = FilterShape(inputs[1]->fact.dims());
  inputs[1] = builder.Add<PackFilter>({inputs[1]}, Algorithm(shape), shape);
  return builder.Add(packed.WithFused(fused()), inputs);
}

}  // namespace sanderling
