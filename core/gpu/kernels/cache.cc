// A decoder's cache, as [batch, heads, rows, size].
#include "gpu/kernels/layout.h"
#include "gpu/rows.h"
#include "ops/attention/append_rows.h"
#include "ops/attention/slide_rows.h"

namespace sanderling::gpu {
namespace {

// The row of the cache at which matrix `i` takes the new ones.
std::string Starts(Term& term) {
  const int64_t rows = term.sizes()[2].value;
  const int64_t end = std::min(term[0].sizes()[2].value, rows - term[1].sizes()[2].value) + 1;
  return term.shader().Function("u32", R"(
  let start = $starts(i / $heads);
  if (start.y == 0 && start.x < $end) { return start.x; }
  fault($site, 3, start, $rows);
  return 0;
)",
                                {{"starts", term[2].At(1)},
                                 {"heads", term.sizes()[1]},
                                 {"end", Extent::Varying(std::max<int64_t>(end, 0))},
                                 {"rows", Extent::Varying(rows)},
                                 {"site", term.shader().FaultSite(term)}});
}

std::string ReadAppendRows(Term& term, int width) {
  if (!term.sizes()[3].is_multiple_of(width)) return "";
  return term.Function(width, R"(
  let matrix = i / $size / $rows;
  let row = i / $size % $rows;
  let start = $start(matrix);
  if (row < start) { return $past((matrix * $past_rows + row) * $size + i % $size); }
  if (row - start >= $added_rows) { return $T(); }
  return $added((matrix * $added_rows + row - start) * $size + i % $size);
)",
                       {{"size", term.sizes()[3]},
                        {"rows", term.sizes()[2]},
                        {"start", Starts(term)},
                        {"past", term[0].At(width)},
                        {"past_rows", term[0].sizes()[2]},
                        {"added", term[1].At(width)},
                        {"added_rows", term[1].sizes()[2]}});
}

void UpdateRows(Term& term) {
  constexpr int kThreads = 64;
  Shader& shader = term.shader();
  const int width = WidthFor({term.sizes()[3]});
  shader.AddStore(term, width);
  shader.Add(R"(fn work(group: u32, local: u32) {
  let i = (group * $threads + local) * $width;
  if (i >= $count) { return; }
  let matrix = i / $length;
  store((matrix * $rows + $start(matrix)) * $size + i % $length, $added(i));
})",
             {{"threads", kThreads},
              {"width", width},
              {"count", term[1].count()},
              {"length", Product(term[1].sizes(), 2)},
              {"rows", term.sizes()[2]},
              {"start", Starts(term)},
              {"size", term.sizes()[3]},
              {"added", term[1].At(width)}});
  shader.SetWorkgroups(kThreads, CeilDivide(term[1].count(), int64_t{kThreads} * width).value + 1);
}

// Output 0 is the cache after all the new rows, and the others start where it does after one.
std::string ReadSlideRows(Term& term, int width) {
  const size_t output = term.step().output;
  if (width > 1 && (output == 2 || !term.sizes()[3].is_multiple_of(width))) return "";
  Shader& shader = term.shader();
  const Extents& cache = term[0].sizes();
  const std::string first_held =
      shader.Function("u32",
                      "return select(i - $window - (i - $capacity - 1) % ($capacity - $window + "
                      "1), 0, i <= $capacity);",
                      {{"window", Extent::Varying(term.op<SlideRows>().window())},
                       {"capacity", Extent::Varying(cache[2].value)}});
  const std::string lengths = shader.Function("vec2u", R"(
  let both = vec2($before(i).x, $after(i).x);
  if (i32(both.x) < 0 || both.y - both.x > $added_rows) { fault($site, 3, $before(i), $capacity); }
  return both;
)",
                                              {{"before", term[2].At(1)},
                                               {"after", term[3].At(1)},
                                               {"added_rows", term[1].sizes()[2]},
                                               {"site", shader.FaultSite(term)},
                                               {"capacity", cache[2]}});
  const std::string first = shader.Function(
      "u32",
      "let both = $lengths(i); return $first_held(select(min(both.x + 1, both.y), both.y, "
      "$is_whole));",
      {{"lengths", lengths}, {"first_held", first_held}, {"is_whole", output == 0}});
  if (output == 2) return term.Function(1, "return vec2($first(i), 0);", {{"first", first}});
  return term.Function(width, R"(
  let matrix = i / $size / $rows;
  let both = $lengths(matrix / $heads);
  let place = $first(matrix / $heads) + i / $size % $rows;
  if (place < both.x) { return $past((matrix * $capacity + place - $first_held(both.x)) * $size + i % $size); }
  if (place >= both.y) { return $T(); }
  return $added((matrix * $added_rows + place - both.x) * $size + i % $size);
)",
                       {{"size", term.sizes()[3]},
                        {"rows", term.sizes()[2]},
                        {"heads", cache[1]},
                        {"capacity", cache[2]},
                        {"lengths", lengths},
                        {"first", first},
                        {"first_held", first_held},
                        {"past", term[0].At(width)},
                        {"added", term[1].At(width)},
                        {"added_rows", term[1].sizes()[2]}});
}

Price ByRows(const Node& /*node*/) { return {.cost = 30, .may_fault = true}; }

constexpr Row kRows[] = {
    {.op = &typeid(AppendRows), .price = ByRows, .read = ReadAppendRows, .update = UpdateRows},
    {.op = &typeid(SlideRows), .price = ByRows, .read = ReadSlideRows},
};

}  // namespace

Rows CacheRows() { return kRows; }

}  // namespace sanderling::gpu
