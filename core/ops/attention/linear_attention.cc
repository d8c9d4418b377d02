#include "ops/attention/linear_attention.h"

#include <cmath>
#include <cstddef>
#include <cstring>

#include "kernels/attention/linear_attention.h"
#include "ops/operands.h"

namespace sanderling {

LinearAttention::LinearAttention(int64_t query_heads, int64_t key_heads, float scale)
    : Op("LinearAttention"), query_heads_(query_heads), key_heads_(key_heads), scale_(scale) {}

Facts LinearAttention::Infer(const Inputs& in) const {
  Require(query_heads_ > 0 && key_heads_ > 0 && query_heads_ % key_heads_ == 0,
          "q_num_heads ({}) must be a positive multiple of kv_num_heads ({})", query_heads_,
          key_heads_);
  const Fact query = Ranked(in[0], 3, "the query");
  const Dim batch = query.dim(0);
  const Dim steps = query.dim(1);
  const Dim key_size = query.dim(2) / query_heads_;
  const Dim value_size = Ranked(in[2], 3, "the value").dim(2) / key_heads_;
  Require(key_size != 0, "the query has no elements for a head");
  RequireSizes(query, {batch, steps, key_size * query_heads_}, "the query");
  RequireSizes(in[1], {batch, steps, key_size * key_heads_}, "the key");
  RequireSizes(in[2], {batch, steps, value_size * key_heads_}, "the value");
  const Fact state(query.type(), {batch, key_heads_, key_size, value_size});
  RequireSizes(in[3], state.dims(), "past_state");
  const auto require_either = [&](const Fact& fact, Dim narrow, Dim wide, const char* role) {
    const bool is_narrow = MayEqual(Ranked(fact, 3, role).dim(2), narrow);
    RequireSizes(fact, {batch, steps, is_narrow ? narrow : wide}, role);
  };
  if (in.has(4)) require_either(in[4], key_heads_, key_size * key_heads_, "decay");
  if (in.has(5)) require_either(in[5], 1, key_heads_, "beta");
  return {Fact(query.type(), {batch, steps, value_size * query_heads_}), state};
}

Kernel LinearAttention::Prepare(const Inputs& in, const Facts& out) const {
  const Shape state = out[1].shape();
  const size_t heads = state[1];
  const size_t key_size = state[2];
  const LinearAttentionJob job{state.Count(0, 1),
                               in[0].shape().Count(1, 2),
                               heads,
                               static_cast<size_t>(query_heads_ / key_heads_),
                               key_size,
                               state.Count(3),
                               in.has(4) ? in[4].shape().Count(2) / heads : 0,
                               in.has(5) ? in[5].shape().Count(2) : 0,
                               scale_ != 0 ? scale_ : 1 / std::sqrt(static_cast<float>(key_size))};
  return [job](const Call& call) {
    if (call.has(3)) {
      std::memcpy(call.out(1), call.in(3), call.output(1).byte_size());
    } else {
      std::memset(call.out(1), 0, call.output(1).byte_size());
    }
    AttendLinearly(job, {call.in<float>(0), call.in<float>(1), call.in<float>(2), call.in<float>(4),
                         call.in<float>(5), call.out<float>(1), call.out<float>(0)});
  };
}

}  // namespace sanderling
