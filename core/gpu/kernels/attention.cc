// Attention with an online softmax, so that the scores never leave a workgroup.
#include "ops/attention/attention.h"

#include <algorithm>
#include <cmath>

#include "gpu/kernels/layout.h"
#include "gpu/rows.h"
#include "ops/attention/rotary.h"

namespace sanderling::gpu {
namespace {

using Operand = Attention::Operand;
using enum Attention::Operand;

// What both skeletons share. `seen` gives the first key that a query may see, and the end of them.
constexpr std::string_view kRules =
    R"(struct Place { batch: u32, head: u32, x: u32, y: u32, query: u32 }
const LOWEST = -0x1.fffffep127;
fn no_mask(at: Place, row: u32, column: u32) -> vec4f { return vec4f(); }
fn seen(batch: u32, query: u32) -> vec2u {
  let span = vec2i($span);
  let next = span.x + i32(query) + 1;
  let end = clamp(min(next + i32($ahead), span.y), 0, i32($keys));
  return vec2u(vec2(clamp(next - i32($window), 0, end), end));
}
fn bent(score: vec4f) -> vec4f {
  if ($softcap == 0) { return score * $scale; }
  return tanh(clamp(score * $scale / $softcap, vec4(-10), vec4(10))) * $softcap;
}
fn weigh(score: vec4f, top: f32) -> vec4f {
  return select(exp(score - top), vec4(), bitcast<vec4u>(score) == vec4(0xff800000));
}
fn finish(at: Place, query: u32, column: u32, sum: vec4f, total: f32) {
  let range = seen(at.batch, query);
  var y = sum / total;
  if (total == 0 || is_nan(total)) { y = vec4(select($undefined, 0, range.x == range.y)); }
  let start = at.batch * $batch_stride + at.head * $head_stride + query * $query_stride;
  if (query >= $queries) { return; }
  for (var j = column; j < min(column + 4, $value_features); j += $width) { store(start + j, $y); }
})";

// A workgroup of 8 × 8 takes 32 queries through 32 keys at a time, and through their features in
// chunks of 32. Four chunks of the result fill 64 registers, and wider heads take more workgroups.
constexpr int kSide = 32;
constexpr int64_t kMaxChunks = 4;

// An invocation has the scores of rows y, y + 8, y + 16 and y + 24, and four adjacent keys. `lefts`
// holds queries and then weights, and `rights` keys and then values.
constexpr std::string_view kBlocks = R"(var<workgroup> lefts: array<vec4f, 256>;
var<workgroup> rights: array<vec4f, 256>;
var<workgroup> lanes: array<vec4f, 64>;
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
  let range = seen(at.batch, query);
  let is_seen = key + vec4u(0, 1, 2, 3) - range.x < vec4(range.y - range.x);
  return select(vec4(-infinity()), bent(score) + $mask(at, query, key), is_seen);
}
fn mix_values(sums: mat4x4f, decay: vec4f, at: Place, key: u32, feature: u32) -> mat4x4f {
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
  var peak = vec4(max($sink(at.head), LOWEST));
  var total = weigh(vec4($sink(at.head)), peak.x) / 8;
  var sums: array<mat4x4f, $chunks>;
  let end = seen(pair / $heads, first + 31).y;
  for (var key = seen(pair / $heads, first).x / 32 * 32; key < end; key += 32) {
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
    #4 scores[#] = weigh(scores[#], top[#]);
    #4 lefts[local + # * 64] = scores[#];
    total = total * decay + vec4f(1) * scores;
    #$chunks sums[#] = mix_values(sums[#], decay, at, key, feature + # * 32);
  }
  lanes[local] = total;
  workgroupBarrier();
  total = vec4f();
  #8 total += lanes[at.y * 8 + #];
  var results = sums;
  for (var n = 0u; n < $chunks * 4; n++) {
    finish(at, at.query + n % 4 * 8, feature + n / 4 * 32, results[n / 4][n % 4], total[n % 4]);
  }
})";

