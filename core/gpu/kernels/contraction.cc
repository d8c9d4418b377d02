#include "gpu/kernels/contraction.h"

#include <numeric>

#include "gpu/kernels/block_weights.h"
#include "gpu/kernels/convolution.h"
#include "gpu/kernels/layout.h"
#include "gpu/kernels/tiles.h"
#include "ops/elementwise/elementwise.h"
#include "ops/movement/concat.h"
#include "ops/movement/slice.h"
#include "ops/products/matmul.h"
#include "ops/reduction/normalization.h"
#include "optimize/queries.h"

namespace sanderling::gpu {
namespace {

using enum ElementType;

// `left_start` and `right_start` name the functions that find the two matrices of a batch entry.
void DriveProduct(Term& term, TiledProduct product, const std::string& left_start,
                  const std::string& right_start) {
  product.left_width = WidthFor({product.depth});
  product.right_width = WidthFor({product.is_right_transposed ? product.depth : product.columns});
  term.shader().Add(R"(alias Row = u32;
fn locate(batch: u32, row: u32) -> Row { return $left_start(batch) + row * $depth; }
fn left(batch: u32, row: Row, k: u32) -> $Left { return $a(row + k); }
fn right(batch: u32, k: u32, column: u32) -> $Right {
  return $b($right_start(batch) + select(k * $columns + column, column * $depth + k, $transposed));
}
fn destination(batch: u32, row: u32) -> i32 { return i32((batch * $rows + row) * $columns); })",
                    {{"left_start", left_start},
                     {"right_start", right_start},
                     {"rows", product.rows},
                     {"depth", product.depth},
                     {"columns", product.columns},
                     {"transposed", product.is_right_transposed},
                     {"Left", WgslType(kFloat32, product.left_width)},
                     {"Right", WgslType(kFloat32, product.right_width)},
                     {"a", term[0].At(product.left_width)},
                     {"b", term[1].At(product.right_width)}});
  // A decoder's step is worth a shader of its own.
  if (product.rows.value == 1) product.rows.typical = 1;
  if (product.rows.value == 1 && HasWholeVectors(term[1]))
    return DriveBlockRows(term, product, right_start);
  DriveTiles(term, product);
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
  const std::string left_start = Layout::Broadcast(a, batch, rows * depth).Offsets(term.shader());
  const std::string right_start =
      Layout::Broadcast(b, batch, depth * columns).Offsets(term.shader());
  DriveProduct(term,
               {.batch = Product(batch),
                .rows = rows,
                .depth = depth,
                .columns = columns,
                .is_right_transposed = is_transposed,
                .measured = term.has(2) ? &term[2] : nullptr,
                .epsilon = term.op<Contraction>().epsilon()},
               left_start, right_start);
}

void DriveContraction(Term& term) {
  const auto& op = term.op<Contraction>();
  const Convolution* conv = op.conv();
  if (conv == nullptr) {
    return DriveMatrices(term, term[0].sizes(), term[1].sizes(),
                         static_cast<const MatMul&>(*op.real()).transposed_b());
  }
  ConvShape shape;
  op.WithRealOperands(term.in(), [&](const Inputs& real) { shape = conv->ShapeFor(real); });
  if (shape.groups == 1 && shape.window.IsPointwise() && !conv->is_transposed()) {
    const Extents& weights = term[1].sizes();
    return DriveMatrices(term, term[0].sizes(), Extents(weights.end() - 2, weights.end()), false);
  }
  DriveConvolution(term, shape, conv->is_transposed());
}

// Each row is a product of its own, and reads only the expert that it chose.
void DriveExperts(Term& term) {
  Shader& shader = term.shader();
  const Extent depth = term[0].sizes().back();
  const Extent columns = term.sizes().back();
  const Extent sharing =
      Extent::Varying(term[2].count().value / Product(term[0].sizes(), 0, 2).value);
  const std::string left_start = shader.Function("u32", "return i / $sharing * $depth;",
                                                 {{"sharing", sharing}, {"depth", depth}});
  const std::string right_start =
      shader.Function("u32", "return $choice(i).x * $size;",
                      {{"choice", term[2].At(1)}, {"size", depth * columns}});
  DriveProduct(term,
               {.batch = term[2].count(),
                .rows = 1,
                .depth = depth,
                .columns = columns,
                .is_right_transposed = true},
               left_start, right_start);
}

// The MatMul of `node`, if that is a Contraction of floats with one matrix of a fixed size.
const MatMul* PlainProduct(const Node* node) {
  const auto* op = node != nullptr ? node->As<Contraction>() : nullptr;
  if (op == nullptr || op->conv() != nullptr || node->input(2) != nullptr ||
      !HoldsFloat32(node->output()))
    return nullptr;
  const Fact& right = node->input(1)->fact;
  return right.rank() == 2 && right.is_concrete() ? static_cast<const MatMul*>(op->real().get())
                                                  : nullptr;
}

// Two products of the same rows become one, as the gate and the linear part of a feed-forward
// layer.
bool JoinSibling(const Node& node, Patch& patch) {
  const std::vector<Use>& uses = node.input(0)->uses;
  if (uses.size() != 2 || uses[0].input != 0 || uses[1].input != 0) return false;
  const Node* pair[] = {uses[0].node, uses[1].node};
  const MatMul* products[] = {PlainProduct(pair[0]), PlainProduct(pair[1])};
  if (!products[0] || !products[1] || products[0]->transposed_b() != products[1]->transposed_b())
    return false;
  const Wire weights = JoinedWeights(patch, pair[0]->input(1), pair[1]->input(1),
                                     products[0]->transposed_b() ? 0 : 1);
  if (weights == nullptr) return false;
  const Wire both = patch.Add(node.op, {node.input(0), weights});
  const int64_t first = pair[0]->output()->fact.dim(-1).value();
  patch.Replace(pair[0]->output(), Sliced(patch, both, -1, 0, first));
  patch.Replace(pair[1]->output(), Sliced(patch, both, -1, first, INT64_MAX));
  return true;
}

// An RMS norm only scales each row, which can wait until after the product.
void AbsorbNorm(const Node& node, Patch& patch) {
  const Wire scaled = node.input(0);
  const Binary* times = scaled->MadeBy<Binary>();
  if (times == nullptr || times->kind() != BinaryKind::kMul) return;
  const Wire normed = scaled->producer->input(0);
  const Wire gains = scaled->producer->input(1);
  const LayerNorm* norm = normed->MadeBy<LayerNorm>();
  if (norm == nullptr || !HasOneUse(normed) || normed->producer->inputs.size() != 1 ||
      gains->fact.rank() != 1 || !SameShape(normed->fact, scaled->fact) ||
      norm->options().centered ||
      ResolveAxis(norm->options().axis, normed->fact.rank()) + 1 != normed->fact.rank()) {
    return;
  }
  const auto& op = *node.As<Contraction>();
  const Wire x = normed->producer->input(0);
  patch.Replace(node.output(),
                patch.Add<Contraction>({Apply(patch, BinaryKind::kMul, x, gains), node.input(1), x},
                                       op.name(), op.real(), kFloat32, norm->options().epsilon));
}

// An element is fetched once for each tile that it touches, or for each tap.
Price ByTiles(const Node& /*node*/) { return {.taps = 8}; }

constexpr Row kRows[] = {
    {.op = &typeid(Contraction),
     .absorb =
         [](const Node& node, Patch& patch) {
           if (PlainProduct(&node) != nullptr && !JoinSibling(node, patch)) AbsorbNorm(node, patch);
         },
     .price = ByTiles,
     .drive = DriveContraction},
    {.op = &typeid(ExpertSums), .price = ByTiles, .drive = DriveExperts},
};

}  // namespace

