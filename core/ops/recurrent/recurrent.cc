#include "ops/recurrent/recurrent.h"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <utility>

#include "base/checked.h"
#include "kernels/products/gemm.h"
#include "ops/operands.h"

namespace sanderling {
namespace {

enum Input : uint8_t {
  kX,
  kInputWeights,
  kStateWeights,
  kBiases,
  kLengths,
  kFirstState,
  kFirstMemory,
  kPeepholes,
};

// From W and R to both as Recur reads them. The rows of float32 weights round up to whole panels.
class PackRecurrentWeights final : public Op {
 public:
  explicit PackRecurrentWeights(RecurrentLayer layer)
      : Op("PackRecurrentWeights"), layer_(std::move(layer)) {}

  Facts Infer(const Inputs& in) const override {
    const Dim directions = std::ssize(layer_.directions);
    const Dim inputs = Ranked(in[0], 3, "W").dim(2);
    const Dim hidden = layer_.hidden_size ? *layer_.hidden_size : Ranked(in[1], 3, "R").dim(2);
    Require(!hidden.is_integer() || hidden.value() > 0, "hidden_size cannot be {}", hidden);
    Dim rows = hidden * static_cast<int64_t>(layer_.directions[0].gates());
    RequireSizes(in[0], {directions, rows, inputs}, "W");
    RequireSizes(in[1], {directions, rows, hidden}, "R");
    const ElementType type = in[0].type();
    const Dim panel = int64_t{kPanelColumns};
    if (type == ElementType::kFloat32) rows = CeilDivide(rows, panel) * panel;
    return {Fact(type, {directions, rows, inputs}), Fact(type, {directions, rows, hidden})};
  }

  Kernel Prepare(const Inputs& /*in*/, const Facts& /*out*/) const override {
    return [](const Call& call) {
      Pack(call.input(0), call.output(0));
      Pack(call.input(1), call.output(1));
    };
  }

 private:
  static void Pack(const Tensor& weights, const Tensor& packed) {
    if (weights.count() == 0) return;
    if (weights.type() == ElementType::kFloat64) {
      std::memcpy(packed.data(), weights.data(), weights.byte_size());
      return;
    }
    const Shape& shape = weights.shape();
    for (size_t direction = 0; direction < shape.Count(0, 1); ++direction) {
      PackTransposedPanels(weights.Row(direction).data<float>(), shape[2], shape[2], shape[1],
                           packed.Row(direction).data<float>());
    }
  }

  RecurrentLayer layer_;
};

class Recurrent final : public Op {
 public:
  explicit Recurrent(RecurrentLayer layer) : Op("Recurrent"), layer_(std::move(layer)) {}

  Facts Infer(const Inputs& in) const override {
    const Fact x = Ranked(in[kX], 3, "X");
    const Dim steps = x.dim(layer_.batch_first ? 1 : 0);
    const Dim batch = x.dim(layer_.batch_first ? 0 : 1);
    const Dim directions = std::ssize(layer_.directions);
    const Dim hidden = in[kStateWeights].dim(2);
    Require(MayEqual(x.dim(2), in[kInputWeights].dim(2)), "X has {} features but W expects {}",
            x.dim(2), in[kInputWeights].dim(2));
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

  Kernel Prepare(const Inputs& in, const Facts& out) const override {
    const Shape x = in[kX].shape();
    const size_t hidden = out[0].shape().back();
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

  Cost Count(const Inputs& in, const Facts& out) const override {
    return {out[0].count() * gates() * (in[kInputWeights].dim(2) + in[kStateWeights].dim(2))};
  }

 private:
  int64_t gates() const { return static_cast<int64_t>(layer_.directions[0].gates()); }

  size_t StateOffset(const RecurrenceShape& shape, size_t direction) const {
    return direction * shape.hidden * (layer_.batch_first ? 1 : shape.batch);
  }

  // Puts the first states in the outputs, where they evolve. An empty sequence ends with zeros.
  void Start(const Call& call, const RecurrenceShape& shape) const {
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
                "sequence {} has the length {}, but X has {} steps", row, lengths[row],
                shape.steps);
        const size_t width = ByteWidth(state.type());
        for (size_t i = 0; lengths[row] == 0 && i < layer_.directions.size(); ++i) {
          std::memset(state.data() + (StateOffset(shape, i) + row * shape.state_batch) * width, 0,
                      shape.hidden * width);
        }
      }
    }
  }

  template <class T>
  void Run(const Call& call, const RecurrenceShape& shape) const {
    const size_t directions = layer_.directions.size();
    for (size_t direction = 0; direction < directions; ++direction) {
      const auto own = [&](Input input) -> const T* {
        if (!call.has(input)) return nullptr;
        return call.in<T>(input) + direction * (call.input(input).count() / directions);
      };
      const size_t offset = StateOffset(shape, direction);
      const RecurrenceOperands<T> operands{
          call.in<T>(kX),
          own(kInputWeights),
          own(kStateWeights),
          own(kBiases),
          own(kPeepholes),
          call.in<int32_t>(kLengths),
          shape.steps > 0 ? call.out<T>(0) + offset : nullptr,
          call.out<T>(1) + offset,
          call.output_count() > 2 ? call.out<T>(2) + offset : nullptr};
      Recur(layer_.directions[direction], shape, operands, call.scratch<T>());
    }
  }

  RecurrentLayer layer_;
};

}  // namespace

Wires AddRecurrentLayer(Builder& builder, const RecurrentLayer& layer, Wires inputs) {
  const Wires packed = builder.AddNode(MakeOp<PackRecurrentWeights>(layer),
                                       {inputs[kInputWeights], inputs[kStateWeights]});
  inputs[kInputWeights] = packed[0];
  inputs[kStateWeights] = packed[1];
  return builder.AddNode(MakeOp<Recurrent>(layer), inputs);
}

}  // namespace sanderling
