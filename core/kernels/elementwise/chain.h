#ifndef SANDERLING_KERNELS_ELEMENTWISE_CHAIN_H_
#define SANDERLING_KERNELS_ELEMENTWISE_CHAIN_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/elementwise/tile.h"

namespace sanderling {

// One float32 function in a chain. Values are numbered: first the chain's inputs, and then the
// results of its steps.
struct ChainStep {
  bool is_unary = false;
  UnaryFunction unary{};
  BinaryKind binary{};
  std::array<uint8_t, 2> operands{};

  size_t operand_count() const { return is_unary ? 1 : 2; }
};

// Runs a chain on one tile at a time, so that all values but the last stay in the cache.
class ChainProgram {
 public:
  static constexpr size_t kMaxSteps = 12;

  // Every input and every step leads to the last step, whose result is the chain's.
  ChainProgram(size_t input_count, std::span<const ChainStep> steps);

  // The most elements that a tile may have.
  size_t tile_limit() const { return tile_limit_; }
  // Of one element, as in ParallelFor.
  size_t cost() const { return cost_; }

  Fault operator()(const Tile& tile) const;

 private:
  struct Instruction {
    TileLoop loop;
    LoopParameters parameters;
    std::array<uint8_t, 2> operands;  // The same one twice for a unary function.
    uint8_t slot;                     // Which of the temporary areas takes the result.
  };

  std::array<Instruction, kMaxSteps> instructions_;
  size_t input_count_;
  size_t step_count_;
  size_t tile_limit_;
  size_t cost_ = 0;
};

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_ELEMENTWISE_CHAIN_H_
