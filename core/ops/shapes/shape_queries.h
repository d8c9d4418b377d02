#ifndef SANDERLING_OPS_SHAPES_SHAPE_QUERIES_H_
#define SANDERLING_OPS_SHAPES_SHAPE_QUERIES_H_

#include <cstdint>

#include "graph/builder.h"

namespace sanderling {

// The sizes of axes [start, end), as int64. Both count from the back if negative, and are clamped.
class ShapeOf final : public Op {
 public:
  ShapeOf(int64_t start, int64_t end);

  int64_t start() const { return start_; }
  int64_t end() const { return end_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  int64_t start_;
  int64_t end_;
};

// The number of elements, as an int64 scalar.
class Size final : public Op {
 public:
  Size();

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
};

Wire SizesOf(Builder& builder, Wire x, int64_t start = 0, int64_t end = INT64_MAX);
// The size of one axis, as a vector of one element.
Wire SizeOfAxis(Builder& builder, Wire x, int64_t axis);
// The product of a vector of sizes, likewise.
Wire ProductOf(Builder& builder, Wire sizes);

}  // namespace sanderling

#endif  // SANDERLING_OPS_SHAPES_SHAPE_QUERIES_H_
