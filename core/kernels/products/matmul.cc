#include "kernels/products/matmul.h"

#include <algorithm>

#include "kernels/products/gemm.h"
#include "kernels/products/work_blocks.h"

namespace sanderling {
namespace {

// Packing an element costs about four multiply-adds, and a transposed one about six.
constexpr size_t kMaxRowsInPlace = 12;
constexpr size_t kMaxRowsByDots = 4;

// A B of this size stays in the first-level cache in any layout.
constexpr size_t kSmallFloats = 4096;

// B is packed this much at a time, which stays in the second-level cache until it is used.
constexpr size_t kPackFloats = 32768;

bool UsesDots(const MatMulShape& shape) {
  return shape.columns == 1 || (shape.transposed_b && shape.rows <= kMaxRowsByDots);
}

bool Packs(const MatMulShape& shape) {
  return shape.transposed_b ||
         (shape.rows > kMaxRowsInPlace && shape.depth * shape.columns > kSmallFloats);
}

size_t BlockColumns(const MatMulShape& shape) {
  if (!Packs(shape)) return shape.columns;
  const size_t fitting = kPackFloats / std::max<size_t>(shape.depth, 1);
  return std::min(shape.columns, RoundUp<size_t>(std::max<size_t>(fitting, 1), 4 * kPanelColumns));
}

size_t AreaFloats(const MatMulShape& shape) {
  return WholeLines(CheckedBytes({shape.depth, PackedSize(1, BlockColumns(shape)), sizeof(float)}));
}

// `c[i]` is the product of `vector` and row `i` of `matrix`.
void DotInParallel(const float* vector, const float* matrix, size_t rows, size_t depth, float* c) {
  // Each element of the matrix comes from memory for one multiply-add.
  constexpr size_t kCost = 4;
  ParallelFor(rows, ItemCost({depth, kCost}), [&](size_t begin, size_t end, size_t) {
    DotRows(vector, matrix + begin * depth, depth, depth, end - begin, c + begin);
  });
}

void MatMulByDots(const MatMulShape& shape, std::span<const MatrixPair> batch, const float* a,
                  const float* b, const float* bias, const Epilogue& epilogue, float* c) {
  const auto [rows, depth, columns, transposed_b] = shape;
  ForEachBlock(batch.size(), ItemCost({rows, depth, columns}), [&](size_t index, size_t) {
    const float* left = a + batch[index].a * rows * depth;
    const float* right = b + batch[index].b * depth * columns;
    float* result = c + index * rows * columns;
    if (columns == 1) return DotInParallel(right, left, rows, depth, result);
    for (size_t row = 0; row < rows; ++row) {
      DotInParallel(left + row * depth, right, columns, depth, result + row * columns);
    }
  });
  const size_t count = batch.size() * rows * columns;
  for (size_t first = 0; bias != nullptr && first < count; first += columns) {
    for (size_t n = 0; n < columns; ++n) c[first + n] += bias[n];
  }
  // If B is a vector, the last axis of the result is A's rows.
  ApplyEpilogue(epilogue, {c, epilogue.columns, 0, 0, count / epilogue.columns, epilogue.columns});
}

template <class T>
void MultiplyPlain(const MatMulShape& shape, const T* a, const T* b, T* c) {
  const size_t depth_step = shape.transposed_b ? 1 : shape.columns;
  const size_t column_step = shape.transposed_b ? shape.depth : 1;
  const size_t columns = shape.columns;
  std::fill_n(c, columns, T{0});
  for (size_t k = 0; k < shape.depth; ++k) {
    const T left = a[k];
#pragma clang loop unroll(disable)
    for (size_t n = 0; n < columns; ++n) c[n] += left * b[k * depth_step + n * column_step];
  }
}

// One row of C.
template <class T>
void MultiplyRow(const MatMulShape& shape, const std::byte* a, const std::byte* b, std::byte* c) {
  MultiplyPlain(shape, reinterpret_cast<const T*>(a), reinterpret_cast<const T*>(b),
                reinterpret_cast<T*>(c));
}

}  // namespace

size_t MatMulScratchBytes(const MatMulShape& shape, size_t batch) {
  if (UsesDots(shape) || !Packs(shape)) return 0;
  const size_t areas = BlockAreas(batch * CeilDivide(shape.columns, BlockColumns(shape)));
  return CheckedBytes({areas, AreaFloats(shape), sizeof(float)});
}

void MatMulFloat32(const MatMulShape& shape, std::span<const MatrixPair> batch, const float* a,
                   const float* b, const float* bias, const Epilogue& epilogue, float* c,
                   float* scratch) {
  if (UsesDots(shape)) return MatMulByDots(shape, batch, a, b, bias, epilogue, c);
  const auto [rows, depth, columns, transposed_b] = shape;
  const size_t block = BlockColumns(shape);
  const size_t blocks = CeilDivide(columns, block);
  ForEachBlock(
      batch.size() * blocks, ItemCost({rows, depth, block}), [&](size_t item, size_t area) {
        const size_t index = item / blocks;
        const size_t column = item % blocks * block;
        const float* right = b + batch[index].b * depth * columns;
        Gemm gemm = SliceColumns({.rows = rows,
                                  .depth = depth,
                                  .a = a + batch[index].a * rows * depth,
                                  .a_stride = depth,
                                  .b = Panels::InPlace(right, columns),
                                  .c = c + index * rows * columns,
                                  .c_stride = columns,
                                  .bias = bias,
                                  .epilogue = &epilogue,
                                  .first_row = index * rows},
                                 column, std::min(block, columns - column));
        if (Packs(shape)) {
          float* packed = scratch + area * AreaFloats(shape);
          if (transposed_b) {
            PackTransposedPanels(right + column * depth, depth, depth, gemm.columns, packed);
          } else {
            PackPanels(right + column, columns, depth, gemm.columns, packed);
          }
          gemm.b = Panels::Packed(packed, depth);
        }
        MultiplyInParallel(gemm);
      });
}

void MatMulPlain(const MatMulShape& shape, std::span<const MatrixPair> batch, ElementType type,
                 const std::byte* a, const std::byte* b, std::byte* c) {
  const size_t width = ByteWidth(type);
  const auto integers = width == sizeof(uint32_t) ? MultiplyRow<uint32_t> : MultiplyRow<uint64_t>;
  const auto multiply = IsFloat(type) ? MultiplyRow<double> : integers;
  const size_t cost = ItemCost({shape.depth, shape.columns, width});
  ParallelFor(batch.size() * shape.rows, cost, [&](size_t begin, size_t end, size_t) {
    for (size_t row = begin; row < end; ++row) {
      const MatrixPair pair = batch[row / shape.rows];
      multiply(shape, a + (pair.a * shape.rows + row % shape.rows) * shape.depth * width,
               b + pair.b * shape.depth * shape.columns * width, c + row * shape.columns * width);
    }
  });
}

}  // namespace sanderling
