#ifndef SANDERLING_TENSOR_SHAPE_H_
#define SANDERLING_TENSOR_SHAPE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "base/limits.h"

namespace sanderling {

// A list of integers of any length, such as an attribute.
using Ints = std::vector<int64_t>;

// One integer for each axis: sizes, strides, an index or a permutation. It never allocates, and
// fails when it would grow past kMaxRank.
class Shape {
 public:
  Shape() = default;
  Shape(std::initializer_list<int64_t> sizes);
  explicit Shape(std::span<const int64_t> sizes);
  static Shape Filled(size_t rank, int64_t size);

  size_t size() const { return rank_; }
  bool empty() const { return rank_ == 0; }
  int64_t operator[](size_t axis) const { return sizes_[axis]; }
  int64_t& operator[](size_t axis) { return sizes_[axis]; }
  int64_t back() const { return sizes_[rank_ - 1]; }
  int64_t& back() { return sizes_[rank_ - 1]; }
  const int64_t* begin() const { return sizes_.data(); }
  const int64_t* end() const { return sizes_.data() + rank_; }
  int64_t* begin() { return sizes_.data(); }
  int64_t* end() { return sizes_.data() + rank_; }

  void push_back(int64_t size);
  void pop_back() { --rank_; }

  // The product of the sizes of axes [first, last). Fails on a negative size or past kMaxElements.
  size_t Count(size_t first = 0, size_t last = kMaxRank) const;

  // The distance, in elements, between neighbours along each axis of a row-major tensor.
  Shape Strides() const;

  friend bool operator==(const Shape& a, const Shape& b);

 private:
  std::array<int64_t, kMaxRank> sizes_{};
  size_t rank_ = 0;
};

// Fails if `rank` is past kMaxRank.
void CheckRank(size_t rank);

// `axis` counted from the front; a negative one counts from the back. Fails if it is out of range.
size_t ResolveAxis(int64_t axis, size_t rank);

// The permutation that undoes `permutation`.
Shape Inverse(const Shape& permutation);

}  // namespace sanderling

#endif  // SANDERLING_TENSOR_SHAPE_H_
