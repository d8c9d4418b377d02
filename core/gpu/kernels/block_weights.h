// Weights of a few bits, which stay packed on the GPU.
#ifndef SANDERLING_GPU_KERNELS_BLOCK_WEIGHTS_H_
#define SANDERLING_GPU_KERNELS_BLOCK_WEIGHTS_H_

#include <cstdint>
#include <string>

#include "gpu/kernels/tiles.h"
#include "graph/builder.h"
#include "kernels/products/block_product.h"

namespace sanderling::gpu {

// What the operands of a BlockMatMul stand for, with a row for each column of the product.
Wire Dequantized(Builder& builder, const BlockFormat& format, Wire weights, Wire scales,
                 Wire zero_points);

// Two matrices of weights as one, or null if a shader could not bind them.
Wire JoinedWeights(Builder& builder, Wire first, Wire second, int64_t axis);

// Whether `weights` are Dequantized, and each 16 bytes of them lie in one block.
bool HasWholeVectors(const Term& weights);
// DriveTiles for single rows and such an operand 1. `right_start` finds a batch entry's first
// weight.
void DriveBlockRows(Term& term, const TiledProduct& product, const std::string& right_start);

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_KERNELS_BLOCK_WEIGHTS_H_
