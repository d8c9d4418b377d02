// One direction of a recurrent layer. `T` is float or double.
#ifndef SANDERLING_KERNELS_RECURRENT_RECURRENT_H_
#define SANDERLING_KERNELS_RECURRENT_RECURRENT_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "kernels/elementwise/functions.h"

namespace sanderling {

// Numbered by their gates, which ONNX orders z, r, h in a GRU and i, o, f, c in an LSTM.
enum class CellKind : uint8_t { kPlain = 1, kGru = 3, kLstm = 4 };

// `outer * function(inner * x)`.
struct Activation {
  UnaryFunction function;
  float inner = 1;
  float outer = 1;
};

struct Cell {
  size_t gates() const { return static_cast<size_t>(kind); }

  CellKind kind;
  bool reversed = false;
  // ONNX's f, g and h, as many as the kind has.
  std::array<Activation, 3> activations{};
  // Of what goes into an activation.
  float clip = std::numeric_limits<float>::infinity();
  bool linear_before_reset = false;
  bool coupled_gates = false;  // The forget gate is one minus the input gate.
};

// Distances count elements.
struct RecurrenceShape {
  size_t steps;
  size_t batch;
  size_t inputs;
  size_t hidden;
  size_t x_step;   // In rows of `x`, from one step to the next,
  size_t x_batch;  // and from one sequence to the next.
  size_t y_step;
  size_t y_batch;
  size_t state_batch;
};

// Float weights are as PackTransposedPanels leaves them, and double ones as ONNX has them.
template <class T>
struct RecurrenceOperands {
  const T* x;
  const T* input_weights;
  const T* state_weights;
  const T* biases;         // Those of the input and then of the state, or null.
  const T* peepholes;      // Or null.
  const int32_t* lengths;  // Or null.
  T* y;
  T* state;   // Holds the first, and takes the last.
  T* memory;  // Likewise, for an LSTM.
};

// In elements.
size_t RecurrenceScratchSize(const Cell& cell, const RecurrenceShape& shape);

template <class T>
void Recur(const Cell& cell, const RecurrenceShape& shape, const RecurrenceOperands<T>& operands,
           T* scratch);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_RECURRENT_RECURRENT_H_
