#include "kernels/elementwise/epilogue.h"

#include <algorithm>
#include <span>
#include <utility>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/elementwise/tile.h"

namespace sanderling {

void ApplySteps(const Epilogue& epilogue, const ResultBlock& block) {
  using enum EpilogueStep::Form;
  if (block.rows == 0 || block.columns == 0) return;
  const size_t stride = block.stride * sizeof(float);
  const bool is_dense = block.stride == block.columns;
  for (const EpilogueStep& step : std::span(epilogue.steps).first(epilogue.step_count)) {
    TileOperand operands[] = {{block.data, stride, false}, {step.operand, 0, step.form == kScalar}};
    bool is_one_run = is_dense;
    if (step.form == kPerColumn) {
      operands[1].data = step.operand + block.column;
      is_one_run = false;
    } else if (step.form == kPerElement) {
      operands[1].data = step.operand + block.row * epilogue.columns + block.column;
      operands[1].stride = epilogue.columns * sizeof(float);
      is_one_run = is_dense && epilogue.columns == block.columns;
    }
    const Tile tile{is_one_run ? 1 : block.rows,
                    is_one_run ? block.rows * block.columns : block.columns, operands, block.data,
                    stride};
    if (step.form == kUnary) {
      FindFloat32Loop(step.unary.kind)(tile, {step.unary});
    } else {
      if (step.operand_first) std::swap(operands[0], operands[1]);
      FindFloat32Loop(step.binary)(tile, {});
    }
  }
}

void ApplyStepsInParallel(const Epilogue& epilogue, float* result, size_t rows) {
  // A quarter of a first-level cache, and in the units of ParallelFor a light step.
  constexpr size_t kBlockFloats = 2048;
  constexpr size_t kStepCost = 6;
  if (epilogue.step_count == 0) return;
  const size_t columns = epilogue.columns;
  const size_t block = CeilDivide(kBlockFloats, columns);
  ParallelFor(CeilDivide(rows, block), block * columns * kStepCost,
              [&](size_t begin, size_t end, size_t) {
                for (size_t row = begin * block; row < end * block; row += block) {
                  ApplySteps(epilogue, {result + row * columns, columns, row, 0,
                                        std::min(block, rows - row), columns});
                }
              });
}

}  // namespace sanderling
