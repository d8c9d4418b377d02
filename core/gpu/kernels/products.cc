// Matrix products and convolutions, of floats, bytes and blocks. Each becomes a bare Contraction of
// floats. What widens its operands, and what follows its sums, is then fused like any other node.
#include "ops/integer/products.h"

#include <algorithm>
#include <numeric>

#include "gpu/kernels/convolution.h"
#include "gpu/kernels/elementwise.h"
#include "gpu/kernels/layout.h"
#include "gpu/kernels/tiles.h"
#include "gpu/kernels/window.h"
#include "gpu/rows.h"
#include "graph/evaluate.h"
#include "ops/convolution/conv.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/integer/quantize.h"
#include "ops/movement/transpose.h"
#include "ops/products/block_matmul.h"
#include "ops/products/matmul.h"
#include "optimize/queries.h"

namespace sanderling::gpu {
namespace {

using enum ElementType;

// From ONNX's layout of a convolution's weights to that of DriveConvolution.
Shape TapsFirst(const Convolution& conv, size_t rank) {
  Shape permutation = Shape::Filled(rank - 2, 0);
  std::iota(permutation.begin(), permutation.end(), 2);
  permutation.push_back(conv.is_transposed() ? 0 : 1);
  permutation.push_back(conv.is_transposed() ? 1 : 0);
  return permutation;
}

// The sums of a MatMul or a Convolution of two float32 operands, as `type`.
class Contraction final : public ShaderOnlyOp {
 public:
  Contraction(std::string_view name, OpPtr real, ElementType type)
      : ShaderOnlyOp(name), real_(std::move(real)), type_(type) {}

  const Op& real() const { return *real_; }
  const Convolution* conv() const { return dynamic_cast<const Convolution*>(real_.get()); }

  // Calls `use` with the operands as the real operator has them.
  void WithRealOperands(const Inputs& in, FunctionRef<void(const Inputs&)> use) const {
    Dims sizes = in[1].dims();
    if (conv() != nullptr) {
      const Shape permutation = TapsFirst(*conv(), sizes.size());
      for (size_t i = 0; i < sizes.size(); ++i) sizes[permutation[i]] = in[1].dims()[i];
    }
    const Fact weights(kFloat32, std::move(sizes));
    const Fact* facts[] = {&in[0], &weights};
    use(Inputs(facts));
  }

  Facts Infer(const Inputs& in) const override {
    Facts out;
    WithRealOperands(in, [&](const Inputs& real) { out = {real_->Infer(real)[0].Like(type_)}; });
    return out;
  }

  Cost Count(const Inputs& in, const Facts& out) const override {
    Cost cost;
    WithRealOperands(in, [&](const Inputs& real) { cost = real_->Count(real, out); });
    return cost;
  }

 private:
  OpPtr real_;
  ElementType type_;
};

// Inputs: the packed weights, the scales and the zero points of a BlockMatMul. The output has a row
// for each column of the product.
class BlockValues final : public ShaderOnlyOp {
 public:
  explicit BlockValues(const BlockFormat& format) : ShaderOnlyOp("BlockValues"), format_(format) {}

  const BlockFormat& format() const { return format_; }

  Facts Infer(const Inputs& /*in*/) const override {
    return {Fact(kFloat32,
                 {static_cast<int64_t>(format_.columns), static_cast<int64_t>(format_.depth)})};
  }

