// Gathers and scatters. An index that is out of range is reported, and taken as 0.
#include "gpu/kernels/functions.h"
#include "gpu/kernels/layout.h"
#include "gpu/rows.h"
#include "ops/indexing/gather.h"
#include "ops/indexing/scatter.h"

namespace sanderling::gpu {
namespace {

constexpr int kThreads = 128;

Price ByIndices(const Node& /*node*/) { return {.cost = 20, .may_fault = true}; }

// A function that gives each element of an integer operand as an int64.
std::string AsLongs(Term& integers) {
  return integers.shader().Function(
      "vec2u", "let index = $x(i); return $wide;",
      {{"x", integers.At(1)}, {"wide", Converted("index", integers.type(), ElementType::kInt64)}});
}

// In the functions below operand 0 is the data, and operand 1 the indices.

// The place in the data of the element that index `i` names, as in GatherElements.
std::string ElementPlaces(Term& term, int64_t signed_axis) {
  const size_t axis = ResolveAxis(signed_axis, term[0].rank());
  Extents strides = StridesOf(term[0].sizes());
  const Extent stride = std::exchange(strides[axis], 0);
  Shader& shader = term.shader();
  return shader.Function("u32", "return $others(i) + position($index(i), $size, $site) * $stride;",
                         {{"others", Layout(term[1].sizes(), strides).Offsets(shader)},
                          {"index", AsLongs(term[1])},
                          {"size", term[0].sizes()[axis]},
                          {"site", shader.FaultSite(term)},
                          {"stride", stride}});
}

// The number of the slice of the data that row `i` of the indices names, as in GatherNd.
std::string SlicePlaces(Term& term, size_t batch_axes) {
  Shader& shader = term.shader();
  const int64_t length = term[1].sizes().back().value;
  const std::string index = AsLongs(term[1]);
  const Extent site = shader.FaultSite(term);
  std::string body = shader.Fill(
      "var at = i / $rows;", {{"rows", Product(term[1].sizes(), batch_axes, term[1].rank() - 1)}});
  for (int64_t k = 0; k < length; ++k) {
    body += shader.Fill("\n  at = at * $size + position($index(i * $length + $k), $size, $site);",
                        {{"size", term[0].sizes()[batch_axes + k]},
                         {"index", index},
                         {"length", length},
                         {"k", k},
                         {"site", site}});
  }
  return shader.Function("u32", body + " return at;");
}

Extent SliceLength(Term& term, size_t batch_axes) {
  return Product(term[0].sizes(), batch_axes + term[1].sizes().back().value);
}

std::string ReadGather(Term& term, int width) {
  const Extents& sizes = term[0].sizes();
  const size_t axis = ResolveAxis(term.op<Gather>().axis(), sizes.size());
  const Extent inner = Product(sizes, axis + 1);
  if (!inner.is_multiple_of(width)) return "";
  return term.Function(width, R"(
  let row = i / $inner;
  let entry = position($index(row % $count), $size, $site);
  return $x((row / $count * $size + entry) * $inner + i % $inner);
)",
                       {{"inner", inner},
                        {"index", AsLongs(term[1])},
                        {"count", term[1].count()},
                        {"size", sizes[axis]},
                        {"site", term.shader().FaultSite(term)},
                        {"x", term[0].At(width)}});
}

std::string ReadGatherElements(Term& term, int width) {
  if (width > 1) return "";
  return term.Function(
      1, "return $x($place(i));",
      {{"x", term[0].At(1)}, {"place", ElementPlaces(term, term.op<GatherElements>().axis())}});
}

std::string ReadGatherNd(Term& term, int width) {
  const size_t batch_axes = term.op<GatherNd>().batch_axes();
  const Extent length = SliceLength(term, batch_axes);
  if (!length.is_multiple_of(width)) return "";
  return term.Function(
      width, "return $x($place(i / $length) * $length + i % $length);",
      {{"x", term[0].At(width)}, {"place", SlicePlaces(term, batch_axes)}, {"length", length}});
}

// A Scatter is turned into a gather, so that no two invocations write one element.
class ScatterPart : public ShaderOnlyOp {
 public:
  ScatterPart(std::string_view name, OpPtr scatter)
      : ShaderOnlyOp(name), scatter_(std::move(scatter)) {}

