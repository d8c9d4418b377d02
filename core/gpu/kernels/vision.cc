// Pooling and resampling. Each element of the result sums its own taps.
#include <bit>
#include <limits>

#include "gpu/kernels/layout.h"
#include "gpu/kernels/window.h"
#include "gpu/rows.h"
#include "ops/elementwise/cast.h"
#include "ops/movement/concat.h"
#include "ops/movement/views.h"
#include "ops/shapes/shape_queries.h"
#include "ops/vision/pool.h"
#include "ops/vision/resize.h"
#include "ops/vision/sampling.h"

namespace sanderling::gpu {
namespace {

// Bytes are pooled as floats, which hold them exactly.
std::string ReadPool(Term& term, int width) {
  if (!term.sizes().back().is_multiple_of(width)) return "";
  const Pool& op = term.op<Pool>();
  const bool is_max = op.kind() == PoolKind::kMax;
  const char* lowest = IsFloat(term.type())           ? "-infinity()"
                       : IsSignedInteger(term.type()) ? "-128"
                                                      : "0";
  const char* counts = op.kind() == PoolKind::kAverage              ? "inside(p, w.input)"
                       : op.kind() == PoolKind::kAverageWithPadding ? "all(p < w.input + w.after)"
                                                                    : "false";
  return term.Function(
      width, R"(
  let w = $window(0);
  let at = unravel(i / $channels, w.output);
  var a = vec4f($identity);
  var count = 0.f;
  for (var z = 0; z < w.kernel.x; z++) {
    for (var y = 0; y < w.kernel.y; y++) {
      for (var x = 0; x < w.kernel.z; x++) {
        let p = at.xyz * w.stride - w.before + vec3(z, y, x) * w.dilation;
        count += f32($counts);
        if (!inside(p, w.input)) { continue; }
        let b = vec4f(vec4($x(ravel(p, at.w, w.input) * $channels + i % $channels)));
        #$width a[#] = $combine;
      }
    }
  }
  return $T($result$lanes);
)",
      {{"window", WindowOf(term, op.window().Resolve(SpatialSizes(term.in()[0].dims())))},
       {"channels", term.sizes().back()},
       {"identity", is_max ? lowest : "0"},
       {"counts", counts},
       {"x", term[0].At(width)},
       {"width", width},
       {"combine", is_max ? "larger(a[#], b[#])" : "a[#] + b[#]"},
       {"result", is_max ? "a" : "(a / max(count, 1))"},
       {"lanes", width == 1 ? ".x" : ""}});
}

Price PoolPrice(const Node& node) {
  const Window& window = node.As<Pool>()->window();
  Price price{.cost = 8};
  for (size_t axis = 0; axis < window.kernel.size(); ++axis) {
    price.cost *= static_cast<float>(window.kernel[axis]);
    price.taps *= static_cast<float>(window.kernel[axis]) / static_cast<float>(window.stride(axis));
  }
  return price;
}

// The channels of [n, c, rest] are the one spatial axis of a channels-last tensor.
Wires ExpandChannelWindowSum(Builder& builder, const Node& node, const Estimates& /*estimates*/) {
  const int64_t size = node.As<ChannelWindowSum>()->size();
  const Wire x = node.input(0);
  const Wire sums = builder.Add<Pool>({Reshaped(builder, x, Ints{0, 0, -1})}, PoolKind::kSum,
                                      Window{.kernel = {size}, .pads = {(size - 1) / 2, size / 2}});
  return {Reshaped(builder, sums, SizesOf(builder, x))};
}

// It reads the CPU's tables, so that the two round every coordinate alike. For each output position
// along each resized axis they have the first tap, the number of taps, and the weights.
std::string ReadResize(Term& term, int width) {
  const Resize& op = term.op<Resize>();
  const std::vector<AxisFilter> filters = op.Filters(term.in());
  if (filters.empty()) return term[0].At(width);
  if (!Product(term.sizes(), filters.back().axis() + 1).is_multiple_of(width)) return "";

  std::vector<int32_t> words;
  std::vector<int64_t> starts;
  for (const AxisFilter& filter : filters) {
    starts.push_back(std::ssize(words));
    for (size_t output = 0; output < filter.taps().size(); ++output) {
      words.push_back(static_cast<int32_t>(filter.taps()[output].first));
      words.push_back(static_cast<int32_t>(filter.taps()[output].count));
      for (const double weight : filter.weights(output)) {
        words.push_back(std::bit_cast<int32_t>(static_cast<float>(weight)));
      }
    }
  }
  Shader& shader = term.shader();
  const std::string table = shader.Table(words);
  const Extents output_strides = StridesOf(term.sizes());
  Extents strides = StridesOf(term[0].sizes());
  const bool is_nearest = op.options().interpolation.mode == InterpolationMode::kNearest;
  // From the innermost axis out, each function sums the next over its own taps.
  std::string inner = shader.Fill("$x(at)", {{"x", term[0].At(width)}});
  std::string outside = "false";
  for (size_t n = filters.size(); n-- > 0;) {
    const size_t axis = filters[n].axis();
    const std::string entry =
        shader.Function("u32", "return $start + i / $inner % $size * $step;",
                        {{"start", Extent::Varying(starts[n])},
                         {"inner", output_strides[axis]},
                         {"size", term.sizes()[axis]},
                         {"step", Extent::Varying(2 + std::ssize(filters[n].weights(0)))}});
    const std::string name = shader.NewName("along");
    shader.Add(is_nearest ? R"(fn $name(i: u32, start: u32) -> $T {
  let at = start + u32($table($entry(i))) * $stride;
  return $inner;
})"
                          : R"(fn $name(i: u32, start: u32) -> $T {
  let entry = $entry(i);
  var sum = $T();
  for (var tap = 0u; tap < u32($table(entry + 1)); tap++) {
    let at = start + (u32($table(entry)) + tap) * $stride;
    sum += bitcast<f32>($table(entry + 2 + tap)) * $inner;
  }
  return sum;
})",
               {{"name", name},
                {"T", WgslType(term.type(), width)},
                {"table", table},
                {"entry", entry},
                {"stride", std::exchange(strides[axis], 0)},
                {"inner", inner}});
    inner = name + "(i, at)";
    outside += Format(" || {}({}(i) + 1) == 0", table, entry);
  }
  const bool crops = op.options().interpolation.coordinates == Coordinates::kCropAndResize;
  return term.Function(width, R"(
  let beyond = $value;
  let fill = $fill;
  if ($outside) { return $T($fills); }
  let at = $others(i);
  return $inner;
)",
                       {{"value", op.options().extrapolation_value},
                        {"fill", Converted("beyond", ElementType::kFloat32, term.type())},
                        {"fills", width == 1 ? "fill" : "fill, fill, fill, fill"},
                        {"outside", crops ? outside : "false"},
                        {"others", Layout(term.sizes(), strides).Offsets(shader)},
                        {"inner", inner}});
}

