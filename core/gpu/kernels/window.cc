#include "gpu/kernels/window.h"

#include "base/format.h"

namespace sanderling::gpu {
namespace {

constexpr size_t kAxes = 3;

}  // namespace

const char* RefuseWindow(const Node& node) {
  return node.input(0)->fact.rank() > kAxes + 2 ? "it has more than three spatial axes" : nullptr;
}

std::string WindowOf(Term& term, const WindowGeometry& geometry) {
  Shader& shader = term.shader();
  std::string fields;
  const auto add = [&](const char* missing, FunctionRef<Extent(size_t)> of_axis, bool is_literal) {
    std::string list;
    for (size_t axis = geometry.rank; axis < kAxes; ++axis) AppendItem(list, missing);
    for (size_t axis = 0; axis < geometry.rank; ++axis) {
      const Extent value = of_axis(axis);
      AppendItem(list, is_literal ? shader.Print("", Literal{value}) : shader.Print("axis", value));
    }
    AppendItem(fields, Format("vec3i(vec3u({}))", list));
  };
  for (const Term* side : {&term[0], &term}) {
    add("1", [&](size_t axis) { return side->sizes()[axis + 1]; }, false);
  }
  for (const auto member : {&WindowAxis::kernel, &WindowAxis::stride, &WindowAxis::dilation}) {
    add("1", [&](size_t axis) { return geometry.axes[axis].*member; }, true);
  }
  for (const auto member : {&WindowAxis::pad_begin, &WindowAxis::pad_end}) {
    add("0", [&](size_t axis) { return Extent::Varying(geometry.axes[axis].*member); }, false);
  }
  return shader.Function("Window", "return window($fields);", {{"fields", fields}});
}

}  // namespace sanderling::gpu
