#include "session/sampler.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/error.h"
#include "kernels/reduction/softmax.h"

namespace sanderling {
namespace {

// A million tokens this far below the likeliest are together less likely than one in a million.
constexpr float kNegligible = -28;

struct Candidate {
  float weight;
  int32_t token;

  bool operator<(const Candidate& other) const {
    return weight < other.weight || (weight == other.weight && token > other.token);
  }
};

void Penalize(std::span<float> logits, std::span<const int64_t> sequence, float penalty) {
  std::vector<bool> is_done(logits.size());
  for (const int64_t token : sequence) {
    if (token >= std::ssize(logits) || is_done[token]) continue;
    is_done[token] = true;
    logits[token] *= logits[token] < 0 ? penalty : 1 / penalty;
  }
}

double TotalOf(std::span<const Candidate> candidates) {
  double total = 0;
  for (const Candidate& candidate : candidates) total += candidate.weight;
  return total;
}

// The likeliest, until there are `count` or they weigh `mass`. A heap sorts no more than that.
std::span<Candidate> Likeliest(std::span<Candidate> candidates, size_t count, double mass) {
  std::ranges::make_heap(candidates, std::less<>());
  size_t taken = 0;
  do {
    mass -= candidates[0].weight;
    std::ranges::pop_heap(candidates.first(candidates.size() - taken++), std::less<>());
  } while (taken < std::min(count, candidates.size()) && mass > 0);
  return candidates.last(taken);
}

}  // namespace

int64_t Sampler::Choose(std::span<float> logits, std::span<const int64_t> sequence) {
  if (options_.repetition_penalty != 1) Penalize(logits, sequence, options_.repetition_penalty);
  const float largest = RowMax(logits.data(), logits.size());
  Require(std::isfinite(largest), "the largest of the logits is {}", largest);
  if (options_.temperature == 0) return std::ranges::find(logits, largest) - logits.begin();

  std::vector<Candidate> all;
  for (int32_t token = 0; token < std::ssize(logits); ++token) {
    const float exponent = (logits[token] - largest) / options_.temperature;
    if (exponent > kNegligible) all.push_back({std::exp(exponent), token});
  }
  std::span<Candidate> candidates = all;
  if (options_.top_k > 0) candidates = Likeliest(candidates, options_.top_k, INFINITY);
  if (options_.top_p < 1)
    candidates = Likeliest(candidates, SIZE_MAX, options_.top_p * TotalOf(candidates));

  double rest = 0;
  random_.FillUniform(&rest, 1);
  rest *= TotalOf(candidates);
  for (const Candidate& candidate : candidates) {
    rest -= candidate.weight;
    if (rest < 0) return candidate.token;
  }
  return candidates.back().token;
}

}  // namespace sanderling
