#include "ops/reduction/likelihood_loss.h"

#include <algorithm>
#include <utility>

#include "kernels/reduction/axis_view.h"
#include "ops/float_operands.h"

namespace sanderling {
namespace {

enum Input : uint8_t { kScores, kLabels, kWeights };

void SetNumber(const Tensor& tensor, size_t index, double value) {
  if (tensor.type() == ElementType::kFloat32) {
    tensor.data<float>()[index] = static_cast<float>(value);
  } else {
    tensor.data<double>()[index] = value;
  }
}

}  // namespace

LikelihoodLoss::LikelihoodLoss(LossReduction reduction, std::optional<int64_t> ignored_label)
    : Op("LikelihoodLoss"), reduction_(reduction), ignored_label_(ignored_label) {}

Facts LikelihoodLoss::Infer(const Inputs& in) const {
  const Fact& scores = in[kScores];
  RequireWideFloat(scores);
  if (scores.has_rank()) {
    Require(scores.rank() >= 2, "the scores need a batch axis and a class axis");
    Dims samples = scores.dims();
    samples.erase(samples.begin() + 1);
    Require(!in[kLabels].has_rank() || std::ranges::equal(samples, in[kLabels].dims(), MayEqual),
            "the labels must have the shape {}", samples);
    Require(!in.has(kWeights) || MayEqual(in[kWeights].count(), scores.dim(1)),
            "each of the {} classes needs one weight", scores.dim(1));
  }
  if (reduction_ == LossReduction::kNone) return {in[kLabels].Like(scores.type())};
  return {Fact(scores.type(), {})};
}

Kernel LikelihoodLoss::Prepare(const Inputs& in, const Facts& out) const {
  return [this, view = AxisView::Of(in[kScores].shape(), 1, 2)](const Call& call) {
    double total_loss = 0;
    double total_weight = 0;
    for (size_t sample = 0; sample < view.lines(); ++sample) {
      const int64_t label = call.input(kLabels).IntAt(sample);
      double loss = 0;
      if (label != ignored_label_) {
        Require(label >= 0 && std::cmp_less(label, view.extent),
                "the label {} is not one of the {} classes", label, view.extent);
        const auto index = static_cast<size_t>(label);
        const double weight = call.has(kWeights) ? call.input(kWeights).NumberAt(index) : 1;
        loss = -weight * call.input(kScores).NumberAt(view.Start(sample) + index * view.inner);
        total_weight += weight;
      }
      total_loss += loss;
      if (reduction_ == LossReduction::kNone) SetNumber(call.output(0), sample, loss);
    }
    if (reduction_ == LossReduction::kMean) total_loss /= total_weight;
    if (reduction_ != LossReduction::kNone) SetNumber(call.output(0), 0, total_loss);
  };
}

}  // namespace sanderling
