// Attention through a running sum of outer products, one matrix for each head of values.
#ifndef SANDERLING_KERNELS_ATTENTION_LINEAR_ATTENTION_H_
#define SANDERLING_KERNELS_ATTENTION_LINEAR_ATTENTION_H_

#include <cstddef>

namespace sanderling {

// The operands are [batch, steps, heads * size], and the states [batch, heads, key, value].
struct LinearAttentionJob {
  size_t batch, steps, heads;
  // Consecutive heads share a query or a key if there are fewer. Each of more queries has an
  // output.
  size_t query_heads, key_heads;
  size_t key_size, value_size;
  size_t decays_per_head;  // 1, or `key_size`.
  size_t rates_per_step;   // 1, or `heads`.
  float scale;
};

struct LinearAttentionOperands {
  const float* query;
  const float* key;
  const float* value;
  const float* decay;  // Logarithms, or null for none.
  const float* rate;   // Of the delta rule, or null to write the values as they are.
  const float* past;   // The first states, or null for zeros.
  float* states;
  float* output;
  float* trajectory;  // Null, or takes the states after each step.
  float* scratch;     // `key_size` floats for each thread.
};

void AttendLinearly(const LinearAttentionJob& job, const LinearAttentionOperands& operands);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_ATTENTION_LINEAR_ATTENTION_H_
