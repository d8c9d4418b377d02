// The one-against-one classifiers of a support vector machine, laid out as by LIBSVM.
#ifndef SANDERLING_KERNELS_LEARNING_PAIRWISE_VOTES_H_
#define SANDERLING_KERNELS_LEARNING_PAIRWISE_VOTES_H_

#include <cstddef>
#include <cstdint>

namespace sanderling {

struct PairwiseClassifiers {
  size_t pairs() const { return classes * (classes - 1) / 2; }

  size_t classes;
  const int64_t* first_vector;  // Of each class, and then the number of support vectors.
  const float* coefficients;    // [classes - 1, vectors]
  const float* offsets;         // One for each pair, as are the next two.
  const float* platt_slopes;
  const float* platt_offsets;
};

// Fills the score of each pair from a row's kernel values, and gives the class with the most wins.
// `wins` has one entry for each class.
size_t ScorePairs(const PairwiseClassifiers& machine, const double* kernels, double* scores,
                  double* wins);

// The probabilities that best agree with those of the pairs, by the second method of Wu, Lin and
// Weng (2004). `scratch` has `classes * (classes + 1)` entries.
void CouplePairs(const PairwiseClassifiers& machine, const double* scores, double* probabilities,
                 double* scratch);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_LEARNING_PAIRWISE_VOTES_H_
