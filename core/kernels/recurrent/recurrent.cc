#include "kernels/recurrent/recurrent.h"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "base/checked.h"
#include "kernels/elementwise/tile.h"
#include "kernels/products/gemm.h"
#include "kernels/simd/simd.h"
#include "kernels/simd/vector_math.h"

namespace sanderling {
namespace {

// In multiply-adds. So few take a microsecond, and asking whether to share them is a cost that
// shows.
constexpr uint64_t kSmallProduct = 16384;

// `c = a * weights + bias` for the columns [first, last) of rows that are `c_stride` apart. It may
// also write the columns of the panel that `first` is in.
template <class T>
struct Projection {
  size_t rows;
  size_t depth;
  size_t a_stride;
  const T* weights;
  const T* bias;
  size_t c_stride;

  void operator()(const T* a, size_t first, size_t last, T* c) const {
    if constexpr (std::is_same_v<T, float>) {
      const Gemm all{rows, depth,    last, a, a_stride, Panels::Packed(weights, depth),
                     c,    c_stride, bias};
      first -= first % kPanelColumns;
      const auto multiply =
          uint64_t{rows} * depth * last < kSmallProduct ? Multiply : MultiplyInParallel;
      multiply(first == 0 ? all : SliceColumns(all, first, last - first));
    } else {
      for (size_t row = 0; row < rows; ++row, a += a_stride, c += c_stride) {
        for (size_t column = first; column < last; ++column) {
          T sum = bias != nullptr ? bias[column] : 0;
          for (size_t k = 0; k < depth; ++k) sum += a[k] * weights[column * depth + k];
          c[column] = sum;
        }
      }
    }
  }
};

template <class T>
HWY_NOINLINE void Activate(const Activation& activation, float clip, T* x, size_t count) {
  for (size_t i = 0; i < count; ++i) x[i] = std::clamp<T>(x[i], -clip, clip) * activation.inner;
  const TileOperand operand{x, 0, false};
  FindUnaryLoop(activation.function.kind, ElementTypeOf<T>())({1, count, &operand, x, 0},
                                                              {activation.function});
  if (activation.outer == 1) return;
  for (size_t i = 0; i < count; ++i) x[i] *= activation.outer;
}

template <class T>
HWY_NOINLINE void Add(const T* addend, T* sum, size_t count) {
  for (size_t i = 0; i < count; ++i) sum[i] += addend[i];
}

template <class T>
HWY_NOINLINE void AddProduct(const T* a, const T* b, T* sum, size_t count) {
  for (size_t i = 0; i < count; ++i) sum[i] += a[i] * b[i];
}

// In each of these steps, `gates` holds the input's share of every gate, which the step may spoil,
// and `recurrent` the state's share.

template <class T>
void StepLstm(const Cell& cell, size_t hidden, T* gates, const T* recurrent, const T* peepholes,
              T* state, T* memory) {
  T* input = gates;
  T* output = gates + hidden;
  T* forget = gates + 2 * hidden;
  T* candidate = gates + 3 * hidden;
  const auto open = [&](T* gate) {
    if (peepholes != nullptr) AddProduct(peepholes + (gate - gates), memory, gate, hidden);
    Activate(cell.activations[0], cell.clip, gate, hidden);
  };
  Add(recurrent, gates, 4 * hidden);
  open(input);
  open(forget);
  Activate(cell.activations[1], cell.clip, candidate, hidden);
  for (size_t i = 0; i < hidden; ++i) {
    const T kept = cell.coupled_gates ? 1 - input[i] : forget[i];
    candidate[i] = memory[i] = kept * memory[i] + input[i] * candidate[i];
  }
  open(output);
  Activate(cell.activations[2], INFINITY, candidate, hidden);
  for (size_t i = 0; i < hidden; ++i) state[i] = output[i] * candidate[i];
}

template <class T>
void OpenGruGates(const Cell& cell, size_t hidden, T* gates, const T* recurrent) {
  Add(recurrent, gates, 2 * hidden);
  Activate(cell.activations[0], cell.clip, gates, 2 * hidden);
}

// Unless the reset comes last, the first two gates are open and `recurrent` has been reset.
template <class T>
void StepGru(const Cell& cell, size_t hidden, T* gates, const T* recurrent, T* state) {
  T* candidate = gates + 2 * hidden;
  if (cell.linear_before_reset) {
    OpenGruGates(cell, hidden, gates, recurrent);
    AddProduct(gates + hidden, recurrent + 2 * hidden, candidate, hidden);
  } else {
    Add(recurrent + 2 * hidden, candidate, hidden);
  }
  Activate(cell.activations[1], cell.clip, candidate, hidden);
  for (size_t i = 0; i < hidden; ++i)
    state[i] = candidate[i] + gates[i] * (state[i] - candidate[i]);
}

// The cells that PyTorch and Keras write by default take one pass, in registers.
bool IsStandard(const Cell& cell, bool has_peepholes) {
  const auto is = [&](size_t index, UnaryKind kind) {
    const Activation& activation = cell.activations[index];
    return activation.function.kind == kind && activation.inner == 1 && activation.outer == 1;
  };
  if (!std::isinf(cell.clip) || !is(0, UnaryKind::kSigmoid) || !is(1, UnaryKind::kTanh))
    return false;
  if (cell.kind == CellKind::kGru) return cell.linear_before_reset;
  return is(2, UnaryKind::kTanh) && !has_peepholes && !cell.coupled_gates;
}

void StepStandardLstm(size_t hidden, const float* gates, const float* recurrent, float* state,
                      float* memory) {
  for (size_t i = 0; i < hidden; i += kLanes) {
    const auto gate = [&](size_t index) {
      return hn::Add(Load4(gates + index * hidden + i), Load4(recurrent + index * hidden + i));
    };
    const F32x4 fresh = hn::Mul(Sigmoid(gate(0)), Tanh(gate(3)));
    const F32x4 next = MultiplyAdd(Sigmoid(gate(2)), Load4(memory + i), fresh);
    StoreFirst(next, memory + i, hidden - i);
    StoreFirst(hn::Mul(Sigmoid(gate(1)), Tanh(next)), state + i, hidden - i);
  }
}

void StepStandardGru(size_t hidden, const float* gates, const float* recurrent, float* state) {
  for (size_t i = 0; i < hidden; i += kLanes) {
    const F32x4 update = Sigmoid(hn::Add(Load4(gates + i), Load4(recurrent + i)));
    const F32x4 reset = Sigmoid(hn::Add(Load4(gates + hidden + i), Load4(recurrent + hidden + i)));
    const F32x4 candidate =
        Tanh(MultiplyAdd(reset, Load4(recurrent + 2 * hidden + i), Load4(gates + 2 * hidden + i)));
    StoreFirst(MultiplyAdd(update, hn::Sub(Load4(state + i), candidate), candidate), state + i,
               hidden - i);
  }
}

template <class T>
class Recurrence {
 public:
  Recurrence(const Cell& cell, const RecurrenceShape& shape, const RecurrenceOperands<T>& operands,
             T* scratch)
      : cell_(cell),
        shape_(shape),
        operands_(operands),
        width_(cell.gates() * shape.hidden),
        is_standard_(IsStandard(cell, operands.peepholes != nullptr)),
        gates_(scratch),
        recurrent_(gates_ + shape.steps * shape.batch * width_),
        from_state_{shape.batch,
                    shape.hidden,
                    shape.state_batch,
                    operands.state_weights,
                    operands.biases != nullptr ? operands.biases + width_ : nullptr,
                    width_} {}

