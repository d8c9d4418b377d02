#include "gpu/kernels/layout.h"

#include <algorithm>

namespace sanderling::gpu {

Layout::Layout(const Extents& sizes, const Extents& strides, const Extent& offset)
    : offset_(offset) {
  for (size_t axis = 0; axis < sizes.size(); ++axis) Add(sizes[axis], strides[axis]);
}

Layout Layout::Broadcast(const Extents& operand, const Extents& sizes, const Extent& unit) {
  const Extents strides = StridesOf(operand);
  const size_t missing = sizes.size() - operand.size();
  Layout layout;
  layout.Add(Product(sizes, 0, missing), 0);
  for (size_t axis = 0; axis < operand.size(); ++axis) {
    const Extent& size = sizes[missing + axis];
    const Extent stride = strides[axis] * unit;
    const bool is_whole = operand[axis].at_load == size.at_load;
    layout.Add(size, is_whole ? stride : BroadcastStride(operand[axis], stride));
  }
  return layout;
}

void Layout::Add(const Extent& size, const Extent& stride) {
  if (size.is(1)) return;
  if (!sizes_.empty() && strides_.back().at_load == (size * stride).at_load) {
    sizes_.back() = sizes_.back() * size;
    strides_.back() = stride;
  } else {
    sizes_.push_back(size);
    strides_.push_back(stride);
  }
}

bool Layout::has_vectors() const {
  return is_contiguous() && sizes_.back().is_multiple_of(4) && IsAlignedUpTo(sizes_.size() - 1);
}

std::string Layout::Offsets(Source& source) const {
  std::string body = offset_.is(0)
                         ? "var at = 0u; var rest = i;"
                         : source.Fill("var at = $offset; var rest = i;", {{"offset", offset_}});
  for (size_t axis = sizes_.size(); axis-- > 0;) {
    // With two axes, as for a bias, sharing the pipeline is worth a real division.
    const std::string size = axis == 0           ? ""
                             : sizes_.size() > 2 ? source.Print("size", Literal{sizes_[axis]})
                                                 : source.Print("size", sizes_[axis]);
    const Arguments arguments = {{"size", size}, {"stride", strides_[axis]}};
    if (!strides_[axis].is(0)) {
      body += source.Fill(axis == 0 ? " at += rest * $stride;" : " at += rest % $size * $stride;",
                          arguments);
    }
    if (axis > 0) body += source.Fill(" rest /= $size;", arguments);
  }
  return source.Function("u32", body + " return at;");
}

std::string Layout::Read(Term& tensor, int width) const {
  const bool repeats = sizes_.empty() || (strides_.back().is(0) &&
                                          (sizes_.size() == 1 || sizes_.back().is_multiple_of(4)));
  const int loaded = width == 4 && has_vectors() ? 4 : 1;
  if (loaded != width && !repeats) return tensor.shader().Fourfold(tensor.type(), Read(tensor, 1));
  return tensor.Function(
      width, loaded == width ? "return $x($at(i));" : "let x = $x($at(i)); return $T(x, x, x, x);",
      {{"x", tensor.At(loaded)}, {"at", Offsets(tensor.shader())}});
}

bool Layout::IsAlignedUpTo(size_t axes) const {
  return offset_.is_multiple_of(4) &&
         std::all_of(strides_.begin(), strides_.begin() + static_cast<ptrdiff_t>(axes),
                     [](const Extent& stride) { return stride.is_multiple_of(4); });
}

int WidthFor(std::initializer_list<Extent> extents) {
  return std::ranges::all_of(extents, [](const Extent& it) { return it.is_multiple_of(4); }) ? 4
                                                                                             : 1;
}

}  // namespace sanderling::gpu
