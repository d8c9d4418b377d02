#include "kernels/learning/pairwise_votes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sanderling {
namespace {

// LIBSVM's, whose results a converted model should give.
constexpr double kLeastProbability = 1e-7;
constexpr double kTolerance = 0.005;
constexpr size_t kLeastRounds = 100;

// The matrix Q whose form p'Qp measures how far p is from the pairs' probabilities.
void FillDisagreement(const PairwiseClassifiers& machine, const double* scores, double* q) {
  const size_t classes = machine.classes;
  std::fill_n(q, classes * classes, 0);
  for (size_t i = 0, pair = 0; i < classes; ++i) {
    for (size_t j = i + 1; j < classes; ++j, ++pair) {
      const double logit = scores[pair] * machine.platt_slopes[pair] + machine.platt_offsets[pair];
      const double first =
          std::clamp(1 / (1 + std::exp(logit)), kLeastProbability, 1 - kLeastProbability);
      q[i * classes + i] += (1 - first) * (1 - first);
      q[j * classes + j] += first * first;
      q[i * classes + j] = q[j * classes + i] = -first * (1 - first);
    }
  }
}

}  // namespace

size_t ScorePairs(const PairwiseClassifiers& machine, const double* kernels, double* scores,
                  double* wins) {
  const int64_t* first = machine.first_vector;
  const auto share = [&](size_t own, size_t row) {
    const float* coefficients = machine.coefficients + row * first[machine.classes];
    return std::inner_product(kernels + first[own], kernels + first[own + 1],
                              coefficients + first[own], 0.0);
  };
  std::fill_n(wins, machine.classes, 0);
  for (size_t i = 0, pair = 0; i < machine.classes; ++i) {
    for (size_t j = i + 1; j < machine.classes; ++j, ++pair) {
      scores[pair] = share(i, j - 1) + share(j, i) + machine.offsets[pair];
      ++wins[scores[pair] > 0 ? i : j];
    }
  }
  return std::max_element(wins, wins + machine.classes) - wins;
}

void CouplePairs(const PairwiseClassifiers& machine, const double* scores, double* probabilities,
                 double* scratch) {
  const size_t classes = machine.classes;
  double* const p = probabilities;
  double* const qp = scratch;
  double* const q = scratch + classes;
  FillDisagreement(machine, scores, q);
  std::fill_n(p, classes, 1 / static_cast<double>(classes));
  for (size_t round = 0; round < std::max(kLeastRounds, classes); ++round) {
    for (size_t i = 0; i < classes; ++i)
      qp[i] = std::inner_product(p, p + classes, q + i * classes, 0.0);
    double pqp = std::inner_product(p, p + classes, qp, 0.0);
    const auto is_off = [&](double entry) { return std::abs(entry - pqp) * classes >= kTolerance; };
    if (std::none_of(qp, qp + classes, is_off)) return;
    for (size_t i = 0; i < classes; ++i) {
      const double* row = q + i * classes;
      const double change = (pqp - qp[i]) / row[i];
      const double total = 1 + change;
      p[i] += change;
      pqp = (pqp + change * (change * row[i] + 2 * qp[i])) / (total * total);
      for (size_t j = 0; j < classes; ++j) {
        qp[j] = (qp[j] + change * row[j]) / total;
        p[j] /= total;
      }
    }
  }
}

}  // namespace sanderling