  void Run() const {
    const Projection<T> from_input{shape_.steps * shape_.batch, shape_.inputs,    shape_.inputs,
                                   operands_.input_weights,     operands_.biases, width_};
    from_input(operands_.x, 0, width_, gates_);
    for (size_t i = 0; i < shape_.steps; ++i) {
      const size_t step = cell_.reversed ? shape_.steps - 1 - i : i;
      ProjectStates(step);
      for (size_t row = 0; row < shape_.batch; ++row) {
        T* y = operands_.y + step * shape_.y_step + row * shape_.y_batch;
        if (operands_.lengths != nullptr && step >= static_cast<size_t>(operands_.lengths[row])) {
          std::fill_n(y, shape_.hidden, 0);
        } else {
          Step(Gates(step, row), row);
          CopyState(operands_.state + row * shape_.state_batch, y);
        }
      }
    }
  }

 private:
  T* Gates(size_t step, size_t row) const {
    return gates_ + (step * shape_.x_step + row * shape_.x_batch) * width_;
  }

  // States are often a vector or two long, and a call of memcpy leaves WebAssembly.
  void CopyState(const T* state, T* y) const {
    const size_t floats = shape_.hidden * (std::is_same_v<T, double> ? 2 : 1);
    for (size_t i = 0; i < floats; i += kLanes) {
      StoreFirst(Load4(reinterpret_cast<const float*>(state) + i), reinterpret_cast<float*>(y) + i,
                 floats - i);
    }
  }

