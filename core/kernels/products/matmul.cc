#include "kernels/products/matmul.h"

#include <algorithm>
#include <cstring>

#include "kernels/products/gemm.h"
#include "kernels/products/work_blocks.h"
#include "kernels/simd/typed_vectors.h"
#include "kernels/simd/unroll.h"

namespace sanderling {
namespace {

// Packing an element costs about four multiply-adds, and a transposed one about six.
constexpr size_t kMaxRowsInPlace = 12;
constexpr size_t kMaxRowsByDots = 4;

// A B of this size stays in the first-level cache in any layout.
constexpr size_t kSmallFloats = 4096;

// B is packed this much at a time, which stays in the second-level cache until it is used.
constexpr size_t kPackFloats = 32768;

// Setting up tiles takes longer than this many multiply-adds without them.
constexpr size_t kTinyProduct = 512;

bool IsTiny(const MatMulShape& shape) {
  return !shape.transposed_b && shape.depth <= 2 * kPanelColumns &&
         ItemCost({shape.rows, shape.depth, shape.columns}) <= kTinyProduct;
}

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

void MultiplyByDots(const MatMulShape& shape, std::span<const MatrixPair> batch, const float* a,
                    const float* b, const float* bias, float* c) {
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
}

// It sums as Multiply does.
void MultiplyTiny(const MatMulShape& shape, std::span<const MatrixPair> batch, const float* a,
                  const float* b, const float* bias, float* c) {
  ParallelFor(batch.size(), kTinyProduct, [&](size_t begin, size_t end, size_t) {
    const auto [rows, depth, columns, transposed_b] = shape;
    float* result = c + begin * rows * columns;
    for (const MatrixPair pair : batch.subspan(begin, end - begin)) {
      const float* left = a + pair.a * rows * depth;
      for (size_t row = 0; row < rows; ++row, left += depth, result += columns) {
        for (size_t n = 0; n < columns; n += kLanes) {
          const float* right = b + pair.b * depth * columns + n;
          F32x4 sum = bias != nullptr ? Load4(bias + n) : Splat(0);
          SANDERLING_ROLLED
          for (size_t k = 0; k < depth; ++k, right += columns) {
            sum = MultiplyAdd(LoadSplat(left + k), Load4(right), sum);
          }
          StoreFirst(sum, result + n, columns - n);
        }
      }
    }
  });
}

// Eight sums, two vectors of B and the products fit V8's registers.
constexpr size_t kPlainTileRows = 4;
// A panel of B is copied this deep at a time, for this many rows of A.
constexpr size_t kPlainDepth = 256;
constexpr size_t kPlainRows = 32;

// Adds `depth` terms to up to kPlainTileRows rows of two vectors.
template <class T>
HWY_INLINE void AddPlainTile(const MatMulShape& shape, size_t rows, const T* a, const T* panel,
                             size_t depth, size_t columns, T* c) {
  const T* left[kPlainTileRows];
  Vector<T> sums[kPlainTileRows][2];
  Unroll<kPlainTileRows>([&](auto row) {
    const size_t index = std::min<size_t>(row, rows - 1);
    left[row] = a + index * shape.depth;
    Unroll<2>(
        [&](auto v) { sums[row][v] = LoadVector(c + index * shape.columns + v * kWidth<T>); });
  });
  SANDERLING_ROLLED
  for (size_t k = 0; k < depth; ++k, panel += 2 * kWidth<T>) {
    const Vector<T> right[] = {LoadVector(panel), LoadVector(panel + kWidth<T>)};
    Unroll<kPlainTileRows>([&](auto row) {
      const Vector<T> x = Spread(left[row][k]);
      Unroll<2>([&](auto v) {
        sums[row][v] += x * right[v];
        SANDERLING_PIN(sums[row][v]);
      });
    });
  }
  Unroll<2 * kPlainTileRows>([&](auto i) {
    const size_t column = i % 2 * kWidth<T>;
    if (i / 2 >= rows || column >= columns) return;
    StoreUpTo(sums[i / 2][i % 2], c + i / 2 * shape.columns + column, columns - column);
  });
}

template <class T>
void MultiplyPlainRows(const MatMulShape& shape, const std::byte* a, const std::byte* b,
                       std::byte* c) {
  constexpr size_t kColumns = 2 * kWidth<T>;
  const auto [rows, depth, columns, transposed_b] = shape;
  std::memset(c, 0, rows * columns * sizeof(T));
  T panel[kPlainDepth * kColumns] = {};
  for (size_t first = 0; first < depth; first += kPlainDepth) {
    const size_t terms = std::min(kPlainDepth, depth - first);
    for (size_t n = 0; n < columns; n += kColumns) {
      const T* from =
          reinterpret_cast<const T*>(b) + (transposed_b ? n * depth + first : first * columns + n);
      SANDERLING_ROLLED
      for (size_t k = 0; !transposed_b && k < terms; ++k) {
        std::memcpy(panel + k * kColumns, from + k * columns, sizeof(T) * kColumns);
      }
      for (size_t i = 0; transposed_b && i < std::min(kColumns, columns - n); ++i) {
        SANDERLING_ROLLED
        for (size_t k = 0; k < terms; ++k) panel[k * kColumns + i] = from[i * depth + k];
      }
      for (size_t row = 0; row < rows; row += kPlainTileRows) {
        AddPlainTile(shape, rows - row, reinterpret_cast<const T*>(a) + row * depth + first, panel,
                     terms, columns - n, reinterpret_cast<T*>(c) + row * columns + n);
      }
    }
  }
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
  const auto [rows, depth, columns, transposed_b] = shape;
  if (IsTiny(shape) || UsesDots(shape)) {
    (IsTiny(shape) ? MultiplyTiny : MultiplyByDots)(shape, batch, a, b, bias, c);
    // If B is a vector, the last axis of the result is A's rows.
    const size_t width = epilogue.columns;
    return ApplyEpilogue(epilogue, {c, width, 0, 0, batch.size() * rows * columns / width, width});
  }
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
  const auto integers =
      width == sizeof(uint32_t) ? MultiplyPlainRows<uint32_t> : MultiplyPlainRows<uint64_t>;
  const auto multiply = IsFloat(type) ? MultiplyPlainRows<double> : integers;
  const auto [rows, depth, columns, transposed_b] = shape;
  const size_t strips = CeilDivide(rows, kPlainRows);
  const size_t cost = ItemCost({kPlainRows, depth, columns, width});
  ParallelFor(batch.size() * strips, cost, [&](size_t begin, size_t end, size_t) {
    for (size_t strip = begin; strip < end; ++strip) {
      const MatrixPair pair = batch[strip / strips];
      const size_t row = strip % strips * kPlainRows;
      multiply({std::min(kPlainRows, rows - row), depth, columns, transposed_b},
               a + (pair.a * rows + row) * depth * width, b + pair.b * depth * columns * width,
               c + (strip / strips * rows + row) * columns * width);
    }
  });
}

}  // namespace sanderling