// For a decoder's step, a workgroup takes one query and 64 features of its result. Each invocation
// scores one key of 256. Then each of 16 rows of them weighs 16 values, with a softmax of its own,
// and these are merged at the end.
constexpr int64_t kMaxStepFeatures = 512;
constexpr std::string_view kStep = R"(var<workgroup> staged: array<vec4f, 128>;
var<workgroup> scores: array<f32, 256>;
var<workgroup> partial: array<vec4f, 256>;
var<workgroup> weights: array<vec2f, 16>;
fn work(group: u32, local: u32) {
  let pair = group / $slabs;
  let at = Place(pair / $heads, pair % $heads, local % 16, local / 16, 0);
  let feature = group % $slabs * 64 + at.x * 4;
  if (local < 128) { staged[local] = $query(at, 0, local * 4); }
  let range = seen(pair / $heads, 0);
  var peak = max($sink(at.head), LOWEST);
  var total = weigh(vec4($sink(at.head)), peak).x / 16;
  var sum = vec4f();
  for (var first = range.x; first < range.y; first += 256) {
    workgroupBarrier();
    let key = first + local;
    if (key < range.y) {
      var products = vec4f();
      for (var f = 0u; f < $features; f += 4) { products += staged[f / 4] * $key(at, key, f); }
      scores[local] = bent(vec4(dot(products, vec4(1)))).x + $mask(at, 0, key / 4 * 4)[key % 4];
    }
    workgroupBarrier();
    for (var n = at.y; n < min(256, range.y - first); n += 16) {
      let top = max(peak, scores[n]);
      let factors = weigh(vec4(peak, scores[n], top, top), top);
      sum = sum * factors.x + $value(at, first + n, feature) * factors.y;
      total = total * factors.x + factors.y;
      peak = top;
    }
  }
  partial[local] = sum;
  if (at.x == 0) { weights[at.y] = vec2(peak, total); }
  workgroupBarrier();
  if (at.y != 0) { return; }
  for (var y = 1u; y < 16; y++) {
    let top = max(peak, weights[y].x);
    let factors = exp(vec2(peak, weights[y].x) - top);
    sum = sum * factors.x + partial[y * 16 + at.x] * factors.y;
    total = total * factors.x + weights[y].y * factors.y;
    peak = top;
  }
  finish(at, 0, feature, sum, total);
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
  const std::string load = operand.shader().Fill(
      width == 4 ? "v = $x(start + column);"
                 : "for (var j = column; j < min(column + 4, $columns); j++) { v[j % 4] = $x(start "
                   "+ j * $stride); }",
      {{"x", operand.At(width)}, {"columns", columns}, {"stride", strides[3]}});
  std::string name = operand.shader().NewName("matrix");
  operand.shader().Add(
      R"(fn $name(at: Place, row: u32, column: u32) -> vec4f {
  let start = at.batch * $batch_stride + at.head / $sharing * $head_stride + row * $row_stride;
  var v = vec4f();
  if (row >= $rows || column >= $columns) { return v; }
  $load
  return v;
})",
      {{"name", name},
       {"batch_stride", strides[0]},
       {"head_stride", strides[1]},
       {"row_stride", strides[2]},
       {"sharing", Extent::Varying(heads.value / std::max<int64_t>(sizes[1].value, 1))},
       {"rows", rows},
       {"columns", columns},
       {"load", load}});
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
  // Beyond any place, and yet no sum with one overflows.
  constexpr int64_t kFar = 1 << 29;
  const std::string span =
      term.has(kSpans)
          ? shader.Fill("vec2($spans(2 * batch).x, $spans(2 * batch + 1).x)",
                        {{"spans", term[kSpans].At(1)}})
          : shader.Fill("vec2($shift, $keys)",
                        {{"shift", Extent::Varying(options.causality == Causality::kFromEnd
                                                       ? keys.value - queries.value
                                                       : 0)},
                         {"keys", keys}});
  const int width = WidthFor({value_features});
  shader.AddStore(term, width);
  shader.Add(kRules, {{"span", span},
                      {"ahead", Extent::Varying(options.causality == Causality::kNone ? kFar : 0)},
                      {"window",
                       Extent::Varying(options.window < 0 ? kFar : std::min(options.window, kFar))},
                      {"keys", keys},
                      {"queries", queries},
                      {"value_features", value_features},
                      {"scale", options.scale},
                      {"softcap", options.softcap},
                      {"undefined", options.nan_as_zero ? 0.0f : NAN},
                      {"batch_stride", strides[0]},
                      {"head_stride", strides[1]},
                      {"query_stride", strides[2]},
                      {"width", width},
                      {"y", width == 4 ? "y" : "y[j % 4]"}});

  const bool is_step = queries.value == 1 && keys.value > 1 && features.value <= kMaxStepFeatures;
  const int64_t chunks =
      is_step ? 2 : std::clamp<int64_t>(CeilDivide(value_features, kSide).typical, 1, kMaxChunks);
  const Extent slabs = Extent::Varying(CeilDivide(value_features, chunks * kSide).value);
  const Extent blocks = Extent::Varying(CeilDivide(queries, kSide).value);
  shader.Add(
      is_step ? kStep : kBlocks,
      {{"query", reader(kQuery, queries, features)},
       {"key", reader(kKey, keys, features)},
       {"value", reader(kValue, keys, value_features)},
       {"mask", term.has(kMask) ? reader(kMask, queries, keys) : "no_mask"},
       {"sink", term.has(kSinks) ? term[kSinks].At(1) : term.Function(1, "return -infinity();")},
       {"heads", heads},
       {"features", features},
       {"chunks", chunks},
       {"slabs", slabs},
       {"blocks", blocks}});
  shader.SetWorkgroups(is_step ? 256 : 64, (sizes[0] * heads * blocks * slabs).value);
}

std::string ReadRotary(Term& term, int width) {
  const bool interleaved = term.op<Rotary>().interleaved();
  const Extent size = term.sizes().back();
  const Extent pairs = term[1].sizes().back();
  if (width > 1 && (interleaved || WidthFor({size, pairs}) == 1)) return "";
  const auto rows = [](const Term& of) {
    return Extents(of.sizes().begin(), of.sizes().end() - 1);
  };
  return term.Function(
      width, R"(
  let column = i % $size;
  if (column >= 2 * $pairs) { return $x(i); }
  let is_second = select(column >= $pairs, column % 2 == 1, $interleaved);
  let distance = select($pairs, 1, $interleaved);
  let angle = $angles(i / $size) + select(column % $pairs, column / 2, $interleaved);
  let across = $x(select(i + distance, i - distance, is_second)) * $sines(angle);
  return $x(i) * $cosines(angle) + select(-across, across, is_second);
)",
      {{"size", Literal{size}},
       {"pairs", Literal{pairs}},
       {"interleaved", interleaved},
       {"angles", Layout::Broadcast(rows(term[1]), rows(term), pairs).Offsets(term.shader())},
       {"x", term[0].At(width)},
       {"cosines", term[1].At(width)},
       {"sines", term[2].At(width)}});
}

constexpr Row kRows[] = {
    {.op = &typeid(Attention),
     .is_heavy = true,
     .price = [](const Node&) { return Price{.taps = 8}; },
     .drive = DriveAttention},
    {.op = &typeid(Rotary),
     .price = [](const Node&) { return Price{.cost = 16, .taps = 2}; },
     .read = ReadRotary},
};

}  // namespace

Rows AttentionRows() { return kRows; }

}  // namespace sanderling::gpu
