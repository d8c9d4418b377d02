// onnxruntime's operators for weights of a few bits.
#include <vector>

#include "base/checked.h"
#include "onnx/import/refusal.h"
#include "onnx/import/row.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/indexing/gather.h"
#include "ops/movement/pad.h"
#include "ops/movement/slice.h"
#include "ops/movement/transpose.h"
#include "ops/movement/views.h"
#include "ops/products/block_matmul.h"
#include "ops/products/matmul.h"
#include "ops/shapes/range.h"
#include "ops/shapes/shape_queries.h"

namespace sanderling {
namespace {

using enum ElementType;

// `groups` tells for each position of the depth which block's scale it has. Puts the positions of
// each group together, in blocks that zeros of `a` fill up, and gives `a` in that order.
Wire SortByGroup(Builder& builder, Wire a, BlockWeights& b, const Tensor& groups) {
  const int64_t blocks = b.format().blocks();
  Require(groups.count() >= b.depth, "g_idx has {} elements, but K is {}", groups.count(), b.depth);
  std::vector<Ints> members(blocks);
  bool is_sorted = true;
  for (int64_t k = 0; k < b.depth; ++k) {
    const int64_t group = groups.IntAt(k);
    Require(group >= 0 && group < blocks, "g_idx names block {} of {}", group, blocks);
    members[group].push_back(k);
    is_sorted &= group == k / b.block_size;
  }
  if (is_sorted) return a;

  Ints order;
  Ints sources;
  for (int64_t group = 0; group < blocks; ++group) {
    order.insert(order.end(), members[group].begin(), members[group].end());
    order.resize(RoundUp<size_t>(order.size(), b.block_size), -1);
    sources.resize(order.size() / b.block_size, group);
  }
  const auto by_column = [&](Wire x) { return Reshaped(builder, x, Ints{b.columns, -1}); };
  const auto take = [&](Wire x, const Ints& at) {
    return builder.Add<Gather>({x, builder.Constant(at)}, -1);
  };
  b.weights = PackedFields(
      builder, take(UnpackedFields(builder, by_column(b.weights), b.bits), order), b.bits);
  b.scales = take(by_column(b.scales), sources);
  if (b.zero_points != nullptr) b.zero_points = take(by_column(b.zero_points), sources);
  Require(!a->fact.has_rank() || MayEqual(a->fact.dim(-1), b.depth), "A must have K features");
  const bool has_gaps = std::ssize(order) > b.depth;
  b.depth = std::ssize(order);
  if (has_gaps) {
    a = builder.Add<Pad>({a, builder.Constant(Ints{0, 1}), nullptr, builder.Constant(Ints{-1})});
  }
  return take(a, order);
}

Wires ImportMatMulNBits(const SourceNode& node) {
  RefuseIf(node.Flag("weight_prepacked"), "weight_prepacked");
  Builder& builder = node.builder();
  BlockWeights b{node.Int("K"), node.Int("N"), node.Int("block_size"), node.Int("bits", 4),
                 node.input(1), node.input(2), node.input(3)};
  if (b.zero_points != nullptr && b.zero_points->fact.type() == kUint8) {
    // Each column's are padded to whole bytes.
    b.zero_points = FloatFields(builder, Reshaped(builder, b.zero_points, Ints{b.columns, -1}),
                                b.bits, b.format().blocks());
  }
  Wire a = node.input(0);
  if (const Wire groups = node.input(4)) {
    RefuseIf(groups->fact.constant() == nullptr, "a g_idx that is no constant");
    a = SortByGroup(builder, a, b, *groups->fact.constant());
  }
  const Rounding rounding = RoundingAt(node.Int("accuracy_level", 0), b.format());
  return {BlockMatrixProduct(builder, a, b, node.input(5), rounding)};
}

// Its blocks run on from one column to the next, and a byte's first weight is in its high bits.
Wires ImportMatMulBnb4(const SourceNode& node) {
  Builder& builder = node.builder();
  const int64_t kind = node.Int("quant_type");
  Require(kind == 0 || kind == 1, "quant_type must be 0 or 1, not {}", kind);
  const Wire bytes = Reshaped(builder, node.input(1), Ints{-1});
  const BlockWeights b{
      .depth = node.Int("K"),
      .columns = node.Int("N"),
      .block_size = node.Int("block_size"),
      .bits = 4,
      .weights = Apply(builder, BinaryKind::kRotateLeft, bytes, ScalarLike(builder, bytes, 4)),
      .scales = node.input(2),
      .codebook = kind == 0 ? Codebook::kFloat4 : Codebook::kNormalFloat4};
  const BlockFormat format = b.format();
  if (node.Flag("transB") && format.depth % format.block_size == 0) {
    return {BlockMatrixProduct(builder, node.input(0), b, nullptr, Rounding::kNone)};
  }

  const int64_t count = b.depth * b.columns;
  const Wire codes = Sliced(builder, UnpackedFields(builder, b.weights, 4), 0, 0, count);
  const Wire table = builder.Constant(Tensor::Copy(kFloat32, {16}, ValuesOf(b.codebook).data()));
  const Wire blocks =
      Apply(builder, BinaryKind::kDiv, CountUpTo(builder, SizeOfAxis(builder, codes, 0)),
            builder.Constant(Ints{b.block_size}));
  const Wire values =
      Apply(builder, BinaryKind::kMul, builder.Add<Gather>({table, CastTo(builder, codes, kInt32)}),
            builder.Add<Gather>({b.scales, blocks}));
  const Wire matrix = Reshaped(builder, values, Ints{b.columns, b.depth});
  return {MatrixProduct(builder, node.input(0),
                        node.Flag("transB") ? Permute(builder, matrix, {1, 0}) : matrix)};
}

// Only the gathered entries are dequantised.
Wires ImportGatherBlockQuantized(const SourceNode& node) {
  Builder& builder = node.builder();
  const Fact& data = node.input(0)->fact;
  const Fact& indices = node.input(1)->fact;
  if (!data.has_rank() || !indices.has_rank()) {
    Fail(ErrorCode::kUnsupported, "the ranks of the data and the indices must be known at load");
  }
  const int64_t gathered = ResolveAxis(node.Int("gather_axis", 0), data.rank());
  const int64_t quantized = ResolveAxis(node.Int("quantize_axis", 1), data.rank());
  const bool is_packed = data.type() == kUint8;
  const int64_t bits = node.Int("bits", 4);
  Require(!is_packed || (quantized + 1 == data.rank() && gathered != quantized),
          "packed data must be quantised along its last axis, and gathered along another");
  Require(node.Int("block_size", 128) > 0, "the block size must be positive");
  const Wire block_size = builder.Constant(Tensor::Scalar(node.Int("block_size", 128)));
  const auto gather = [&](Wire table, Wire at) {
    return builder.Add<Gather>({table, at}, gathered);
  };

  Wire values = gather(node.input(0), node.input(1));
  if (is_packed) values = UnpackedFields(builder, values, bits);
  values = CastTo(builder, values, kFloat32);

  // The scale or the zero point of each gathered element.
  const auto spread = [&](Wire table) {
    if (gathered == quantized) {
      const Wire size = Squeezed(builder, SizeOfAxis(builder, node.input(0), gathered), {0});
      const Wire at =
          Apply(builder, BinaryKind::kMod, CastTo(builder, node.input(1), kInt64), size);
      return CastTo(builder, gather(table, Apply(builder, BinaryKind::kDiv, at, block_size)),
                    kFloat32);
    }
    table = gather(table, node.input(1));
    if (table->fact.type() == kUint8) table = UnpackedFields(builder, table, bits);
    const int64_t axis = quantized < gathered ? quantized : quantized - std::ssize(data.dims());
    const Wire positions = CountUpTo(builder, SizeOfAxis(builder, values, axis));
    return builder.Add<Gather>(
        {CastTo(builder, table, kFloat32), Apply(builder, BinaryKind::kDiv, positions, block_size)},
        axis);
  };
  if (node.input(3) != nullptr) {
    values = Apply(builder, BinaryKind::kSub, values, spread(node.input(3)));
  } else if (is_packed) {
    values = Apply(builder, BinaryKind::kSub, values, ScalarLike(builder, values, 1 << (bits - 1)));
  }
  values = Apply(builder, BinaryKind::kMul, values, spread(node.input(2)));
  return {ImplicitCastTo(builder, values, node.input(2)->fact.type())};
}

constexpr ImportRow kRows[] = {
    {"com.microsoft.GatherBlockQuantized", ImportGatherBlockQuantized},
    {"com.microsoft.MatMulBnb4", ImportMatMulBnb4, kWidenFloats},
    {"com.microsoft.MatMulNBits", ImportMatMulNBits, kWidenFloats},
};

}  // namespace

ImportRows BlockWeightsImports() { return kRows; }

}  // namespace sanderling
