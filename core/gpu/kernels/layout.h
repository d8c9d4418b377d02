// Reading a tensor through strides.
#ifndef SANDERLING_GPU_KERNELS_LAYOUT_H_
#define SANDERLING_GPU_KERNELS_LAYOUT_H_

#include <string>

#include "gpu/extent.h"
#include "gpu/shader.h"

namespace sanderling::gpu {

// Where the elements of a row-major box lie in a tensor.
class Layout {
 public:
  explicit Layout(const Extent& offset = 0) : offset_(offset) {}
  Layout(const Extents& sizes, const Extents& strides, const Extent& offset = 0);

  // That of `operand` when it is broadcast to `sizes`. An element of either is `unit` of the
  // tensor.
  static Layout Broadcast(const Extents& operand, const Extents& sizes, const Extent& unit = 1);

  // Adds an innermost axis. One that continues the last is merged with it.
  void Add(const Extent& size, const Extent& stride);

  Extent count() const { return Product(sizes_); }
  // Whether neighbours in the box are mostly neighbours in the tensor.
  bool is_contiguous() const { return !sizes_.empty() && strides_.back().is(1); }
  // Whether every element lies at a multiple of 4.
  bool is_aligned() const { return IsAlignedUpTo(sizes_.size()); }
  // Whether each four elements are one aligned vector of the tensor.
  bool has_vectors() const;

  // The name of a function from an index in the box to that in the tensor.
  std::string Offsets(Source& source) const;
  // What Term::At would give for the box.
  std::string Read(Term& tensor, int width) const;

 private:
  bool IsAlignedUpTo(size_t axes) const;

  Extents sizes_;
  Extents strides_;
  Extent offset_;
};

// 4 if all of these are multiples of it, and else 1.
int WidthFor(std::initializer_list<Extent> extents);

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_KERNELS_LAYOUT_H_