  const Scatter& scatter() const { return static_cast<const Scatter&>(*scatter_); }

  // The elements of one update.
  Extent RunLength(Term& term) const { return scatter().axis() ? 1 : SliceLength(term, 0); }
  // The places in the data that an update can go to.
  Extent PlaceCount(Term& term) const {
    return Product(term[0].sizes(), 0, scatter().axis() ? SIZE_MAX : term[1].sizes().back().value);
  }

 private:
  OpPtr scatter_;
};

// Inputs: those of the Scatter. The output has a linked list of the updates for each place: first
// the heads, and then the links. Updates count from 1. If they replace, only the last is listed.
class ListUpdates final : public ScatterPart {
 public:
  explicit ListUpdates(OpPtr scatter) : ScatterPart("ListUpdates", std::move(scatter)) {}

  Facts Infer(const Inputs& in) const override {
    scatter().Infer(in);
    Dim places = in[0].count();
    Dim updates = in[1].count();
    if (!scatter().axis()) {
      const Dim length = in[1].dim(-1);
      places = length.is_integer() ? Product(std::span(in[0].dims()).first(length.value()))
                                   : Dim::Unknown();
      updates = Product(std::span(in[1].dims()).first(in[1].rank() - 1));
    }
    return {Fact(ElementType::kInt32, {places + updates})};
  }
};

// Inputs: those of the Scatter, and the lists.
class ApplyUpdates final : public ScatterPart {
 public:
  explicit ApplyUpdates(OpPtr scatter) : ScatterPart("Scatter", std::move(scatter)) {}

  Facts Infer(const Inputs& in) const override { return {in[0].Like()}; }
};

void DriveListUpdates(Term& term) {
  const auto& op = term.op<ListUpdates>();
  const std::optional<int64_t> axis = op.scatter().axis();
  Shader& shader = term.shader();
  const Extent places = op.PlaceCount(term);
  const int64_t updates = term.count().value - places.value;
  const Extent clearing = CeilDivide(places, kThreads);
  const char* link = op.scatter().combine() ? "return atomicExchange(&$element, value);"
                                            : "atomicMax(&$element, value); return 0;";
  shader.Add(R"(fn set_word(n: u32, value: u32) { $set }
fn link(n: u32, value: u32) -> u32 { $link }
fn work(group: u32, local: u32) {
  if (group < $clearing) {
    if (group * $threads + local < $places) { set_word(group * $threads + local, 0); }
    return;
  }
  let update = (group - $clearing) * $threads + local;
  if (update >= $updates) { return; }
  let place = $place(update);
  if (place < $places) { set_word($places + update, link(place, update + 1)); }
})",
             {{"set", shader.storage().OnOutputWord("atomicStore(&$element, value);")},
              {"link", shader.storage().OnOutputWord(link)},
              {"clearing", clearing},
              {"threads", kThreads},
              {"places", places},
              {"updates", Extent::Varying(updates)},
              {"place", axis ? ElementPlaces(term, *axis) : SlicePlaces(term, 0)}});
  shader.SetWorkgroups(kThreads, clearing.value + CeilDivide(updates, kThreads).value,
                       clearing.value);
}

std::string ReadApplyUpdates(Term& term, int width) {
  if (width > 1) return "";
  const auto& op = term.op<ApplyUpdates>();
  const std::optional<BinaryKind> combine = op.scatter().combine();
  return term.Function(1, R"(
  var a = $x(i);
  for (var n = u32($lists(i / $run)); n != 0; n = u32($lists($places + n - 1))) {
    let b = $updates((n - 1) * $run + i % $run);
    a = $combined;
  }
  return a;
)",
                       {{"x", term[0].At(1)},
                        {"updates", term[2].At(1)},
                        {"lists", term[3].At(1)},
                        {"run", op.RunLength(term)},
                        {"places", op.PlaceCount(term)},
                        {"combined", combine ? Formula(*combine, term.type()) : "b"}});
}