Price ResizePrice(const Node& node) {
  const InterpolationMode mode = node.As<Resize>()->options().interpolation.mode;
  const float taps = mode == InterpolationMode::kNearest  ? 1
                     : mode == InterpolationMode::kLinear ? 4
                                                          : 16;
  return {.cost = 20 + 10 * taps, .taps = taps, .has_table = true};
}

// What becomes of the pixel `p` outside an axis of `n`.
const char* BeyondEdge(const Sampler& sampler) {
  if (sampler.edge == SampleEdge::kZeros) return "continue;";
  if (sampler.edge == SampleEdge::kBorder) return "p = clamp(p, 0, n - 1);";
  return sampler.align_corners ? "p = int_modulo(p, max(2 * n - 2, 1)); p = min(p, 2 * n - 2 - p);"
                               : "p = int_modulo(p, 2 * n); p = min(p, 2 * n - 1 - p);";
}

std::string ReadGridSample(Term& term, int width) {
  if (width > 1) return "";
  const Sampler& sampler = term.op<GridSample>().sampler();
  const bool is_nearest = sampler.filter == SampleFilter::kNearest;
  const bool is_cubic = sampler.filter == SampleFilter::kCubic;
  // Keys' cubic, with PyTorch's coefficient of -0.75.
  const char* weight =
      is_cubic
          ? "select((((d - 5) * d + 8) * d - 4) * -0.75, (1.25 * d - 2.25) * d * d + 1, d <= 1)"
      : is_nearest ? "1"
                   : "1 - d";
  Shader& shader = term.shader();
  const size_t axes = term.rank() - 2;
  std::string inner = shader.Fill("$x(at)", {{"x", term[0].At(1)}});
  for (size_t axis = axes; axis-- > 0;) {
    const std::string name = shader.NewName("along");
    shader.Add(R"(fn $name(point: u32, start: u32) -> f32 {
  let n = i32($size);
  let shifted = $grid(point * $axes + $coordinate) + 1;
  let exact = select((shifted * f32(n) - 1) / 2, shifted / 2 * f32(n - 1), $aligned);
  let x = select(clamp(exact, -0x1p30, 0x1p30), -0x1p30, is_nan(exact));
  let base = $round(x);
  var sum = 0.f;
  for (var tap = $first; tap <= $last; tap++) {
    var p = i32(base) + tap;
    if (p < 0 || p >= n) { $beyond }
    let d = abs(x - base - f32(tap));
    let at = start * $size + u32(p);
    sum += ($weight) * $inner;
  }
  return sum;
})",
               {{"name", name},
                {"size", term[0].sizes()[axis + 2]},
                {"grid", term[1].At(1)},
                {"axes", axes},
                {"coordinate", axes - 1 - axis},
                {"aligned", sampler.align_corners},
                {"round", is_nearest ? "round" : "floor"},
                {"first", is_cubic ? -1 : 0},
                {"last", is_cubic     ? 2
                         : is_nearest ? 0
                                      : 1},
                {"beyond", BeyondEdge(sampler)},
                {"weight", weight},
                {"inner", inner}});
    inner = name + "(point, at)";
  }
  return term.Function(
      1, R"(
  let at = i / $points;
  let point = at / $channels * $points + i % $points;
  return $inner;
)",
      {{"points", Product(term.sizes(), 2)}, {"channels", term.sizes()[1]}, {"inner", inner}});
}

constexpr Row kRows[] = {
    {.op = &typeid(Pool), .refuse = RefuseWindow, .price = PoolPrice, .read = ReadPool},
    {.op = &typeid(ChannelWindowSum), .expand = ExpandChannelWindowSum},
    {.op = &typeid(Resize), .price = ResizePrice, .read = ReadResize},
    {.op = &typeid(GridSample),
     .price = [](const Node&) { return Price{.cost = 100, .taps = 4}; },
     .read = ReadGridSample},
};

}  // namespace

Rows VisionRows() { return kRows; }

}  // namespace sanderling::gpu
