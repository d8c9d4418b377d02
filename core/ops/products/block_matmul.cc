#include "ops/products/block_matmul.h"

#include <utility>

#include "base/checked.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/movement/concat.h"
#include "ops/movement/slice.h"
#include "ops/movement/views.h"
#include "ops/operands.h"
#include "ops/shapes/shape_queries.h"

namespace sanderling {
namespace {

using enum ElementType;

// Far above the 256 that quantisers offer, and small enough that no size overflows.
constexpr int64_t kMaxBlockSize = 1 << 20;

void CheckBits(int64_t bits) {
  Require(bits == 2 || bits == 4 || bits == 8, "a weight must have 2, 4 or 8 bits, not {}", bits);
}

}  // namespace

void RequireBlocks(const BlockFormat& format, size_t matrices, const Fact& weights,
                   const Fact& scales, const Fact& zero_points) {
  const Dim blocks = Dim(matrices) * format.columns * format.blocks();
  const auto require = [&](const Fact& fact, ElementType type, Dim count, const char* role) {
    Require(fact.is_none() || (fact.type() == type && MayEqual(fact.count(), count)),
            "the {} are {}, but must be {} elements of {}", role, fact, count, type);
  };
  require(weights, kUint8, blocks * (format.block_size * format.bits / 8), "packed weights");
  require(scales, kFloat32, blocks, "scales");
  require(zero_points, kFloat32, blocks, "zero points");
}

BlockMatMul::BlockMatMul(const BlockFormat& format, Rounding rounding)
    : FusingOp("BlockMatMul", kInputCount,
               {.weights = InputSet(kWeights, kScales, kZeroPoints), .rowwise = true}),
      format_(format),
      rounding_(rounding) {}

Facts BlockMatMul::Infer(const Inputs& in) const {
  RequireBlocks(format_, 1, in[kWeights], in[kScales], in[kZeroPoints]);
  Require(in[kX].type() == kFloat32 && (!in.has(kBias) || in[kBias].type() == kFloat32),
          "the activations and the bias must be floats");
  RequireSizes(in[kBias], {format_.columns}, "the bias");
  if (!in[kX].has_rank()) return {Fact::Unranked(kFloat32)};
  Require(MayEqual(in[kX].dim(-1), format_.depth),
          "the input has {} features but the weights expect {}", in[kX].dim(-1), format_.depth);
  Dims dims = in[kX].dims();
  dims.back() = format_.columns;
  return {Fact(kFloat32, std::move(dims))};
}

Packing BlockMatMul::packing() const {
  return {Format("blocks {} {} {} {}", format_.depth, format_.columns, format_.block_size,
                 format_.bits),
          CheckedBytes({format_.panels(), format_.blocks(), format_.block_bytes()}),
          [format = format_](const Call& call, std::byte* packed) {
            PackBlocks(format, call.in<uint8_t>(kWeights), call.in<float>(kScales),
                       call.in<float>(kZeroPoints), packed);
          }};
}

Kernel BlockMatMul::OnPacked(const Fact& result) const {
  const size_t rows = result.shape().Count() / format_.columns;
  const auto run = [this, rows](const Call& call) {
    const Epilogue epilogue = BindEpilogue(call);
    Multiply(BlockProduct{format_, rows, rounding_, call.in<float>(kX), call.in(kWeights),
                          call.in<float>(kBias), call.out<float>(), &epilogue, call.scratch()});
  };
  return Kernel(run).WithScratch(ScratchBytes(BlockProduct{format_, rows, rounding_})).Pausable();
}

Kernel BlockMatMul::Prepare(const Inputs& /*in*/, const Facts& out) const {
  return PackingFirst(packing(), OnPacked(out[0]));
}

Cost BlockMatMul::Count(const Inputs& /*in*/, const Facts& out) const {
  return {out[0].count() * format_.depth};
}

BlockFormat BlockWeights::format() const {
  CheckBits(bits);
  Require(block_size > 0 && block_size <= kMaxBlockSize && block_size % 16 == 0,
          "the block size is {}, but must be a multiple of 16", block_size);
  Require(depth > 0 && columns > 0 && Shape{depth, columns}.Count() > 0,
          "the weights cannot have {} rows and {} columns", depth, columns);
  return {static_cast<size_t>(depth), static_cast<size_t>(columns), static_cast<size_t>(block_size),
          static_cast<size_t>(bits),  zero_points != nullptr,       codebook};
}

Wire BlockMatrixProduct(Builder& builder, Wire a, const BlockWeights& b, Wire bias,
                        Rounding rounding) {
  return builder.Add<BlockMatMul>({a, b.weights, bias, b.scales, b.zero_points}, b.format(),
                                  rounding);
}

Wire UnpackedFields(Builder& builder, Wire bytes, int64_t bits) {
  CheckBits(bits);
  if (bits == 8) return bytes;
  std::vector<uint8_t> shifts;
  for (int shift = 0; shift < 8; shift += bits) shifts.push_back(shift);
  const Wire shifted = Apply(builder, BinaryKind::kShiftRight, Unsqueezed(builder, bytes, {-1}),
                             builder.Constant(Tensor::Vector(shifts)));
  const Wire fields =
      Apply(builder, BinaryKind::kAnd, shifted, ScalarLike(builder, bytes, (1 << bits) - 1));
  const Wire length = Apply(builder, BinaryKind::kMul, SizeOfAxis(builder, bytes, -1),
                            builder.Constant(Ints{8 / bits}));
  return Reshaped(builder, fields, Concatenated(builder, {SizesOf(builder, bytes, 0, -1), length}));
}

Wire FloatFields(Builder& builder, Wire bytes, int64_t bits, int64_t count) {
  return CastTo(builder, Sliced(builder, UnpackedFields(builder, bytes, bits), -1, 0, count),
                kFloat32);
}

Wire PackedFields(Builder& builder, Wire fields, int64_t bits) {
  CheckBits(bits);
  if (bits == 8) return fields;
  Wire bytes = Sliced(builder, fields, -1, 0, INT64_MAX, 8 / bits);
  for (int64_t i = 1; i < 8 / bits; ++i) {
    const Wire field =
        Apply(builder, BinaryKind::kShiftLeft, Sliced(builder, fields, -1, i, INT64_MAX, 8 / bits),
              ScalarLike(builder, fields, i * bits));
    bytes = Apply(builder, BinaryKind::kOr, bytes, field);
  }
  return bytes;
}

}  // namespace sanderling
