// Attention with an online softmax, so that the scores never leave a workgroup.
#include "ops/attention/attention.h"

#include <algorithm>

#include "gpu/kernels/layout.h"
#include "gpu/rows.h"

namespace sanderling::gpu {
namespace {

enum Operand : uint8_t { kQuery, kKey, kValue, kMask, kSinks };

// A workgroup of 8 × 8 takes 32 queries through 32 keys at a time, and through their features in
// chunks of 32. Four chunks of the result fill 64 registers, and wider heads take more workgroups.
constexpr int kSide = 32;
constexpr int64_t kMaxChunks = 4;

// An invocation has the scores of rows y, y + 8, y + 16 and y + 24, and four adjacent keys. `lefts`
// holds queries and then weights, and `rights` keys and then values.
constexpr std::string_view kAttention = R"(var<workgroup> lefts: array<vec4f, 256>;
var<workgroup> rights: array<vec4f, 256>;
var<workgroup> lanes: array<vec4f, 64>;
struct Place { batch: u32, head: u32, x: u32, y: u32, query: u32 }
fn multiply(start: mat4x4f, at: Place, transposed: bool) -> mat4x4f {
  workgroupBarrier();
  var sums = start;
  for (var quad = 0u; quad < 8; quad++) {
    var b = mat4x4f(
      #4 rights[(quad * 4 + #) * 8 + at.x],
    );
    if (transposed) { b = transpose(b); }
    #4 sums[#] = add_product(sums[#], lefts[(at.y + # * 8) * 8 + quad], b);
  }
  workgroupBarrier();
  return sums;
}
fn masked(score: vec4f, at: Place, query: u32, key: u32) -> vec4f {
  let keys = vec4i(key + vec4u(0, 1, 2, 3));
  let end = select(i32($keys), min(i32($keys), i32(query + $shift) + 1), $causal);
  var scaled = score * $scale;
  if ($is_capped) { scaled = tanh(clamp(scaled / $softcap, vec4(-10), vec4(10))) * $softcap; }
  return select(vec4(-infinity()), scaled + $mask(at, query, key), keys < vec4(end));
}
fn weigh(sums: mat4x4f, decay: vec4f, at: Place, key: u32, feature: u32) -> mat4x4f {
  #4 rights[(at.y + # * 8) * 8 + at.x] = $value(at, key + at.y + # * 8, feature);
  return multiply(mat4x4f(
    #4 sums[#] * decay[#],
  ), at, false);
}
fn work(group: u32, local: u32) {
  let first = group / $slabs % $blocks * 32;
  let pair = group / $slabs / $blocks;
  let at = Place(pair / $heads, pair % $heads, local % 8, local / 8, first + local / 8);
  let feature = group % $slabs * $chunks * 32 + at.x * 4;
  var peak = vec4f(-0x1.fffffep127);
  var total = vec4f();
  if ($has_sinks) {
    peak = max(peak, vec4($sink(at.head)));
    total = exp($sink(at.head) - peak) / 8;
  }
  var sums: array<mat4x4f, $chunks>;
  let end = select($keys, min($keys, u32(max(i32(first + $shift) + 32, 0))), $causal);
  for (var key = 0u; key < end; key += 32) {
    var scores = mat4x4f();
    for (var f = 0u; f < $features; f += 32) {
      #4 lefts[local + # * 64] = $query(at, at.query + # * 8, f + at.x * 4);
      #4 rights[(at.x * 4 + at.y % 4) * 8 + at.y / 4 + # * 2] = $key(at, key + at.y + # * 8, f + at.x * 4);
      scores = multiply(scores, at, true);
    }
    #4 scores[#] = masked(scores[#], at, at.query + # * 8, key + at.x * 4);
    let turned = transpose(scores);
    lanes[local] = max(max(turned[0], turned[1]), max(turned[2], turned[3]));
    workgroupBarrier();
    var top = peak;
    #8 top = max(top, lanes[at.y * 8 + #]);
    let decay = exp(peak - top);
    peak = top;
    #4 scores[#] = select(exp(scores[#] - top[#]), vec4(), bitcast<vec4u>(scores[#]) == vec4(0xff800000));
    #4 lefts[local + # * 64] = scores[#];
    total = total * decay + vec4f(1) * scores;
    #$chunks sums[#] = weigh(sums[#], decay, at, key, feature + # * 32);
  }
  lanes[local] = total;
  workgroupBarrier();
  total = vec4f();
  #8 total += lanes[at.y * 8 + #];
  var results = sums;
  for (var n = 0u; n < $chunks * 4; n++) {
    let query = at.query + n % 4 * 8;
    let column = feature + n / 4 * 32;
    var y = results[n / 4][n % 4] / total[n % 4];
    if (total[n % 4] == 0 || is_nan(total[n % 4])) { y = vec4(select(nan(), 0, $nan_as_zero || $keys == 0)); }
    let start = at.batch * $batch_stride + at.head * $head_stride + query * $query_stride + column;
    for (var j = 0u; j < 4; j += $width) {
      if (query < $queries && column + j < $value_features) { store(start + j, $y); }
    }
  }
})";

// Batch, heads, positions and features, from those of a tensor in `order`. Missing ones are
// `absent`.
Extents InOrder(const Extents& of_axes, const AxisOrder& order, int64_t absent) {
  Extents ordered;
  const size_t missing = order.size() - of_axes.size();
  for (const uint8_t axis : order)
    ordered.push_back(axis < missing ? absent : of_axes[axis - missing]);
  return ordered;
}

// The name of a function that gives four columns of a matrix of `operand`, or zeros past its edges.
std::string MatrixReader(Term& operand, const AxisOrder& order, const Extent& heads,
                         const Extent& rows, const Extent& columns) {
  const Extents sizes = InOrder(operand.sizes(), order, 1);
  Extents strides = InOrder(StridesOf(operand.sizes()), order, 0);
  for (size_t axis = 0; axis < 4; ++axis)
    strides[axis] = BroadcastStride(sizes[axis], strides[axis]);
  const int width = strides[3].is(1) ? WidthFor({strides[0], strides[1], strides[2], columns}) : 1;
  std::string name = operand.shader().NewName("matrix");
  operand.shader().Add(
      R"(fn $name(at: Place, row: u32, column: u32) -> vec4f {
  let start = at.batch * $batch_stride + at.head / $sharing * $head_stride + row * $row_stride;
  var v = vec4f();
  #$loads if (row < $rows && column + # < $columns) { $lane = $x(start + (column + #) * $column_stride); }
  return v;
})",
      {{"name", name},
       {"batch_stride", strides[0]},
       {"head_stride", strides[1]},
       {"row_stride", strides[2]},
       {"column_stride", strides[3]},
       {"sharing", Extent::Varying(heads.value / std::max<int64_t>(sizes[1].value, 1))},
       {"rows", rows},
       {"columns", columns},
       {"loads", 4 / width},
       {"lane", width == 4 ? "v" : "v[#]"},
       {"x", operand.At(width)}});
  return name;
}