 private:
  BlockFormat format_;
};

// An expression for what the four `fields` stand for.
std::string FieldValues(Term& term, Codebook codebook) {
  if (codebook == Codebook::kIntegers) return "vec4f(fields)";
  std::string table;
  for (const float value : ValuesOf(codebook)) {
    AppendItem(table, Format("{}", std::bit_cast<uint32_t>(value)));
  }
  const std::string at =
      term.Function(1, "return bitcast<f32>(array<u32, 16>($table)[i]);", {{"table", table}});
  return Format("vec4({}(fields.x), {}(fields.y), {}(fields.z), {}(fields.w))", at, at, at, at);
}

std::string ReadBlockValues(Term& term, int width) {
  const BlockFormat& format = term.op<BlockValues>().format();
  if (format.depth % width != 0) return "";
  const int middle = format.codebook == Codebook::kIntegers ? 1 << (format.bits - 1) : 0;
  const std::string zero =
      term.has(2) ? term[2].At(1) : term.Function(1, "return $middle;", {{"middle", middle}});
  // A word of the weights holds every field that is wanted. Their rows are whole words.
  return term.Function(width, R"(
  let field = i / $depth * ($blocks * $size) + i % $depth;
  let at = field / (32 / $bits) * 4;
  let word = dot(vec4u($bytes(at)), vec4u(1, 1 << 8, 1 << 16, 1 << 24)) >> (field % (32 / $bits) * $bits);
  let fields = (vec4(word) >> (vec4u(0, 1, 2, 3) * $bits)) & vec4u((1 << $bits) - 1);
  return (($values - $zero(field / $size)) * $scale(field / $size))$lanes;
)",
                       {{"depth", Literal{static_cast<int64_t>(format.depth)}},
                        {"blocks", format.blocks()},
                        {"size", format.block_size},
                        {"bits", format.bits},
                        {"bytes", term[0].At(4)},
                        {"scale", term[1].At(1)},
                        {"values", FieldValues(term, format.codebook)},
                        {"zero", zero},
                        {"lanes", width == 1 ? ".x" : ""}});
}

// `a` is [..., rows, depth], and `b` is [..., depth, columns] or its transpose.
void DriveMatrices(Term& term, Extents a, Extents b, bool is_transposed) {
  if (a.size() == 1) a.insert(a.begin(), 1);
  if (b.size() == 1) {
    b.insert(b.begin(), 1);
    is_transposed = true;
  }
  const Extent depth = a.back().is_fixed() ? a.back() : b[b.size() - (is_transposed ? 1 : 2)];
  const Extent columns = b[b.size() - (is_transposed ? 2 : 1)];
  Extent rows = a[a.size() - 2];
  a.resize(a.size() - 2);
  b.resize(b.size() - 2);
  Extents batch(term.sizes().begin(),
                term.sizes().begin() + std::ssize(a.size() > b.size() ? a : b));
  if (Product(b).is(1)) {
    // With one right operand, all the left ones are one matrix.
    rows = Product(a) * rows;
    a = b = batch = {};
  }
  const int left_width = WidthFor({depth});
  const int right_width = WidthFor({is_transposed ? depth : columns});
  Shader& shader = term.shader();
  shader.Add(R"(alias Row = u32;
fn locate(batch: u32, row: u32) -> Row { return $left_start(batch) + row * $depth; }
fn left(batch: u32, row: Row, k: u32) -> $Left { return $a(row + k); }
fn right(batch: u32, k: u32, column: u32) -> $Right {
  return $b($right_start(batch) + select(k * $columns + column, column * $depth + k, $transposed));
}
fn destination(batch: u32, row: u32) -> i32 { return i32((batch * $rows + row) * $columns); })",
             {{"left_start", Layout::Broadcast(a, batch, rows * depth).Offsets(shader)},
              {"right_start", Layout::Broadcast(b, batch, depth * columns).Offsets(shader)},
              {"rows", rows},
              {"depth", depth},
              {"columns", columns},
              {"transposed", is_transposed},
              {"Left", WgslType(kFloat32, left_width)},
              {"Right", WgslType(kFloat32, right_width)},
              {"a", term[0].At(left_width)},
              {"b", term[1].At(right_width)}});
  // A decoder's step, the one row that block weights are for, is worth a shader of its own.
  const Op* weights = term[1].step().op.get();
  if (rows.value == 1 && dynamic_cast<const BlockValues*>(weights) != nullptr) rows.typical = 1;
  DriveTiles(term, {Product(batch), rows, depth, columns, left_width, right_width, is_transposed});
}

void DriveContraction(Term& term) {
  const auto& op = term.op<Contraction>();
  const Convolution* conv = op.conv();
  if (conv == nullptr) {
    return DriveMatrices(term, term[0].sizes(), term[1].sizes(),
                         static_cast<const MatMul&>(op.real()).transposed_b());
  }
  ConvShape shape;
  op.WithRealOperands(term.in(), [&](const Inputs& real) { shape = conv->ShapeFor(real); });
  if (shape.groups == 1 && shape.window.IsPointwise() && !conv->is_transposed()) {
    const Extents& weights = term[1].sizes();
    return DriveMatrices(term, term[0].sizes(), Extents(weights.end() - 2, weights.end()), false);
  }
  DriveConvolution(term, shape, conv->is_transposed());
}

// Constant weights are permuted at load, in the type that they are stored in.
Wire Permuted(Builder& builder, Wire weights, const Shape& permutation) {
  if (const Tensor* constant = weights->fact.constant()) {
    return builder.Constant(Evaluate(*MakeOp<Transpose>(permutation), {*constant})[0].tensor());
  }
  const Node* maker = weights->producer;
  if (maker != nullptr && IsConstant(maker->input(0))) {
    OpPtr op = maker->As<Cast>() != nullptr ? maker->op : nullptr;
    if (const auto* dequantize = maker->As<DequantizeLinear>();
        dequantize && dequantize->block_size() == 0) {
      const bool is_per_axis = maker->input(1)->fact.count() != 1;
      const size_t axis = is_per_axis ? ResolveAxis(dequantize->axis(), permutation.size()) : 0;
      op = dequantize->Along(Inverse(permutation)[axis]);
    }
    if (op != nullptr) {
      Wires inputs = maker->inputs;
      inputs[0] = Permuted(builder, inputs[0], permutation);
      return builder.Add(op, inputs);
    }
  }
  return Permute(builder, weights, permutation);
}

