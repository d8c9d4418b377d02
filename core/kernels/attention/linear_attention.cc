#include "kernels/attention/linear_attention.h"

#include <algorithm>
#include <cmath>

#include "base/thread_pool.h"
#include "kernels/products/gemm.h"

namespace sanderling {
namespace {

void AddScaled(float factor, const float* __restrict row, float* __restrict sum, size_t count) {
  for (size_t i = 0; i < count; ++i) sum[i] += factor * row[i];
}

void Scale(float factor, float* row, size_t count) {
  for (size_t i = 0; i < count; ++i) row[i] *= factor;
}

// `slot` counts the heads of all steps. Its first output holds the value to write until it is read.
void Step(const LinearAttentionJob& job, const LinearAttentionOperands& operands, size_t slot,
          float* state) {
  const size_t width = job.value_size;
  const float* key = operands.key + slot * job.key_size;
  const float* query = operands.query + slot * job.queries_per_head * job.key_size;
  float* output = operands.output + slot * job.queries_per_head * width;
  float* written = output;
  std::copy_n(operands.value + slot * width, width, written);
  float kept = 1;
  for (size_t k = 0; k < job.key_size; ++k) {
    if (operands.decay != nullptr) {
      if (k < job.decays_per_head) kept = std::exp(operands.decay[slot * job.decays_per_head + k]);
      Scale(kept, state + k * width, width);
    }
    if (operands.rate != nullptr) AddScaled(-key[k], state + k * width, written, width);
  }
  if (operands.rate != nullptr) {
    Scale(operands.rate[job.rates_per_step == 1 ? slot / job.heads : slot], written, width);
  }
  for (size_t k = 0; k < job.key_size; ++k) AddScaled(key[k], written, state + k * width, width);
  Multiply({job.queries_per_head, job.key_size, width, query, job.key_size,
            Panels::InPlace(state, width), output, width});
  Scale(job.scale, output, job.queries_per_head * width);
}

}  // namespace

void AttendLinearly(const LinearAttentionJob& job, const LinearAttentionOperands& operands) {
  const size_t state_size = job.key_size * job.value_size;
  ParallelFor(job.batch * job.heads, ItemCost({job.steps, state_size, 8}),
              [&](size_t begin, size_t end, size_t /*thread*/) {
                for (size_t lane = begin; lane < end; ++lane) {
                  for (size_t step = 0; step < job.steps; ++step) {
                    const size_t token = lane / job.heads * job.steps + step;
                    Step(job, operands, token * job.heads + lane % job.heads,
                         operands.states + lane * state_size);
                  }
                }
              });
}

}  // namespace sanderling
