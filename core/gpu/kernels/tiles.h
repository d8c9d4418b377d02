// The skeleton of a batch of matrix products, whatever their operands are read from.
#ifndef SANDERLING_GPU_KERNELS_TILES_H_
#define SANDERLING_GPU_KERNELS_TILES_H_

#include "gpu/extent.h"
#include "gpu/shader.h"

namespace sanderling::gpu {

// The caller adds these, which are called only for elements that exist:
//
//   alias Row                                          What it takes to find a row again.
//   fn locate(batch: u32, row: u32) -> Row
//   fn left(batch: u32, row: Row, k: u32) -> T         `left_width` floats along the depth.
//   fn right(batch: u32, k: u32, column: u32) -> T     `right_width` floats along the columns, or
//                                                      along the depth if `is_right_transposed`.
//   fn destination(batch: u32, row: u32) -> i32        The index of column 0 in the result, or -1.
struct TiledProduct {
  Extent batch;
  Extent rows;
  Extent depth;
  Extent columns;
  int left_width;
  int right_width;
  bool is_right_transposed = false;
  // If there is one, of one batch entry: each row of the result is divided by the root of the mean
  // square of its row here, plus `epsilon`.
  Term* measured = nullptr;
  float epsilon = 0;
};

// For a skeleton whose workgroups have so many `threads`, and take `height` rows. It adds `left4`,
// `right4` and `store4`, which are zero or dropped past the edges, and `measure_rows(first,
// local)`, which all must call before any stores.
void AddEdges(Term& term, const TiledProduct& product, int threads, int height);

// If `term` is of int32, the operands hold integers of at most 9 bits and the sums are exact.
void DriveTiles(Term& term, const TiledProduct& product);

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_KERNELS_TILES_H_