void DriveAttention(Term& term) {
  const AttentionOptions& options = term.op<Attention>().options();
  Shader& shader = term.shader();
  const Extents sizes = InOrder(term.sizes(), options.output, 1);
  const Extents strides = InOrder(StridesOf(term.sizes()), options.output, 0);
  const Extent& heads = sizes[1];
  const Extent& queries = sizes[2];
  const Extent& value_features = sizes[3];
  const Extent keys = InOrder(term[kValue].sizes(), options.inputs[kValue], 1)[2];
  const Extent features = term[kQuery].sizes().back();
  const auto reader = [&](Operand operand, const Extent& rows, const Extent& columns) {
    const AxisOrder& order = operand == kMask ? kHeadsFirst : options.inputs[operand];
    return MatrixReader(term[operand], order, heads, rows, columns);
  };
  shader.Add("fn no_mask(at: Place, row: u32, column: u32) -> vec4f { return vec4f(); }");

  const int64_t chunks =
      std::clamp<int64_t>(CeilDivide(value_features, kSide).typical, 1, kMaxChunks);
  const Extent slabs = CeilDivide(value_features, chunks * kSide);
  const Extent blocks = CeilDivide(queries, kSide);
  const int width = WidthFor({value_features});
  const bool is_from_end = options.causality == Causality::kFromEnd;
  shader.AddStore(term, width);
  shader.Add(kAttention, {{"query", reader(kQuery, queries, features)},
                          {"key", reader(kKey, keys, features)},
                          {"value", reader(kValue, keys, value_features)},
                          {"mask", term.has(kMask) ? reader(kMask, queries, keys) : "no_mask"},
                          {"heads", heads},
                          {"queries", queries},
                          {"keys", keys},
                          {"features", features},
                          {"value_features", value_features},
                          {"chunks", chunks},
                          {"slabs", slabs},
                          {"blocks", blocks},
                          {"scale", options.scale},
                          {"is_capped", options.softcap != 0},
                          {"softcap", options.softcap},
                          {"has_sinks", term.has(kSinks)},
                          {"sink", term.has(kSinks) ? term[kSinks].At(1) : "f32"},
                          {"causal", options.causality != Causality::kNone},
                          {"shift", Extent::Varying(is_from_end ? keys.value - queries.value : 0)},
                          {"nan_as_zero", options.nan_as_zero},
                          {"batch_stride", strides[0]},
                          {"head_stride", strides[1]},
                          {"query_stride", strides[2]},
                          {"width", width},
                          {"y", width == 4 ? "y" : "y[j]"}});
  shader.SetWorkgroups(64, (sizes[0] * heads * blocks * slabs).value);
}

constexpr Row kRows[] = {
    {.op = &typeid(Attention),
     .is_heavy = true,
     .price = [](const Node&) { return Price{.taps = 8}; },
     .drive = DriveAttention},
};

}  // namespace

Rows AttentionRows() { return kRows; }

}  // namespace sanderling::gpu
