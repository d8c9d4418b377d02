#include "kernels/elementwise/chain.h"

#include <algorithm>
#include <bit>

#include "kernels/elementwise/broadcast.h"
#include "kernels/elementwise/tile_function.h"

namespace sanderling {
namespace {

constexpr size_t kMaxValues = BroadcastPlan::kMaxOperands + ChainProgram::kMaxSteps;

// The temporary values share half of a 32 KB first-level cache; the inputs stream through the rest.
constexpr size_t kTemporaryFloats = 4096;
constexpr size_t kCacheLineFloats = 16;

}  // namespace

ChainProgram::ChainProgram(size_t input_count, std::span<const ChainStep> steps)
    : input_count_(input_count), step_count_(steps.size()) {
  std::array<size_t, kMaxValues> last_reader{};
  for (size_t i = 0; i < steps.size(); ++i) {
    const ChainStep& step = steps[i];
    const TileFunction function = step.is_unary ? TileFunction(step.unary, ElementType::kFloat32)
                                                : TileFunction(step.binary, ElementType::kFloat32);
    cost_ += function.cost();
    instructions_[i] = {
        step.is_unary ? FindFloat32Loop(step.unary.kind) : FindFloat32Loop(step.binary),
        {step.unary},
        {step.operands[0], step.operands[step.operand_count() - 1]}};
    for (const size_t value : instructions_[i].operands) last_reader[value] = i;
  }

  // A result never takes the slot of its own operand, which may be laid out otherwise.
  uint32_t taken = 0;
  size_t slot_count = 1;
  for (size_t i = 0; i + 1 < steps.size(); ++i) {
    Instruction& instruction = instructions_[i];
    instruction.slot = std::countr_one(taken);
    taken |= 1 << instruction.slot;
    slot_count = std::max<size_t>(slot_count, instruction.slot + 1);
    for (const size_t value : instruction.operands) {
      if (value >= input_count && last_reader[value] == i) {
        taken &= ~(1 << instructions_[value - input_count].slot);
      }
    }
  }
  tile_limit_ = kTemporaryFloats / slot_count / kCacheLineFloats * kCacheLineFloats;
}

Fault ChainProgram::operator()(const Tile& tile) const {
  alignas(16) float temporaries[kTemporaryFloats + kCacheLineFloats];
  TileOperand results[kMaxSteps];
  const auto value = [&](size_t number) {
    return number < input_count_ ? tile.operands[number] : results[number - input_count_];
  };
  for (size_t i = 0; i < step_count_; ++i) {
    const Instruction& instruction = instructions_[i];
    const TileOperand operands[] = {value(instruction.operands[0]), value(instruction.operands[1])};
    Tile part = tile;
    part.operands = operands;
    if (i + 1 < step_count_) {
      // A value that repeats along the rows or the columns is computed once for them.
      const bool repeats = operands[0].repeats && operands[1].repeats;
      const bool has_one_row = operands[0].stride == 0 && operands[1].stride == 0;
      if (repeats) part.columns = 1;
      if (has_one_row) part.rows = 1;
      part.result = temporaries + instruction.slot * tile_limit_;
      part.result_stride = part.columns * sizeof(float);
      results[i] = {part.result, has_one_row ? 0 : part.result_stride, repeats};
    }
    instruction.loop(part, instruction.parameters);
  }
  return Fault::kNone;
}

}  // namespace sanderling