const char* RefuseScatter(const Node& node) {
  const ElementType type = node.output()->fact.type();
  const std::optional<BinaryKind> combine = node.As<Scatter>()->combine();
  const bool is_exact = !combine || (ByteWidth(type) >= 4 && Formula(*combine, type) != nullptr);
  return is_exact ? nullptr : "this reduction has no GPU kernel for this type";
}

Wires ExpandScatter(Builder& builder, const Node& node, const Estimates& /*estimates*/) {
  Wires inputs = node.inputs;
  inputs.push_back(builder.Add<ListUpdates>(node.inputs, node.op));
  return {builder.Add<ApplyUpdates>(inputs, node.op)};
}

std::string ReadTensorScatter(Term& term, int width) {
  const auto& op = term.op<TensorScatter>();
  const size_t axis = ResolveAxis(op.axis(), term.rank());
  const Extent inner = Product(term.sizes(), axis + 1);
  if (!inner.is_multiple_of(width)) return "";
  Shader& shader = term.shader();
  return term.Function(
      width, R"(
  let block = i / $inner / $capacity;
  let index = $start(block / $blocks);
  let fits = is_short(index) && index.x <= $capacity - $length;
  if (i32(index.y) < 0 || !($wraps || fits)) { fault($site, 3, index, $capacity); }
  let start = long_remainder(index, vec2($capacity, 0)).x;
  let entry = (i / $inner % $capacity + $capacity - start) % $capacity;
  if (entry >= $length) { return $cache(i); }
  return $update((block * $length + entry) * $inner + i % $inner);
)",
      {{"inner", inner},
       {"capacity", Extent::Varying(term.sizes()[axis].value)},
       {"start", term.has(2) ? AsLongs(term[2]) : shader.Function("vec2u", "return vec2u();")},
       {"blocks", Product(term.sizes(), 1, axis)},
       {"length", term[1].sizes()[axis]},
       {"wraps", op.wraps_around()},
       {"site", shader.FaultSite(term)},
       {"cache", term[0].At(width)},
       {"update", term[1].At(width)}});
}

std::string ReadTriangle(Term& term, int width) {
  if (width > 1) return "";
  const Extents& sizes = term.sizes();
  return term.Function(
      1, R"(
  let diagonal = long_of(i32(i % $columns - i / $columns % $rows));
  let edge = $edge(0);
  if ($is_outside) { return $T(); }
  return $x(i);
)",
      {{"columns", sizes.back()},
       {"rows", sizes[term.rank() - 2]},
       {"edge",
        term.has(1) ? AsLongs(term[1]) : term.shader().Function("vec2u", "return vec2u();")},
       {"is_outside", term.op<Triangle>().keeps_upper() ? "long_less(diagonal, edge)"
                                                        : "long_less(edge, diagonal)"},
       {"x", term[0].At(1)}});
}

constexpr Row kRows[] = {
    {.op = &typeid(Gather), .price = ByIndices, .read = ReadGather},
    {.op = &typeid(GatherElements), .price = ByIndices, .read = ReadGatherElements},
    {.op = &typeid(GatherNd), .price = ByIndices, .read = ReadGatherNd},
    {.op = &typeid(Scatter), .refuse = RefuseScatter, .expand = ExpandScatter},
    {.op = &typeid(ListUpdates), .price = ByIndices, .drive = DriveListUpdates},
    {.op = &typeid(ApplyUpdates),
     .price = [](const Node&) { return Price{.cost = 30}; },
     .read = ReadApplyUpdates},
    {.op = &typeid(TensorScatter), .price = ByIndices, .read = ReadTensorScatter},
    {.op = &typeid(Triangle),
     .price = [](const Node&) { return Price{.cost = 20}; },
     .read = ReadTriangle},
};

}  // namespace

Rows IndexingRows() { return kRows; }

}  // namespace sanderling::gpu
