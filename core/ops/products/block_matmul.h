// Weights of a few bits, with a scale for each block of them. They stay that small in memory.
#ifndef SANDERLING_OPS_PRODUCTS_BLOCK_MATMUL_H_
#define SANDERLING_OPS_PRODUCTS_BLOCK_MATMUL_H_

#include <cstdint>

#include "graph/builder.h"
#include "kernels/products/block_product.h"
#include "ops/elementwise/fused_steps.h"
#include "ops/packing.h"

namespace sanderling {

// A matrix whose operands each have a row for each of its columns.
struct BlockWeights {
  int64_t depth;
  int64_t columns;
  int64_t block_size;
  int64_t bits;
  Wire weights;      // uint8, with whole blocks of packed weights, low bits first.
  Wire scales;       // float32, one for each block.
  Wire zero_points;  // Likewise, or null for the middle of the range.
  Codebook codebook = Codebook::kIntegers;

  // Fails if the sizes make no format.
  BlockFormat format() const;
};

// Fails unless the three may be the operands of so many matrices of `format`.
void RequireBlocks(const BlockFormat& format, size_t matrices, const Fact& weights,
                   const Fact& scales, const Fact& zero_points);

// What BlockMatrixProduct adds.
class BlockMatMul final : public FusingOp {
 public:
  enum Input : uint8_t { kX, kWeights, kBias, kScales, kZeroPoints, kInputCount };

  BlockMatMul(const BlockFormat& format, Rounding rounding);

  const BlockFormat& format() const { return format_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  Cost Count(const Inputs& in, const Facts& out) const override;

  // The parts of the kernel.
  Packing packing() const;
  Kernel OnPacked(const Fact& result) const;

 private:
  FusingOp* Clone() const override { return new BlockMatMul(*this); }

  BlockFormat format_;
  Rounding rounding_;
};

// The float32 product of `a` and `b`, plus `bias` unless that is null.
Wire BlockMatrixProduct(Builder& builder, Wire a, const BlockWeights& b, Wire bias,
                        Rounding rounding);

// The fields of `bits` bits in a uint8 tensor, each as a uint8, along the last axis and low bits
// first.
Wire UnpackedFields(Builder& builder, Wire bytes, int64_t bits);
// The first `count` of them, as float32.
Wire FloatFields(Builder& builder, Wire bytes, int64_t bits, int64_t count);
// Undoes UnpackedFields.
Wire PackedFields(Builder& builder, Wire fields, int64_t bits);

}  // namespace sanderling

#endif  // SANDERLING_OPS_PRODUCTS_BLOCK_MATMUL_H_
