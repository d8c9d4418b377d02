// onnxruntime's operators for weights of a few bits.
#include "onnx/import/row.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/indexing/gather.h"
#include "ops/movement/slice.h"
#include "ops/movement/views.h"
#include "ops/products/block_matmul.h"
#include "ops/shapes/range.h"
#include "ops/shapes/shape_queries.h"

namespace sanderling {
namespace {

using enum ElementType;

// The first `count` fields along the last axis, as floats.
Wire FloatFields(Builder& builder, Wire bytes, int64_t bits, Wire count) {
  const Wire fields =
      Sliced(builder, UnpackedFields(builder, bytes, bits), -1, builder.Constant(Ints{0}), count);
  return CastTo(builder, fields, kFloat32);
}

Wires ImportMatMulNBits(const SourceNode& node) {
  if (node.input(4) != nullptr || node.Flag("weight_prepacked")) {
    Fail(ErrorCode::kUnsupported, "g_idx and weight_prepacked are not supported");
  }
  Builder& builder = node.builder();
  BlockWeights b{node.Int("K"), node.Int("N"), node.Int("block_size"), node.Int("bits", 4),
                 node.input(1), node.input(2), node.input(3)};
  if (b.zero_points != nullptr && b.zero_points->fact.type() == kUint8) {
    // Each column's are padded to whole bytes.
    const Wire blocks = builder.Constant(Ints{CeilDivide(Dim(b.depth), b.block_size).value()});
    b.zero_points =
        FloatFields(builder, Reshaped(builder, b.zero_points, Ints{b.columns, -1}), b.bits, blocks);
  }
  const bool needs_float32 = node.Int("accuracy_level", 0) == 1;
  return {BlockMatrixProduct(builder, node.input(0), b, node.input(5), !needs_float32)};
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
    {"com.microsoft.MatMulNBits", ImportMatMulNBits, kWidenFloats},
};

}  // namespace

ImportRows BlockWeightsImports() { return kRows; }

}  // namespace sanderling
