#include "gpu/kernels/lines.h"

#include <algorithm>
#include <bit>

#include "base/format.h"

namespace sanderling::gpu {
namespace {

constexpr int kThreads = 256;

// As many as leave each a few loads. Across the lines of a strided reduction, at least eight
// neighbours must still read side by side, and lanes are added only until a GPU is busy.
int ChooseLanes(int64_t loads, int64_t lines, bool is_contiguous) {
  constexpr int64_t kBusyThreads = 1 << 15;
  const int64_t lanes = is_contiguous
                            ? std::min<int64_t>(loads / 2, kThreads)
                            : std::min({loads / 4, kBusyThreads / lines, int64_t{kThreads / 8}});
  return static_cast<int>(std::bit_ceil(static_cast<uint32_t>(std::max<int64_t>(lanes, 1))));
}

}  // namespace

Lines::Lines(Term& term, uint32_t axes, int64_t parts) : term_(term), parts_(parts) {
  const Extents& sizes = term[0].sizes();
  const Extents strides = StridesOf(sizes);
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    ((axes >> axis) % 2 != 0 ? along_ : starts_).Add(sizes[axis], strides[axis]);
  }
  length_ = along_.count();
  offsets_ = along_.Offsets(term.shader());
  width_ = along_.has_vectors() && starts_.is_aligned() ? 4 : 1;
  lanes_ =
      ChooseLanes(length_.typical / parts / width_,
                  std::max<int64_t>(starts_.count().typical * parts, 1), along_.is_contiguous());
  // Invocations that read neighbouring elements are neighbours.
  term.shader().Add(R"(const LANES = $lanes;
const LINES = $lines;
const SPACING = $spacing;
struct Line { start: u32, begin: u32, end: u32, lane: u32, local: u32 })",
                    {{"lanes", lanes_},
                     {"lines", kThreads / lanes_},
                     {"spacing", along_.is_contiguous() ? 1 : kThreads / lanes_}});
}

std::string Lines::Folded(const Fold& fold, std::string_view known) {
  const std::string name = term_.shader().NewName("fold");
  term_.shader().Add(R"(var<workgroup> states_$name: array<$State, $threads>;
fn $name(line: Line, known: f32) -> $State {
  var a = $State($identity);
  for (var j = line.begin; j < line.end; j += LANES * $width) {
    let elements = vec4($x(line.start + $along(j)));
    #$width { let x = elements[#]; let at = j + #; let b = $lift; a = $combine; }
  }
  if (LANES == 1) { return a; }
  states_$name[line.local] = a;
  for (var n = u32(LANES / 2); n > 0; n /= 2) {
    workgroupBarrier();
    if (line.lane < n) {
      let b = states_$name[line.local + n * SPACING];
      a = $combine;
      states_$name[line.local] = a;
    }
  }
  workgroupBarrier();
  return states_$name[line.local - line.lane * SPACING];
})",
                     {{"name", name},
                      {"State", fold.state},
                      {"threads", kThreads},
                      {"identity", fold.identity},
                      {"lift", fold.lift},
                      {"combine", fold.combine},
                      {"width", width_},
                      {"x", term_[0].At(width_)},
                      {"along", offsets_}});
  return Format("{}(line, {})", name, known);
}

void Lines::StoreForLine(std::string_view statements, std::string_view value) {
  term_.shader().AddStore(term_, 1);
  Finish(statements, Format("if (exists && lane == 0) { store(number, {}); }", value));
}

void Lines::StoreForElements(std::string_view statements, std::string_view value) {
  Shader& shader = term_.shader();
  shader.AddStore(term_, width_);
  Finish(
      statements,
      shader.Fill(
          R"(for (var j = line.begin; j < line.end; j += LANES * $width) {
    let x = $x(line.start + $along(j));
    store(line.start + $along(j), $value);
  })",
          {{"width", width_}, {"x", term_[0].At(width_)}, {"along", offsets_}, {"value", value}}));
}

void Lines::Finish(std::string_view statements, std::string_view stores) {
  Shader& shader = term_.shader();
  const Extent count = starts_.count();
  shader.Add(R"(fn work(group: u32, local: u32) {
  let lane = local / SPACING % LANES;
  let number = group * LINES + select(local % LINES, local / LANES, SPACING == 1);
  let exists = number / $count < $parts;
  let first = number / $count * $chunk;
  let end = select(0, min(first + $chunk, $length), exists);
  let line = Line($starts(number % $count), first + lane * $width, end, lane, local);
  $statements
  $stores
})",
             {{"count", count},
              {"parts", parts_},
              {"chunk", CeilDivide(length_, 4 * parts_) * 4},
              {"length", length_},
              {"starts", starts_.Offsets(shader)},
              {"width", width_},
              {"statements", statements},
              {"stores", stores}});
  shader.SetWorkgroups(kThreads, CeilDivide(count * parts_, kThreads / lanes_).value);
}

}  // namespace sanderling::gpu