Wire Arranged(Builder& builder, const Op& real, Wire weights) {
  const auto* conv = dynamic_cast<const Convolution*>(&real);
  return conv == nullptr ? weights
                         : Permuted(builder, weights, TapsFirst(*conv, weights->fact.rank()));
}

Wire ApplyIfGiven(Builder& builder, BinaryKind kind, Wire x, Wire operand) {
  return operand == nullptr ? x : Apply(builder, kind, x, operand);
}

Wires ExpandFloats(Builder& builder, const Node& node, const Estimates& /*estimates*/) {
  const Wire weights = Arranged(builder, *node.op, node.input(1));
  const Wire sums =
      builder.Add<Contraction>({node.input(0), weights}, node.op->name(), node.op, kFloat32);
  return {SpellOutEpilogue(builder, node,
                           ApplyIfGiven(builder, BinaryKind::kAdd, sums, node.input(2)))};
}

Wires ExpandBlocks(Builder& builder, const Node& node, const Estimates& /*estimates*/) {
  using enum BlockMatMul::Input;
  const Wire weights =
      builder.Add<BlockValues>({node.input(kWeights), node.input(kScales), node.input(kZeroPoints)},
                               node.As<BlockMatMul>()->format());
  const Wire sums = builder.Add<Contraction>({node.input(kX), weights}, node.op->name(),
                                             MakeOp<MatMul>(/*transposed_b=*/true), kFloat32);
  return {SpellOutEpilogue(builder, node,
                           ApplyIfGiven(builder, BinaryKind::kAdd, sums, node.input(kBias)))};
}

Wires ExpandIntegers(Builder& builder, const Node& node, const Estimates& /*estimates*/) {
  using enum IntegerProduct::Input;
  const OpPtr& real = node.As<IntegerProduct>()->real();
  const auto centered = [&](Wire bytes, Wire zero) {
    const Wire x = CastTo(builder, bytes, kFloat32);
    if (zero == nullptr || SplatValue(zero) == 0) return x;
    const Tensor* known = zero->fact.constant();
    return Apply(builder, BinaryKind::kSub, x,
                 known != nullptr ? builder.Constant(Convert(*known, kFloat32))
                                  : CastTo(builder, zero, kFloat32));
  };
  const Wire x = centered(node.input(kX), node.input(kXZero));
  const Wire weights =
      centered(Arranged(builder, *real, node.input(kWeights)), node.input(kWeightZero));
  Wire y = builder.Add<Contraction>({x, weights}, node.op->name(), real, kInt32);
  y = ApplyIfGiven(builder, BinaryKind::kAdd, y, node.input(kBias));
  if (node.input(kScale) == nullptr) return {y};
  y = Apply(builder, BinaryKind::kMul, CastTo(builder, y, kFloat32), node.input(kScale));
  y = SpellOutEpilogue(builder, node,
                       ApplyIfGiven(builder, BinaryKind::kAdd, y, node.input(kShift)));
  if (node.input(kYZero) == nullptr) return {y};
  return {Quantized(builder, y, ScalarLike(builder, y, 1), node.input(kYZero))};
}

constexpr Row kRows[] = {
    {.op = &typeid(MatMul),
     .is_heavy = true,
     .refuse =
         [](const Node& node) {
           return HoldsFloat32(node.output()) ? nullptr
                                              : "its operands are neither floats nor bytes";
         },
     .expand = ExpandFloats},
    {.op = &typeid(Conv), .is_heavy = true, .refuse = RefuseWindow, .expand = ExpandFloats},
    {.op = &typeid(ConvTranspose),
     .is_heavy = true,
     .refuse = RefuseWindow,
     .expand = ExpandFloats},
    {.op = &typeid(BlockMatMul), .is_heavy = true, .expand = ExpandBlocks},
    {.op = &typeid(IntegerProduct),
     .is_heavy = true,
     .refuse =
         [](const Node& node) {
           return node.As<IntegerProduct>()->conv() != nullptr ? RefuseWindow(node) : nullptr;
         },
     .expand = ExpandIntegers},
    // An element is fetched once for each tile that it touches, or for each tap.
    {.op = &typeid(Contraction),
     .price = [](const Node&) { return Price{.taps = 8}; },
     .drive = DriveContraction},
    {.op = &typeid(BlockValues), .read = ReadBlockValues},
};

}  // namespace

Rows ProductRows() { return kRows; }

}  // namespace sanderling::gpu
