#include "kernels/attention/linear_attention.h"

#include <algorithm>
#include <cmath>

#include "base/thread_pool.h"
#include "kernels/products/gemm.h"
#include "kernels/simd/simd.h"
#include "kernels/simd/unroll.h"

namespace sanderling {
namespace {

// With the sums and what is written, four vectors of a row fill eight registers.
constexpr size_t kStripVectors = 4;

// The operands of one head for one token.
struct Step {
  const float* queries;
  const float* key;
  const float* value;
  const float* kept;  // The share of each row of the state that survives.
  const float* rate;
  float* state;
  float* outputs;
};

// The columns of a state do not mix, so a strip of them is updated and read in one pass. A strip
// of one vector may be the last, and narrower.
template <size_t kVectors>
void UpdateStrip(const LinearAttentionJob& job, const Step& step, size_t column) {
  const size_t width = job.value_size;
  const size_t lanes = kVectors == 1 ? width - column : kLanes;
  F32x4 sums[kVectors];
  // Sets the sums to `weights` times the strip, whose vectors pass through `visit`.
  const auto sum_rows = [&](const float* weights, auto visit) SANDERLING_INLINE_LAMBDA {
    Unroll<kVectors>([&](auto i) { sums[i] = Splat(0); });
    float* row = step.state + column;
#pragma clang loop unroll(disable)
    for (size_t k = 0; k < job.key_size; ++k, row += width) {
      const F32x4 weight = LoadSplat(weights + k);
      const F32x4 kept = LoadSplat(step.kept + k);
      const F32x4 key = LoadSplat(step.key + k);
      Unroll<kVectors>([&](auto i) SANDERLING_INLINE_LAMBDA {
        sums[i] = visit(row + i * kLanes, i, weight, kept, key, sums[i]);
      });
    }
  };

  F32x4 written[kVectors];
  Unroll<kVectors>([&](auto i) { written[i] = Load4(step.value + column + i * kLanes); });
  if (step.rate != nullptr) {
    sum_rows(step.key, [](float* at, auto, F32x4 weight, F32x4 kept, F32x4, F32x4 sum) {
      return MultiplyAdd(weight * kept, Load4(at), sum);
    });
    Unroll<kVectors>([&](auto i) { written[i] = (written[i] - sums[i]) * LoadSplat(step.rate); });
  }
  sum_rows(step.queries, [&](float* at, auto i, F32x4 weight, F32x4 kept, F32x4 key, F32x4 sum) {
    const F32x4 updated = MultiplyAdd(key, written[i], Load4(at) * kept);
    StoreFirst(updated, at, lanes);
    return MultiplyAdd(weight, updated, sum);
  });
  Unroll<kVectors>([&](auto i) {
    StoreFirst(sums[i] * Splat(job.scale), step.outputs + column + i * kLanes, lanes);
  });
}

void Advance(const LinearAttentionJob& job, const Step& step, size_t queries) {
  const size_t width = job.value_size;
  size_t column = 0;
  for (; column + kStripVectors * kLanes <= width; column += kStripVectors * kLanes) {
    UpdateStrip<kStripVectors>(job, step, column);
  }
  for (; column < width; column += kLanes) UpdateStrip<1>(job, step, column);
  if (queries == 1) return;
  float* others = step.outputs + width;
  Multiply({queries - 1, job.key_size, width, step.queries + job.key_size, job.key_size,
            Panels::InPlace(step.state, width), others, width});
  for (size_t i = 0; i < (queries - 1) * width; ++i) others[i] *= job.scale;
}

// `lane` counts the heads of all batch entries.
void AttendHead(const LinearAttentionJob& job, const LinearAttentionOperands& operands, size_t lane,
                float* kept) {
  const size_t head = lane % job.heads;
  const size_t queries = std::max<size_t>(job.query_heads / job.heads, 1);
  const size_t state_size = job.key_size * job.value_size;
  float* state = operands.states + lane * state_size;
  if (operands.past != nullptr) {
    std::copy_n(operands.past + lane * state_size, state_size, state);
  } else {
    std::fill_n(state, state_size, 0.0f);
  }
  std::fill_n(kept, job.key_size, 1.0f);
  for (size_t i = 0; i < job.steps; ++i) {
    const size_t token = lane / job.heads * job.steps + i;
    const size_t slot = token * job.heads + head;
    if (operands.decay != nullptr) {
      const float* decay = operands.decay + slot * job.decays_per_head;
      std::transform(decay, decay + job.decays_per_head, kept, [](float x) { return std::exp(x); });
      std::fill(kept + job.decays_per_head, kept + job.key_size, kept[0]);
    }
    const auto shared = [&](const float* x, size_t count) {
      return x + (token * count + static_cast<size_t>(uint64_t{head} * count / job.heads)) *
                     job.key_size;
    };
    Advance(job,
            {shared(operands.query, job.query_heads), shared(operands.key, job.key_heads),
             operands.value + slot * job.value_size, kept,
             operands.rate != nullptr ? operands.rate + (job.rates_per_step == 1 ? token : slot)
                                      : nullptr,
             state, operands.output + slot * queries * job.value_size},
            queries);
    if (operands.trajectory != nullptr) {
      std::copy_n(state, state_size, operands.trajectory + slot * state_size);
    }
  }
}

}  // namespace

void AttendLinearly(const LinearAttentionJob& job, const LinearAttentionOperands& operands) {
  ParallelFor(job.batch * job.heads, ItemCost({job.steps + 1, job.key_size, job.value_size, 4}),
              [&](size_t begin, size_t end, size_t thread) {
                for (size_t lane = begin; lane < end; ++lane) {
                  AttendHead(job, operands, lane, operands.scratch + thread * job.key_size);
                }
              });
}

}  // namespace sanderling