  void ProjectStates(size_t step) const {
    const size_t hidden = shape_.hidden;
    if (cell_.kind != CellKind::kGru || cell_.linear_before_reset) {
      return from_state_(operands_.state, 0, width_, recurrent_);
    }
    from_state_(operands_.state, 0, 2 * hidden, recurrent_);
    T* reset_states = recurrent_ + shape_.batch * width_;
    for (size_t row = 0; row < shape_.batch; ++row) {
      T* gates = Gates(step, row);
      OpenGruGates(cell_, hidden, gates, recurrent_ + row * width_);
      const T* state = operands_.state + row * shape_.state_batch;
      for (size_t i = 0; i < hidden; ++i)
        reset_states[row * hidden + i] = gates[hidden + i] * state[i];
    }
    Projection<T> from_reset = from_state_;
    from_reset.a_stride = hidden;
    from_reset(reset_states, 2 * hidden, width_, recurrent_);
  }

  void Step(T* gates, size_t row) const {
    const size_t hidden = shape_.hidden;
    const T* recurrent = recurrent_ + row * width_;
    T* state = operands_.state + row * shape_.state_batch;
    if (cell_.kind == CellKind::kLstm) {
      T* memory = operands_.memory + row * shape_.state_batch;
      if constexpr (std::is_same_v<T, float>) {
        if (is_standard_) return StepStandardLstm(hidden, gates, recurrent, state, memory);
      }
      StepLstm(cell_, hidden, gates, recurrent, operands_.peepholes, state, memory);
    } else if (cell_.kind == CellKind::kGru) {
      if constexpr (std::is_same_v<T, float>) {
        if (is_standard_) return StepStandardGru(hidden, gates, recurrent, state);
      }
      StepGru(cell_, hidden, gates, recurrent, state);
    } else {
      Add(recurrent, gates, hidden);
      Activate(cell_.activations[0], cell_.clip, gates, hidden);
      CopyState(gates, state);
    }
  }

  const Cell& cell_;
  const RecurrenceShape shape_;
  const RecurrenceOperands<T> operands_;
  const size_t width_;
  const bool is_standard_;
  T* const gates_;
  T* const recurrent_;
  const Projection<T> from_state_;
};

}  // namespace

size_t RecurrenceScratchSize(const Cell& cell, const RecurrenceShape& shape) {
  return CheckedBytes({uint64_t{shape.steps} + 2, shape.batch, cell.gates(), shape.hidden});
}

template <class T>
void Recur(const Cell& cell, const RecurrenceShape& shape, const RecurrenceOperands<T>& operands,
           T* scratch) {
  Recurrence<T>(cell, shape, operands, scratch).Run();
}

template void Recur(const Cell&, const RecurrenceShape&, const RecurrenceOperands<float>&, float*);
template void Recur(const Cell&, const RecurrenceShape&, const RecurrenceOperands<double>&,
                    double*);

}  // namespace sanderling
