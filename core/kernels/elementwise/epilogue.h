#ifndef SANDERLING_KERNELS_ELEMENTWISE_EPILOGUE_H_
#define SANDERLING_KERNELS_ELEMENTWISE_EPILOGUE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "kernels/elementwise/functions.h"

namespace sanderling {

// One element-wise step on the float32 result `x` of a kernel, seen as a matrix whose columns are
// its last axis.
struct EpilogueStep {
  enum class Form : uint8_t {
    kUnary,       // unary(x)
    kScalar,      // binary(x, operand[0])
    kPerColumn,   // binary(x, operand[column])
    kPerElement,  // binary(x, operand[row * columns + column])
  };

  Form form = Form::kUnary;
  UnaryFunction unary{};
  BinaryKind binary{};
  bool operand_first = false;  // binary(operand, x)
  const float* operand = nullptr;
};

// A rectangle of a kernel's result.
struct ResultBlock {
  float* data;    // Its first element.
  size_t stride;  // Floats from one of its rows to the next.
  size_t row;     // Where it starts in the whole result.
  size_t column;
  size_t rows;
  size_t columns;
};

// What a kernel does to its result before it leaves the cache: first the clamp, which the kernel
// applies in registers and which passes NaN on, and then the steps.
struct Epilogue {
  static constexpr size_t kMaxSteps = 8;

  float min = -std::numeric_limits<float>::infinity();
  float max = std::numeric_limits<float>::infinity();
  std::array<EpilogueStep, kMaxSteps> steps{};
  size_t step_count = 0;
  size_t columns = 0;  // Of the whole result.
};

// Applies the steps, but not the clamp, in place. It makes one pass for each step, so `block`
// should fit the first-level cache, and have a few hundred elements or more to repay the call.
void ApplySteps(const Epilogue& epilogue, const ResultBlock& block);
// The same for all `rows` of a result, on all threads.
void ApplyStepsInParallel(const Epilogue& epilogue, float* result, size_t rows);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_ELEMENTWISE_EPILOGUE_H_
