// Products of dequantised operands run on the 8-bit kernels, and take in what scales their sums.
#include <cmath>

#include "graph/evaluate.h"
#include "ops/convolution/conv.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/integer/products.h"
#include "ops/integer/quantize.h"
#include "ops/movement/transpose.h"
#include "ops/movement/views.h"
#include "ops/products/matmul.h"
#include "optimize/queries.h"
#include "optimize/rules/families.h"
#include "optimize/rules/quantized_wires.h"

namespace sanderling {
namespace {

using enum BinaryKind;
using enum IntegerProduct::Input;

constexpr Capture product{0};
constexpr Capture operand{1};

// A sum of more products than this, each up to 255^2, could wrap around where the floats do not.
constexpr int64_t kMaxDepth = INT32_MAX / (255 * 255);

// The result of a node with one output, if its inputs are all constant.
std::optional<Tensor> Computed(const Node& node) {
  std::vector<Value> inputs;
  for (const Wire input : node.inputs) {
    if (input != nullptr && !IsConstant(input)) return std::nullopt;
    inputs.push_back(input != nullptr ? Value(*input->fact.constant()) : Value());
  }
  return Evaluate(*node.op, inputs)[0].tensor();
}

// The node that dequantises `wire` from bytes, with one scale or with one for each position along
// `axis`; else null.
const Node* DequantizedBytes(Wire wire, std::optional<size_t> axis) {
  const auto* op = wire->MadeBy<DequantizeLinear>();
  if (op == nullptr || !IsByte(wire->producer->input(0)->fact.type())) return nullptr;
  const bool fits =
      wire->producer->input(1)->fact.count() == 1 ||
      (axis && op->block_size() == 0 && ResolveAxis(op->axis(), wire->fact.rank()) == axis);
  return fits ? wire->producer : nullptr;
}

void MultiplyBytes(const Node& node, Patch& patch) {
  const auto* conv = node.As<Conv>();
  const auto* matmul = node.As<MatMul>();
  if (conv == nullptr && matmul == nullptr) return;
  const Fact& filter = node.input(1)->fact;
  if (!filter.is_concrete() || filter.count() == 0 || (matmul && filter.rank() != 2)) return;
  const size_t channel_axis = conv != nullptr || matmul->transposed_b() ? 0 : 1;
  const Node* x = DequantizedBytes(node.input(0), std::nullopt);
  const Node* weights = DequantizedBytes(node.input(1), channel_axis);
  if (x == nullptr || weights == nullptr || !IsConstant(weights->input(0)) ||
      filter.count().value() / filter.dims()[channel_axis].value() > kMaxDepth) {
    return;
  }
  IntegerOperands operands{
      .x = x->input(0),
      .weights = weights->input(0),
      .x_zero = x->input(2),
      .weight_zero = weights->input(2),
      .scale = Apply(patch, kMul, Reshaped(patch, x->input(1), Ints{}), weights->input(1)),
      .shift = node.input(2)};
  if (matmul && matmul->transposed_b()) operands.weights = Permute(patch, operands.weights, {1, 0});
  patch.Replace(node.output(), conv != nullptr ? IntegerConvolution(patch, operands, conv->window(),
                                                                    conv->groups())
                                               : IntegerMatrixProduct(patch, operands));
}

// A float bias in units of the scale, if it is a whole number of them, as quantisers write it.
std::optional<Tensor> WholeBias(Wire shift, const Tensor& scales) {
  std::optional<Tensor> reals;
  if (IsConstant(shift)) reals = *shift->fact.constant();
  if (shift->MadeBy<DequantizeLinear>()) reals = Computed(*shift->producer);
  if (!reals) return std::nullopt;
  Tensor bias(ElementType::kInt32,
              {static_cast<int64_t>(std::max(reals->count(), scales.count()))});
  for (size_t i = 0; i < bias.count(); ++i) {
    const double units = reals->NumberAt(i % reals->count()) / scales.NumberAt(i % scales.count());
    // A few roundings to float32 lie between the two. Half of int32 is left for the sums.
    const bool is_whole = std::abs(units - std::round(units)) <= 1e-6 * std::abs(units);
    if (!is_whole || std::abs(units) > INT32_MAX / 2) return std::nullopt;
    bias.data<int32_t>()[i] = static_cast<int32_t>(std::round(units));
  }
  return bias;
}

void Requantize(const Node& node, Patch& patch) {
  const std::optional<ByteCoding> coding = QuantizedTo(node.output());
  if (!coding) return;
  const Clamped real = WithoutClamp(node.input(0));
  const auto* op = real.source->MadeBy<IntegerProduct>();
  if (op == nullptr || op->has_fused()) return;
  const Node& producer = *real.source->producer;
  Wires inputs = producer.inputs;
  inputs.resize(kInputCount);
  if (inputs[kShift] != nullptr) {
    if (inputs[kBias] != nullptr || !IsConstant(inputs[kScale])) return;
    const std::optional<Tensor> bias = WholeBias(inputs[kShift], *inputs[kScale]->fact.constant());
    if (!bias) return;
    inputs[kBias] = patch.Constant(*bias);
    inputs[kShift] = nullptr;
  }
  patch.Consume(producer);
  patch.set_origin(producer.origin);
  inputs[kScale] =
      Apply(patch, kDiv, inputs[kScale], patch.Constant(Tensor::Scalar(coding->scale)));
  inputs[kYZero] =
      patch.Constant(Convert(Tensor::Scalar(coding->zero), node.output()->fact.type()));
  const Epilogue clamp{.min = real.min / coding->scale, .max = real.max / coding->scale};
  patch.Replace(node.output(), patch.Add(op->WithFused(clamp), inputs));
}

// The product, with the operand as its input `kInput`, which must come after all that it has.
template <IntegerProduct::Input kInput>
Wire TakeOperand(Match& m) {
  const Node& node = *m[product]->producer;
  const Fact& fact = m[operand]->fact;
  Wires inputs = node.inputs;
  inputs.resize(kInputCount);
  const bool is_per_channel = fact.has_rank() && (fact.rank() == 0 || fact.count() == fact.dim(-1));
  if (m.op<IntegerProduct>(product).has_fused() || !is_per_channel ||
      !BroadcastsInto(fact, m[product]->fact) ||
      std::any_of(inputs.begin() + kInput, inputs.end(), [](Wire input) { return input; })) {
    return Decline();
  }
  inputs[kInput] = m[operand];
  m.set_origin(node.origin);
  return m.Add(node.op, inputs);
}

bool HoldsSums(Wire wire) { return wire->fact.type() == ElementType::kInt32; }

}  // namespace

Rules QuantizedProductRules() {
  using enum Exactness;
  return {
      {"integer-product", kRounding, MultiplyBytes},
      {"requantize", kRounding, Requantize},
  };
}

Rules RescalingRules() {
  using enum Exactness;
  const Pattern sums = MadeBy<IntegerProduct>().If(HoldsSums).As(product);
  const Pattern reals = MadeBy<IntegerProduct>().If(HoldsFloat32).As(product);
  return {
      {"rescale-sums", kExact, sums + operand, TakeOperand<kBias>},
      {"rescale-sums", kExact, MadeBy<Cast>(sums).If(HoldsFloat32) * operand, TakeOperand<kScale>},
      {"rescale-sums", kExact, reals + operand, TakeOperand<kShift>},
  };
}

}  // namespace sanderling
