#include "ops/learning/pairwise_votes.h"

#include <cstdint>

#include "base/checked.h"
#include "kernels/learning/pairwise_votes.h"
#include "ops/operands.h"

namespace sanderling {

PairwiseVotes::PairwiseVotes(const Ints& vectors_per_class)
    : Op("PairwiseVotes"), classes_(vectors_per_class.size()), first_vector_{0} {
  Require(classes_ >= 2, "vectors_per_class must have at least 2 classes");
  for (const int64_t count : vectors_per_class) {
    Require(count >= 0, "a class cannot have {} support vectors", count);
    first_vector_.push_back(CheckedAdd(first_vector_.back(), count));
  }
}

Facts PairwiseVotes::Infer(const Inputs& in) const {
  const Dim classes = static_cast<int64_t>(classes_);
  const Dim pairs = classes * (classes - 1) / 2;
  const Dim rows = Ranked(in[0], 2, "the kernel values").dim(0);
  RequireSizes(in[0], {rows, first_vector_.back()}, "the kernel values");
  RequireSizes(in[1], {(classes - 1) * first_vector_.back()}, "coefficients");
  RequireSizes(in[2], {pairs}, "rho");
  RequireSizes(in[3], {pairs}, "prob_a");
  RequireSizes(in[4], {pairs}, "prob_b");
  return {Fact(ElementType::kInt64, {rows}),
          Fact(ElementType::kFloat64, {rows, in.has(3) ? classes : pairs})};
}

Kernel PairwiseVotes::Prepare(const Inputs& /*in*/, const Facts& /*out*/) const {
  return Kernel([this](const Call& call) {
           const PairwiseClassifiers machine{classes_,          first_vector_.data(),
                                             call.in<float>(1), call.in<float>(2),
                                             call.in<float>(3), call.in<float>(4)};
           auto* const pairs = call.scratch<double>();
           double* const spare = pairs + machine.pairs();
           const auto* kernels = call.in<double>(0);
           auto* scores = call.out<double>(1);
           for (uint64_t& winner : call.output(0).span<uint64_t>()) {
             winner = ScorePairs(machine, kernels, call.has(3) ? pairs : scores, spare);
             if (call.has(3)) CouplePairs(machine, pairs, scores, spare);
             kernels += first_vector_.back();
             scores += call.output(1).shape()[1];
           }
         })
      .WithScratch(CheckedBytes({2, classes_, classes_ + 1, sizeof(double)}));
}

}  // namespace sanderling
