// The columns of a head's state do not mix, so an invocation takes one of them through all the
// steps.
#include "ops/attention/linear_attention.h"

#include "gpu/rows.h"
#include "gpu/shader.h"
#include "ops/elementwise/elementwise.h"
#include "ops/movement/concat.h"
#include "ops/movement/slice.h"
#include "ops/movement/views.h"
#include "ops/shapes/shape_queries.h"

namespace sanderling::gpu {
namespace {

constexpr int kThreads = 64;
// A column lives in the invocation's own memory.
constexpr int64_t kMaxKeySize = 256;

// A shader has one output: here the state, and then the result, in one vector.
class StateAndResult final : public ShaderOnlyOp {
 public:
  explicit StateAndResult(OpPtr real) : ShaderOnlyOp(real->name()), real_(std::move(real)) {}

  const LinearAttention& real() const { return static_cast<const LinearAttention&>(*real_); }

  Facts Infer(const Inputs& in) const override {
    const Facts out = real_->Infer(in);
    return {Fact(ElementType::kFloat32, {out[1].count() + out[0].count()})};
  }

 private:
  OpPtr real_;
};

void DriveLinearAttention(Term& term) {
  const LinearAttentionJob job = term.op<StateAndResult>().real().JobFor(term.in());
  const auto varying = [](size_t size) { return Extent::Varying(static_cast<int64_t>(size)); };
  const auto optional = [&](size_t operand) {
    return term.has(operand) ? term[operand].At(1) : term.Function(1, "return 0;");
  };
  const size_t columns = job.batch * job.heads * job.value_size;
  term.shader().AddStore(term, 1);
  term.shader().Add(R"(const KEYS = $key_size;
fn work(group: u32, local: u32) {
  let i = group * $threads + local;
  if (i >= $columns) { return; }
  let column = i % $value_size;
  let lane = i / $value_size;
  let head = lane % $heads;
  let first = lane * KEYS * $value_size + column;
  var state: array<f32, KEYS>;
  for (var k = 0u; k < $keys; k++) { state[k] = $past(first + k * $value_size); }
  for (var token = lane / $heads * $steps; token < (lane / $heads + 1) * $steps; token++) {
    let slot = token * $heads + head;
    let key = (token * $key_heads + head * $key_heads / $heads) * KEYS;
    var recalled = 0.f;
    for (var k = 0u; k < $keys; k++) {
      if ($decays) { state[k] *= exp($decay(slot * $decays_per_head + k % $decays_per_head)); }
      recalled += state[k] * $key(key + k);
    }
    var written = $value(slot * $value_size + column);
    if ($corrects) { written = (written - recalled) * $rate(select(slot, token, $rates == 1)); }
    for (var k = 0u; k < $keys; k++) { state[k] += $key(key + k) * written; }
    for (var n = 0u; n < $queries; n++) {
      let query = (token * $query_heads + head * $query_heads / $heads + n) * KEYS;
      var sum = 0.f;
      for (var k = 0u; k < $keys; k++) { sum += state[k] * $query(query + k); }
      store($columns * KEYS + (slot * $queries + n) * $value_size + column, sum * $scale);
    }
  }
  for (var k = 0u; k < $keys; k++) { store(first + k * $value_size, state[k]); }
})",
                    {{"key_size", job.key_size},
                     {"keys", varying(job.key_size)},
                     {"threads", kThreads},
                     {"columns", varying(columns)},
                     {"value_size", varying(job.value_size)},
                     {"heads", varying(job.heads)},
                     {"key_heads", varying(job.key_heads)},
                     {"query_heads", varying(job.query_heads)},
                     {"queries", varying(std::max<size_t>(job.query_heads / job.heads, 1))},
                     {"steps", varying(job.steps)},
                     {"decays", term.has(4)},
                     {"decays_per_head", varying(job.decays_per_head)},
                     {"corrects", term.has(5)},
                     {"rates", varying(job.rates_per_step)},
                     {"scale", job.scale},
                     {"query", term[0].At(1)},
                     {"key", term[1].At(1)},
                     {"value", term[2].At(1)},
                     {"past", optional(3)},
                     {"decay", optional(4)},
                     {"rate", optional(5)}});
  term.shader().SetWorkgroups(kThreads, CeilDivide(varying(columns), kThreads).value);
}

const char* RefuseLinearAttention(const Node& node) {
  if (node.outputs.size() > 2) return "it keeps the state of every step";
  const Fact& state = node.outputs[1]->fact;
  const bool is_fixed = state.dim(2).is_integer() && state.dim(3).is_integer();
  return is_fixed && state.dim(2).value() <= kMaxKeySize
             ? nullptr
             : "its state is too large, or is known only in a run";
}

Wires ExpandLinearAttention(Builder& builder, const Node& node, const Estimates& /*estimates*/) {
  const Wire both = builder.Add<StateAndResult>(node.inputs, node.op);
  const Fact& state = node.outputs[1]->fact;
  const auto fixed = [&](Dim size) { return builder.Constant(Ints{size.value()}); };
  const Wire batch = SizeOfAxis(builder, node.input(0), 0);
  const Wire split =
      Apply(builder, BinaryKind::kMul, batch, fixed(state.dim(1) * state.dim(2) * state.dim(3)));
  const Wire result_sizes = Concatenated(
      builder, {SizesOf(builder, node.input(0), 0, 2), fixed(node.output()->fact.dim(2))});
  const Wire state_sizes =
      Concatenated(builder, {batch, fixed(state.dim(1)), fixed(state.dim(2)), fixed(state.dim(3))});
  return {Reshaped(builder, Sliced(builder, both, 0, split, fixed(INT64_MAX)), result_sizes),
          Reshaped(builder, Sliced(builder, both, 0, fixed(0), split), state_sizes)};
}

constexpr Row kRows[] = {
    {.op = &typeid(LinearAttention),
     .is_heavy = true,
     .refuse = RefuseLinearAttention,
     .expand = ExpandLinearAttention},
    // Every column reads the queries and the keys.
    {.op = &typeid(StateAndResult),
     .price = [](const Node&) { return Price{.taps = 128}; },
     .drive = DriveLinearAttention},
};

}  // namespace

Rows LinearAttentionRows() { return kRows; }

}  // namespace sanderling::gpu
