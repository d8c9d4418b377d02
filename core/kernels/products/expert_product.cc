#include "kernels/products/expert_product.h"

#include <algorithm>
#include <span>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/products/gemm.h"

namespace sanderling {
namespace {

// The rows that are gathered for one product. Unpacking a matrix costs as much as four of them.
constexpr size_t kMaxBatch = 192;

// The gathered rows and their results come first in the scratch memory.
size_t BatchBytes(const ExpertProduct& product) {
  const BlockFormat& matrix = product.format.matrix;
  return CheckedBytes({std::min(product.rows, kMaxBatch),
                       RoundUp(matrix.depth + matrix.columns, kPanelColumns), sizeof(float)});
}

// Its copies are parallel loops too, so that a kernel that has paused does not repeat them.
void MultiplyBatch(const ExpertProduct& product, size_t expert, std::span<const size_t> rows) {
  const BlockFormat& matrix = product.format.matrix;
  const std::byte* packed = product.packed + expert * product.format.matrix_bytes();
  auto* a = reinterpret_cast<float*>(product.scratch);
  float* c = a + rows.size() * matrix.depth;
  ParallelFor(rows.size(), matrix.depth, [&](size_t begin, size_t end, size_t) {
    for (size_t i = begin; i < end; ++i) {
      std::copy_n(product.a + rows[i] / product.sharing * matrix.depth, matrix.depth,
                  a + i * matrix.depth);
    }
  });
  if (product.format.holds_floats()) {
    MultiplyInParallel({rows.size(), matrix.depth, matrix.columns, a, matrix.depth,
                        Panels::Packed(reinterpret_cast<const float*>(packed), matrix.depth), c,
                        matrix.columns});
  } else {
    const Epilogue none;
    Multiply(BlockProduct{matrix, rows.size(), product.rounding, a, packed, nullptr, c, &none,
                          product.scratch + BatchBytes(product)});
  }
  ParallelFor(rows.size(), matrix.columns, [&](size_t begin, size_t end, size_t) {
    for (size_t i = begin; i < end; ++i) {
      std::copy_n(c + i * matrix.columns, matrix.columns, product.c + rows[i] * matrix.columns);
    }
  });
}

}  // namespace

size_t ExpertFormat::matrix_bytes() const {
  return holds_floats()
             ? CheckedBytes({matrix.panels(), kPanelColumns, matrix.depth, sizeof(float)})
             : CheckedBytes({matrix.panels(), matrix.blocks(), matrix.block_bytes()});
}

void PackExperts(const ExpertFormat& format, const std::byte* weights, const float* scales,
                 const float* zero_points, std::byte* packed) {
  const BlockFormat& matrix = format.matrix;
  for (size_t expert = 0; expert < format.experts; ++expert, packed += format.matrix_bytes()) {
    const size_t column = expert * matrix.columns;
    if (format.holds_floats()) {
      PackTransposedPanels(reinterpret_cast<const float*>(weights) + column * matrix.depth,
                           matrix.depth, matrix.depth, matrix.columns,
                           reinterpret_cast<float*>(packed));
      continue;
    }
    const size_t block = column * matrix.blocks();
    PackBlocks(
        matrix,
        reinterpret_cast<const uint8_t*>(weights) + block * (matrix.block_size * matrix.bits / 8),
        scales + block, matrix.has_zero_points ? zero_points + block : nullptr, packed);
  }
}

size_t ScratchBytes(const ExpertProduct& product) {
  size_t most = 0;
  for (size_t rows = std::min(product.rows, kMaxBatch); rows > 0; --rows) {
    if (product.format.holds_floats()) break;
    most =
        std::max(most, ScratchBytes(BlockProduct{product.format.matrix, rows, product.rounding}));
  }
  return CheckedBytes({uint64_t{BatchBytes(product)} + most});
}

void Multiply(const ExpertProduct& product) {
  size_t rows[kMaxBatch];
  for (size_t expert = 0; expert < product.format.experts; ++expert) {
    for (size_t row = 0; row < product.rows;) {
      size_t count = 0;
      for (; row < product.rows && count < kMaxBatch; ++row) {
        if (product.choices[row] == static_cast<int64_t>(expert)) rows[count++] = row;
      }
      if (count > 0) MultiplyBatch(product, expert, {rows, count});
    }
  }
}

}  // namespace sanderling