Rows ContractionRows() { return kRows; }

Shape TapsFirst(const Convolution& conv, size_t rank) {
  Shape permutation = Shape::Filled(rank - 2, 0);
  std::iota(permutation.begin(), permutation.end(), 2);
  permutation.push_back(conv.is_transposed() ? 0 : 1);
  permutation.push_back(conv.is_transposed() ? 1 : 0);
  return permutation;
}

void Contraction::WithRealOperands(const Inputs& in, FunctionRef<void(const Inputs&)> use) const {
  Dims sizes = in[1].dims();
  if (conv() != nullptr) {
    const Shape permutation = TapsFirst(*conv(), sizes.size());
    for (size_t i = 0; i < sizes.size(); ++i) sizes[permutation[i]] = in[1].dims()[i];
  }
  const Fact weights(kFloat32, std::move(sizes));
  const Fact* facts[] = {&in[0], &weights};
  use(Inputs(facts));
}

Facts Contraction::Infer(const Inputs& in) const {
  Facts out;
  WithRealOperands(in, [&](const Inputs& real) { out = {real_->Infer(real)[0].Like(type_)}; });
  return out;
}

Cost Contraction::Count(const Inputs& in, const Facts& out) const {
  Cost cost;
  WithRealOperands(in, [&](const Inputs& real) { cost = real_->Count(real, out); });
  return cost;
}

}  // namespace sanderling::gpu
