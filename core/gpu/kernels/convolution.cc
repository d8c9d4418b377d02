#include "gpu/kernels/convolution.h"

#include "base/checked.h"
#include "base/format.h"
#include "gpu/kernels/layout.h"
#include "gpu/kernels/tiles.h"
#include "gpu/kernels/window.h"

namespace sanderling::gpu {
namespace {

// The channels of one group.
struct Channels {
  Extent groups;
  Extent inputs;
  Extent outputs;
};

// Adds `source`, the input position that a tap of an output position reads, which may be outside
// the input, and `weight`, the index of a weight.
void AddAddressing(Term& term, const std::string& window, const Channels& channels,
                   bool is_transposed) {
  term.shader().Add(R"(fn source(at: vec3i, tap: vec3i) -> vec3i {
  let w = $window(0);
  if (!$transposed) { return at * w.stride - w.before + tap * w.dilation; }
  let spread = at + w.before - tap * w.dilation;
  return select(vec3(-1), spread / w.stride, spread / w.stride * w.stride == spread);
}
fn weight(tap: vec3i, part: u32, input: u32, output: u32) -> u32 {
  let n = ravel(tap, 0, $window(0).kernel);
  if ($transposed) { return ((n * $groups + part) * $inputs + input) * $outputs + output; }
  return ((n * $inputs + input) * $groups + part) * $outputs + output;
})",
                    {{"window", window},
                     {"transposed", is_transposed},
                     {"groups", channels.groups},
                     {"inputs", channels.inputs},
                     {"outputs", channels.outputs}});
}

// Each invocation sums its own outputs. Groups this narrow share too little to be worth staging.
void DriveDirect(Term& term, const std::string& window, const Channels& channels) {
  const bool is_depthwise = channels.inputs.is(1) && channels.outputs.is(1);
  const int width = WidthFor({is_depthwise ? channels.groups : channels.outputs});
  const std::string sum = term.Function(width, R"(
  let w = $window(0);
  let channel = i % $channels;
  let part = channel / $outputs;
  let at = unravel(i / $channels, w.output);
  var sum = $T();
  for (var z = 0; z < w.kernel.x; z++) {
    for (var y = 0; y < w.kernel.y; y++) {
      for (var x = 0; x < w.kernel.z; x++) {
        let p = source(at.xyz, vec3(z, y, x));
        if (!inside(p, w.input)) { continue; }
        let start = (ravel(p, at.w, w.input) * $groups + part) * $inputs;
        for (var c = 0u; c < $inputs; c++) {
          sum += $T($image(start + c) * $weights(weight(vec3(z, y, x), part, c, channel % $outputs)));
        }
      }
    }
  }
  return sum;
)",
                                        {{"window", window},
                                         {"channels", term.sizes().back()},
                                         {"groups", channels.groups},
                                         {"inputs", Literal{channels.inputs}},
                                         {"outputs", Literal{channels.outputs}},
                                         {"image", term[0].At(is_depthwise ? width : 1)},
                                         {"weights", term[1].At(width)}});
  term.shader().Map(term, width, sum);
}

// A product whose rows are output positions and whose depth is taps times channels. In a transposed
// convolution, only the positions of one phase of the stride have the same taps. Each phase is then
// a product of its own, and no multiplication is by a zero between the inputs.
void DriveAsProduct(Term& term, const std::string& window, const Channels& channels,
                    const WindowGeometry& geometry, bool is_transposed) {
  Extent phases = 1;
  Extent rows = term.sizes()[0];
  Extent depth = channels.inputs;
  std::string periods = geometry.rank == 3 ? "" : geometry.rank == 2 ? "1" : "1, 1";
  for (size_t axis = 0; axis < geometry.rank; ++axis) {
    const WindowAxis& along = geometry.axes[axis];
    const int period = is_transposed && along.dilation == 1 ? along.stride : 1;
    AppendItem(periods, Format("{}", period));
    phases = phases * period;
    rows = rows * CeilDivide(term.sizes()[axis + 1], period);
    depth = depth * sanderling::CeilDivide(along.kernel, period);
  }
  const int left_width = WidthFor({channels.inputs});
  const int right_width = WidthFor({channels.outputs});
  term.shader().Add(R"(const PERIOD = vec3i($periods);
alias Row = vec4i;
fn phase(batch: u32) -> vec3i { return unravel(batch / $groups, PERIOD).xyz; }
fn locate(batch: u32, row: u32) -> Row {
  let at = unravel(row, ($window(0).output + PERIOD - 1) / PERIOD);
  return vec4(at.xyz * PERIOD + phase(batch), at.w);
}
fn tap_of(batch: u32, k: u32) -> vec3i {
  let w = $window(0);
  let first = vec3u(phase(batch) + w.before) % vec3u(PERIOD);
  return unravel(k / $inputs, (w.kernel + PERIOD - 1) / PERIOD).xyz * PERIOD + vec3i(first);
}
fn left(batch: u32, row: Row, k: u32) -> $Left {
  let w = $window(0);
  let p = source(row.xyz, tap_of(batch, k));
  if (!inside(p, w.input) || !inside(tap_of(batch, k), w.kernel)) { return $Left(); }
  return $image((ravel(p, row.w, w.input) * $groups + batch % $groups) * $inputs + k % $inputs);
}
fn right(batch: u32, k: u32, column: u32) -> $Right {
  if (!inside(tap_of(batch, k), $window(0).kernel)) { return $Right(); }
  return $weights(weight(tap_of(batch, k), batch % $groups, k % $inputs, column));
}
fn destination(batch: u32, row: u32) -> i32 {
  var pixel = row;
  if (any(PERIOD != vec3(1))) {
    let at = locate(batch, row);
    if (!inside(at.xyz, $window(0).output)) { return -1; }
    pixel = ravel(at.xyz, at.w, $window(0).output);
  }
  return i32((pixel * $groups + batch % $groups) * $outputs);
})",
                    {{"periods", periods},
                     {"window", window},
                     {"groups", channels.groups},
                     {"inputs", Literal{channels.inputs}},
                     {"outputs", channels.outputs},
                     {"Left", WgslType(ElementType::kFloat32, left_width)},
                     {"Right", WgslType(ElementType::kFloat32, right_width)},
                     {"image", term[0].At(left_width)},
                     {"weights", term[1].At(right_width)}});
  DriveTiles(term,
             {phases * channels.groups, rows, depth, channels.outputs, left_width, right_width});
}

}  // namespace

void DriveConvolution(Term& term, const ConvShape& shape, bool is_transposed) {
  // The sizes of weights are taken as fixed. Should they change, the shader is compiled again.
  const Channels channels{static_cast<int64_t>(shape.groups),
                          static_cast<int64_t>(shape.group_inputs),
                          static_cast<int64_t>(shape.group_outputs)};
  const std::string window = WindowOf(term, shape.window);
  AddAddressing(term, window, channels, is_transposed);
  if (shape.groups > 1 && (shape.group_inputs < 4 || shape.group_outputs < 4)) {
    return DriveDirect(term, window, channels);
  }
  DriveAsProduct(term, window, channels, shape.window, is_transposed);
}

}  // namespace sanderling::gpu
