// The quantised operators of ONNX and of com.microsoft. Products have integer kernels. The rest of
// the QLinear family is spelled out in QDQ form, which the optimiser then keeps in 8 bits.
#include "onnx/import/convolution/window_attributes.h"
#include "onnx/import/row.h"
#include "onnx/import/table.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/integer/products.h"
#include "ops/integer/quantize.h"
#include "ops/movement/concat.h"
#include "ops/movement/transpose.h"
#include "ops/movement/views.h"
#include "ops/operands.h"
#include "ops/products/matmul.h"
#include "ops/reduction/softmax.h"

namespace sanderling {
namespace {

using enum ElementType;

Wire RequiredInput(const SourceNode& node, size_t index) {
  if (node.input(index) == nullptr) Fail(ErrorCode::kInvalidModel, "input {} is missing", index);
  return node.input(index);
}

Wire Float32Input(const SourceNode& node, size_t index) {
  return ImplicitCastTo(node.builder(), RequiredInput(node, index), kFloat32);
}

// An attribute of 0 stands for none.
ElementType TypeAttribute(const SourceNode& node, std::string_view name, ElementType fallback) {
  return node.Int(name, 0) == 0 ? fallback : node.Type(name);
}

Wires ImportQuantize(const SourceNode& node) {
  const Wire zero = node.input(2);
  const ElementType scale = node.input(1)->fact.type();
  const QuantizeOptions options{
      .to = TypeAttribute(node, "output_dtype", zero != nullptr ? zero->fact.type() : kUint8),
      .axis = node.Int("axis", 1),
      .block_size = node.Int("block_size", 0),
      .precision = TypeAttribute(node, "precision", ByteWidth(scale) == 2 ? scale : kFloat32),
      .saturate = node.Flag("saturate", true)};
  return {node.builder().Add<QuantizeLinear>({Float32Input(node, 0), Float32Input(node, 1), zero},
                                             options)};
}

Wires ImportDequantize(const SourceNode& node) {
  const ElementType scale = node.input(1)->fact.type();
  const ElementType type =
      TypeAttribute(node, "output_dtype", ByteWidth(scale) == 2 ? scale : kFloat32);
  Require(IsFloat(type), "the result would be {}, but must be a float", type);
  const Wire y =
      node.builder().Add<DequantizeLinear>({node.input(0), Float32Input(node, 1), node.input(2)},
                                           node.Int("axis", 1), node.Int("block_size", 0));
  return {ImplicitCastTo(node.builder(), y, type)};
}

Wires ImportDynamicQuantize(const SourceNode& node) {
  return DynamicallyQuantized(node.builder(), node.input(0));
}

Wire Times(const SourceNode& node, Wire a, Wire b) {
  return Apply(node.builder(), BinaryKind::kMul, a, b);
}

Wire Over(const SourceNode& node, Wire a, Wire b) {
  return Apply(node.builder(), BinaryKind::kDiv, a, b);
}

// The real value of input `index`, which its scale and its zero point follow.
Wire RealInput(const SourceNode& node, size_t index, int64_t axis = -1) {
  return node.builder().Add<DequantizeLinear>(
      {RequiredInput(node, index), Float32Input(node, index + 1), node.input(index + 2)}, axis);
}

// `y` under the scale at input `index` and the zero point after it.
Wires QuantizedResult(const SourceNode& node, Wire y, size_t index) {
  return {Quantized(node.builder(), y, Float32Input(node, index), node.input(index + 1),
                    node.input(0)->fact.type())};
}

// A vector of parameters of a left operand, or of a product, has one for each row.
Wire PerRow(const SourceNode& node, Wire parameter) {
  if (parameter == nullptr) return nullptr;
  const Fact& fact = parameter->fact;
  const bool is_vector = fact.has_rank() && fact.rank() == 1 && fact.count() != 1;
  return is_vector ? Unsqueezed(node.builder(), parameter, {1}) : parameter;
}

Wires Multiply(const SourceNode& node, IntegerOperands operands) {
  operands.x_zero = PerRow(node, operands.x_zero);
  operands.y_zero = PerRow(node, operands.y_zero);
  return {IntegerMatrixProduct(node.builder(), operands)};
}

Wires Convolve(const SourceNode& node, IntegerOperands operands) {
  Builder& builder = node.builder();
  const Window window = ReadWindow(node);
  const std::optional<size_t> rank = ConvolutionRank(window, operands.x, operands.weights);
  for (const Wire zero : {operands.x_zero, operands.y_zero}) {
    if (zero != nullptr) ScalarOf(zero->fact, "the zero point of an image");
  }
  return {InChannelsLast(builder, operands.x, rank, [&](Wire image) {
    operands.x = image;
    return IntegerConvolution(builder, operands, window, node.Int("group", 1));
  })};
}

// Of MatMulInteger and ConvInteger.
IntegerOperands PlainOperands(const SourceNode& node) {
  return {node.input(0), node.input(1), node.input(2), node.input(3)};
}

// Of the operators whose first inputs are two operands, each with its scale and its zero point.
IntegerOperands ScaledOperands(const SourceNode& node) {
  return {.x = node.input(0),
          .weights = node.input(3),
          .x_zero = node.input(2),
          .weight_zero = node.input(5),
          .scale = Times(node, PerRow(node, Float32Input(node, 1)), Float32Input(node, 4))};
}

// `index` is that of the result's scale, which its zero point follows.
IntegerOperands Requantizing(const SourceNode& node, IntegerOperands operands, size_t index) {
  operands.scale = Over(node, operands.scale, PerRow(node, Float32Input(node, index)));
  operands.y_zero = node.input(index + 1);
  return operands;
}

Wires ImportQLinearMatMul(const SourceNode& node) {
  const auto holds_bytes = [&](size_t index) { return IsByte(node.input(index)->fact.type()); };
  if (holds_bytes(0) && holds_bytes(3) && holds_bytes(7)) {
    return Multiply(node, Requantizing(node, ScaledOperands(node), 6));
  }
  const Wire a = RealInput(node, 0, -2);
  return QuantizedResult(node, node.builder().Add<MatMul>({a, RealInput(node, 3)}), 6);
}

Wires ImportQLinearConv(const SourceNode& node) {
  IntegerOperands operands = Requantizing(node, ScaledOperands(node), 6);
  operands.bias = node.input(8);
  return Convolve(node, operands);
}

Wires ImportQGemm(const SourceNode& node) {
  Builder& builder = node.builder();
  const auto matrix = [&](Wire x, bool transposed) {
    Ranked(x->fact, 2, "an operand");
    return transposed ? Permute(builder, x, {1, 0}) : x;
  };
  IntegerOperands operands = ScaledOperands(node);
  operands.x = matrix(operands.x, node.Flag("transA"));
  operands.weights = matrix(operands.weights, node.Flag("transB"));
  operands.bias = node.input(6);
  operands.scale =
      Times(node, operands.scale, ScalarLike(builder, operands.scale, node.Float("alpha", 1)));
  return Multiply(node, node.input(8) != nullptr ? Requantizing(node, operands, 7) : operands);
}

Wires ImportMatMulIntegerToFloat(const SourceNode& node) {
  const Wire y = Multiply(
      node, {.x = node.input(0),
             .weights = node.input(1),
             .x_zero = node.input(4),
             .weight_zero = node.input(5),
             .scale = Times(node, PerRow(node, Float32Input(node, 2)), Float32Input(node, 3)),
             .shift = node.input(6) != nullptr ? Float32Input(node, 6) : nullptr})[0];
  return {ImplicitCastTo(node.builder(), y, node.input(2)->fact.type())};
}

Wires ImportDynamicQuantizeMatMul(const SourceNode& node) {
  const Wires a = DynamicallyQuantized(node.builder(), node.input(0));
  return Multiply(node, {.x = a[0],
                         .weights = node.input(1),
                         .x_zero = a[2],
                         .weight_zero = node.input(3),
                         .scale = Times(node, a[1], node.input(2)),
                         .shift = node.input(4)});
}

// What the operator that the node is named after, without "QLinear", makes of `inputs`.
Wire AsFloatOperator(const SourceNode& node, const Wires& inputs) {
  const std::string_view name = node.op_type().substr(std::string_view("QLinear").size());
  return FindImportRow(name)->import(node.WithInputs(inputs))[0];
}

template <BinaryKind kKind>
Wires ImportQLinearBinary(const SourceNode& node) {
  const Wire a = RealInput(node, 0);
  return QuantizedResult(node, Apply(node.builder(), kKind, a, RealInput(node, 3)), 6);
}

template <UnaryKind kKind>
Wires ImportQLinearUnary(const SourceNode& node) {
  const UnaryFunction function{kKind,
                               kKind == UnaryKind::kLeakyRelu ? node.Float("alpha", 0.01f) : 0};
  return QuantizedResult(node, Apply(node.builder(), function, RealInput(node, 0)), 3);
}

Wires ImportQLinearPool(const SourceNode& node) {
  Builder& builder = node.builder();
  const Wire x = RealInput(node, 0);
  if (!node.Flag("channels_last")) return QuantizedResult(node, AsFloatOperator(node, {x}), 3);
  if (!x->fact.has_rank()) Fail(ErrorCode::kUnsupported, "the input has no known rank");
  const size_t rank = x->fact.rank();
  Require(rank >= 3, "the input has rank {} but needs a batch, a spatial axis and channels", rank);
  const Wire y = AsFloatOperator(node, {ChannelsFirst(builder, x, rank)});
  return QuantizedResult(node, ChannelsLast(builder, y, rank), 3);
}

Wires ImportQLinearSoftmax(const SourceNode& node) {
  const Wire y = node.builder().Add<Softmax>({RealInput(node, 0)}, SoftmaxKind::kSoftmax,
                                             node.Int("axis", -1), node.Int("opset") < 13);
  return QuantizedResult(node, y, 3);
}

Wires ImportQLinearConcat(const SourceNode& node) {
  Wires parts;
  for (size_t i = 2; i < node.inputs().size(); i += 3) parts.push_back(RealInput(node, i));
  return QuantizedResult(node, node.builder().Add<Concat>(parts, node.Int("axis")), 0);
}

Wires ImportQLinearWhere(const SourceNode& node) {
  const Wire y = node.builder().Add<Where>({node.input(0), RealInput(node, 1), RealInput(node, 4)});
  return QuantizedResult(node, y, 7);
}

// The tables, gamma and beta are inputs 2 to 6, and five scales and five zero points follow the
// mask.
Wires ImportQEmbedLayerNorm(const SourceNode& node) {
  Wires inputs = node.inputs();
  inputs.resize(8);
  for (size_t i = 2; i <= 6; ++i) {
    if (inputs[i] == nullptr) continue;
    inputs[i] = node.builder().Add<DequantizeLinear>(
        {inputs[i], Float32Input(node, i + 6), node.input(i + 11)});
  }
  return FindImportRow("com.microsoft.EmbedLayerNormalization")->import(node.WithInputs(inputs));
}

// A float LSTM on the dequantised weights, so the activations are never rounded to bytes. The
// weights are transposed, and have a scale for each direction, or for each of its columns.
Wires ImportDynamicQuantizeLstm(const SourceNode& node) {
  Builder& builder = node.builder();
  Wires inputs = node.inputs();
  inputs.resize(8);
  for (const size_t i : {0, 3, 4, 5, 6, 7}) {
    if (inputs[i] != nullptr) inputs[i] = CastTo(builder, inputs[i], i == 4 ? kInt32 : kFloat32);
  }
  const auto per_row = [&](size_t index) {
    return Reshaped(builder, Float32Input(node, index), Ints{0, -1, 1});
  };
  for (const size_t i : {1, 2}) {
    const Wire weights = CastTo(builder, Permute(builder, inputs[i], {0, 2, 1}), kFloat32);
    inputs[i] = Times(node, Apply(builder, BinaryKind::kSub, weights, per_row(7 + 2 * i)),
                      per_row(6 + 2 * i));
  }
  return FindImportRow("LSTM")->import(node.WithInputs(inputs));
}

constexpr ImportRow kRows[] = {
    {"ConvInteger", [](const SourceNode& node) { return Convolve(node, PlainOperands(node)); }},
    {"DequantizeLinear", ImportDequantize},
    {"DynamicQuantizeLinear", ImportDynamicQuantize},
    {"MatMulInteger", [](const SourceNode& node) { return Multiply(node, PlainOperands(node)); }},
    {"QLinearConv", ImportQLinearConv},
    {"QLinearMatMul", ImportQLinearMatMul},
    {"QuantizeLinear", ImportQuantize},
    {"com.microsoft.DequantizeLinear", ImportDequantize},
    {"com.microsoft.DynamicQuantizeLSTM", ImportDynamicQuantizeLstm},
    {"com.microsoft.DynamicQuantizeMatMul", ImportDynamicQuantizeMatMul},
    {"com.microsoft.MatMulIntegerToFloat", ImportMatMulIntegerToFloat},
    {"com.microsoft.QEmbedLayerNormalization", ImportQEmbedLayerNorm},
    {"com.microsoft.QGemm", ImportQGemm},
    {"com.microsoft.QLinearAdd", ImportQLinearBinary<BinaryKind::kAdd>},
    {"com.microsoft.QLinearAveragePool", ImportQLinearPool},
    {"com.microsoft.QLinearConcat", ImportQLinearConcat},
    {"com.microsoft.QLinearGlobalAveragePool", ImportQLinearPool},
    {"com.microsoft.QLinearLeakyRelu", ImportQLinearUnary<UnaryKind::kLeakyRelu>},
    {"com.microsoft.QLinearMul", ImportQLinearBinary<BinaryKind::kMul>},
    {"com.microsoft.QLinearSigmoid", ImportQLinearUnary<UnaryKind::kSigmoid>},
    {"com.microsoft.QLinearSoftmax", ImportQLinearSoftmax},
    {"com.microsoft.QLinearWhere", ImportQLinearWhere},
    {"com.microsoft.QuantizeLinear", ImportQuantize},
};

}  // namespace

ImportRows QuantizationImports() { return kRows; }

}  // namespace sanderling
