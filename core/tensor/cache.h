#ifndef SANDERLING_TENSOR_CACHE_H_
#define SANDERLING_TENSOR_CACHE_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "tensor/tensor.h"

namespace sanderling {

// A decoder's keys or values: a tensor of numbers of any type, whose last two axes are matrices
// that gain rows. Each matrix may be followed by spare rows, so that growing moves nothing.
class Cache {
 public:
  explicit Cache(Tensor tensor) : tensor_(std::move(tensor)) {}

  const Tensor& tensor() const { return tensor_; }
  size_t rows() const { return tensor_.shape()[tensor_.rank() - 2]; }
  size_t spare_rows() const { return tensor_.spare_rows_; }
  // The shape whose strides the elements have.
  Shape StoredShape() const;

  // The first `count` rows, with the rest as spare ones.
  Cache First(size_t count) const;

  // With `added` after its rows. This cache stays valid, since it never reads past its own, and
  // extending it a second time forks it.
  Cache Appended(const Cache& added) const;

  // A new cache of `count` rows. Each entry of the first axis has its own rows up to its start,
  // then those of `added`, and then zeros.
  Cache Spliced(const Cache& added, std::span<const int64_t> starts, size_t count) const;
  // Writes `added` over its rows from each entry's start on. Every holder sees the change.
  void Overwrite(const Cache& added, std::span<const int64_t> starts) const;

 private:
  friend class Tensor;

  Cache Entry(size_t index) const;
  void CopyTo(const Cache& target, size_t first_row) const;

  Tensor tensor_;
};

}  // namespace sanderling

#endif  // SANDERLING_TENSOR_CACHE_H_
