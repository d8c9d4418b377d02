#include "ops/recurrent/recurrent.h"

#include <cstddef>
#include <cstring>
#include <utility>

#include "base/checked.h"
#include "kernels/products/gemm.h"
#include "ops/operands.h"

namespace sanderling {

Recurrent::Recurrent(RecurrentLayer layer)
    : Op("Recurrent", {.weights = InputSet(kInputWeights, kStateWeights)}),
      layer_(std::move(layer)) {}

Facts Recurrent::Infer(const Inputs& in) const {
  const Dim directions = std::ssize(layer_.directions);
  const Dim inputs = Ranked(in[kInputWeights], 3, "W").dim(2);
  const Dim hidden =
      layer_.hidden_size ? *layer_.hidden_size : Ranked(in[kStateWeights], 3, "R").dim(2);
  Require(!hidden.is_integer() || hidden.value() > 0, "hidden_size cannot be {}", hidden);
  RequireSizes(in[kInputWeights], {directions, gates() * hidden, inputs}, "W");
  RequireSizes(in[kStateWeights], {directions, gates() * hidden, hidden}, "R");

  const Fact x = Ranked(in[kX], 3, "X");
  const Dim steps = x.dim(layer_.batch_first ? 1 : 0);
  const Dim batch = x.dim(layer_.batch_first ? 0 : 1);
  Require(MayEqual(x.dim(2), inputs), "X has {} features but W expects {}", x.dim(2), inputs);
  const Fact state(x.type(), layer_.batch_first ? Dims{batch, directions, hidden}
                                                : Dims{directions, batch, hidden});
  RequireSizes(in[kBiases], {directions, 2 * gates() * hidden}, "B");
  RequireSizes(in[kLengths], {batch}, "sequence_lens");
  RequireSizes(in[kFirstState], state.dims(), "initial_h");
  RequireSizes(in[kFirstMemory], state.dims(), "initial_c");
  RequireSizes(in[kPeepholes], {directions, 3 * hidden}, "P");
  Dims y = state.dims();
  y.insert(y.begin() + (layer_.batch_first ? 1 : 0), steps);
  Facts out{Fact(x.type(), y), state};
  if (layer_.directions[0].kind == CellKind::kLstm) out.push_back(state);
  return out;
}

Packing Recurrent::PackingFor(const Inputs& in) {
  const Shape w = in[kInputWeights].shape();
  const uint64_t depth = w[2] + in[kStateWeights].shape()[2];
  return {
      "gates",
      CheckedBytes({w.Count(0, 1), RoundUp(w.Count(1, 2), kPanelColumns), depth, sizeof(float)}),
      [](const Call& call, std::byte* packed) {
        auto* next = reinterpret_cast<float*>(packed);
        for (size_t direction = 0; direction < call.input(1).shape()[0]; ++direction) {
          for (const Input input : {kInputWeights, kStateWeights}) {
            const Tensor& weights = call.input(input);
            const Shape& shape = weights.shape();
            if (weights.count() == 0) continue;
            PackTransposedPanels(weights.Row(direction).data<float>(), shape[2], shape[2], shape[1],
                                 next);
            next += PackedSize(shape[2], shape[1]);
          }
        }
      }};
}

Kernel Recurrent::Prepare(const Inputs& in, const Facts& out) const {
  Kernel kernel = OnPacked(in, out[0]);
  if (in[kX].type() == ElementType::kFloat64) return kernel;
  return PackingFirst(PackingFor(in), std::move(kernel));
}

Kernel Recurrent::OnPacked(const Inputs& in, const Fact& y) const {
  const Shape x = in[kX].shape();
  const size_t hidden = y.shape().back();
  const size_t both = layer_.directions.size() * hidden;
  const size_t steps = x[layer_.batch_first ? 1 : 0];
  const size_t batch = x[layer_.batch_first ? 0 : 1];
  const size_t inputs = x[2];
  const RecurrenceShape shape =
      layer_.batch_first
          ? RecurrenceShape{steps, batch, inputs, hidden, 1, steps, both, steps * both, both}
          : RecurrenceShape{steps, batch, inputs, hidden, batch, 1, batch * both, hidden, hidden};
  return Kernel([this, shape](const Call& call) {
           Start(call, shape);
           WithFloatType(call.input(kX).type(), [&]<class T>() { Run<T>(call, shape); });
         })
      .WithScratch(CheckedBytes(
          {RecurrenceScratchSize(layer_.directions[0], shape), ByteWidth(in[kX].type())}));
}

Cost Recurrent::Count(const Inputs& in, const Facts& out) const {
  const Dim inputs = Ranked(in[kInputWeights], 3, "W").dim(2);
  return {out[0].count() * gates() * (inputs + out[0].dim(-1))};
}

size_t Recurrent::StateOffset(const RecurrenceShape& shape, size_t direction) const {
  return direction * shape.hidden * (layer_.batch_first ? 1 : shape.batch);
}

// Puts the first states in the outputs, where they evolve. An empty sequence ends with zeros.
void Recurrent::Start(const Call& call, const RecurrenceShape& shape) const {
  const auto* lengths = call.in<int32_t>(kLengths);
  for (size_t output = 1; output < call.output_count(); ++output) {
    const Tensor& state = call.output(output);
    if (const std::byte* first = call.in(kFirstState + output - 1)) {
      std::memcpy(state.data(), first, state.byte_size());
    } else {
      std::memset(state.data(), 0, state.byte_size());
    }
    for (size_t row = 0; lengths != nullptr && row < shape.batch; ++row) {
      Require(lengths[row] >= 0 && std::cmp_less_equal(lengths[row], shape.steps),
              "sequence {} has the length {}, but X has {} steps", row, lengths[row], shape.steps);
      const size_t width = ByteWidth(state.type());
      for (size_t i = 0; lengths[row] == 0 && i < layer_.directions.size(); ++i) {
        std::memset(state.data() + (StateOffset(shape, i) + row * shape.state_batch) * width, 0,
                    shape.hidden * width);
      }
    }
  }
}

template <class T>
void Recurrent::Run(const Call& call, const RecurrenceShape& shape) const {
  const size_t directions = layer_.directions.size();
  for (size_t direction = 0; direction < directions; ++direction) {
    const auto own = [&](Input input) -> const T* {
      if (!call.has(input)) return nullptr;
      return call.in<T>(input) + direction * (call.input(input).count() / directions);
    };
    const T* input_weights = nullptr;
    const T* state_weights = nullptr;
    if constexpr (std::is_same_v<T, float>) {
      const size_t rows = gates() * shape.hidden;
      const size_t first = PackedSize(shape.inputs, rows);
      input_weights = call.in<T>(1) + direction * (first + PackedSize(shape.hidden, rows));
      state_weights = input_weights + first;
    } else {
      input_weights = own(kInputWeights);
      state_weights = own(kStateWeights);
    }
    const size_t offset = StateOffset(shape, direction);
    const RecurrenceOperands<T> operands{
        call.in<T>(kX),
        input_weights,
        state_weights,
        own(kBiases),
        own(kPeepholes),
        call.in<int32_t>(kLengths),
        shape.steps > 0 ? call.out<T>(0) + offset : nullptr,
        call.out<T>(1) + offset,
        call.output_count() > 2 ? call.out<T>(2) + offset : nullptr};
    Recur(layer_.directions[direction], shape, operands, call.scratch<T>());
  }
}

}  // namespace sanderling
