#include "ops/attention/linear_attention.h"

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "ops/operands.h"

namespace sanderling {

LinearAttention::LinearAttention(int64_t query_heads, int64_t heads, float scale,
                                 bool keeps_trajectory)
    : Op("LinearAttention"),
      query_heads_(query_heads),
      heads_(heads),
      scale_(scale),
      keeps_trajectory_(keeps_trajectory) {}

Facts LinearAttention::Infer(const Inputs& in) const {
  Require(query_heads_ > 0 && heads_ > 0 &&
              std::max(query_heads_, heads_) % std::min(query_heads_, heads_) == 0,
          "one of q_num_heads ({}) and kv_num_heads ({}) must be a positive multiple of the other",
          query_heads_, heads_);
  const Fact query = Ranked(in[0], 3, "the query");
  const Dim batch = query.dim(0);
  const Dim steps = query.dim(1);
  const Dim key_size = query.dim(2) / query_heads_;
  const Dim value_size = Ranked(in[2], 3, "the value").dim(2) / heads_;
  Require(key_size != 0, "the query has no elements for a head");
  RequireSizes(query, {batch, steps, key_size * query_heads_}, "the query");
  const Dim keys = Ranked(in[1], 3, "the key").dim(2) / key_size;
  Require(keys != 0 && MayEqual(heads_ / keys * keys, heads_), "{} heads cannot share {} keys",
          heads_, keys);
  RequireSizes(in[1], {batch, steps, key_size * keys}, "the key");
  RequireSizes(in[2], {batch, steps, value_size * heads_}, "the value");
  const Fact state(query.type(), {batch, heads_, key_size, value_size});
  RequireSizes(in[3], state.dims(), "past_state");
  const auto require_either = [&](const Fact& fact, Dim narrow, Dim wide, const char* role) {
    const bool is_narrow = MayEqual(Ranked(fact, 3, role).dim(2), narrow);
    RequireSizes(fact, {batch, steps, is_narrow ? narrow : wide}, role);
  };
  if (in.has(4)) require_either(in[4], heads_, key_size * heads_, "decay");
  if (in.has(5)) require_either(in[5], 1, heads_, "beta");
  Facts out{Fact(query.type(), {batch, steps, value_size * std::max(query_heads_, heads_)}), state};
  if (keeps_trajectory_)
    out.push_back(Fact(query.type(), {batch, steps, heads_, key_size, value_size}));
  return out;
}

LinearAttentionJob LinearAttention::JobFor(const Inputs& in) const {
  const Shape state = Infer(in)[1].shape();
  const size_t heads = state[1];
  const size_t key_size = state[2];
  return {state.Count(0, 1),
          in[0].shape().Count(1, 2),
          heads,
          static_cast<size_t>(query_heads_),
          in[1].shape().Count(2) / key_size,
          key_size,
          state.Count(3),
          in.has(4) ? in[4].shape().Count(2) / heads : 0,
          in.has(5) ? in[5].shape().Count(2) : 0,
          scale_ != 0 ? scale_ : 1 / std::sqrt(static_cast<float>(key_size))};
}

Kernel LinearAttention::Prepare(const Inputs& in, const Facts& /*out*/) const {
  const LinearAttentionJob job = JobFor(in);
  const auto run = [job](const Call& call) {
    AttendLinearly(job,
                   {call.in<float>(0), call.in<float>(1), call.in<float>(2), call.in<float>(4),
                    call.in<float>(5), call.in<float>(3), call.out<float>(1), call.out<float>(0),
                    call.output_count() > 2 ? call.out<float>(2) : nullptr, call.scratch<float>()});
  };
  return Kernel(run)
      .WithScratch(CheckedBytes({ThreadCount(), job.key_size, sizeof(float)}))
      .Pausable();
}

}  // namespace sanderling
