#include "ops/products/block_matmul.h"

#include <utility>

#include "kernels/products/block_product.h"
#include "ops/elementwise/elementwise.h"
#include "ops/elementwise/fused_steps.h"
#include "ops/movement/concat.h"
#include "ops/movement/views.h"
#include "ops/operands.h"
#include "ops/shapes/shape_queries.h"

namespace sanderling {
namespace {

using enum ElementType;

// Far above the 256 that quantisers offer, and small enough that no size overflows.
constexpr int64_t kMaxBlockSize = 1 << 20;

// Inputs: the weights, the scales and the zero points of BlockWeights.
class PackBlockWeights final : public Op {
 public:
  explicit PackBlockWeights(const BlockFormat& format) : Op("PackBlocks"), format_(format) {}

  Facts Infer(const Inputs& in) const override {
    const Dim blocks = Dim(format_.columns) * format_.blocks();
    const auto require = [&](const Fact& fact, ElementType type, Dim count, const char* role) {
      Require(fact.is_none() || (fact.type() == type && MayEqual(fact.count(), count)),
              "the {} are {}, but must be {} elements of {}", role, fact, count, type);
    };
    require(in[0], kUint8, blocks * (format_.block_size * format_.bits / 8), "packed weights");
    require(in[1], kFloat32, blocks, "scales");
    require(in[2], kFloat32, blocks, "zero points");
    return {Fact(kUint8, {format_.panels(), format_.blocks(), format_.block_bytes()})};
  }

  Kernel Prepare(const Inputs& in, const Facts& out) const override {
    return [this](const Call& call) {
      PackBlocks(format_, call.in<uint8_t>(0), call.in<float>(1), call.in<float>(2), call.out());
    };
  }

  std::optional<std::string> Attributes() const override {
    return Format("{} {} {} {}", format_.depth, format_.columns, format_.block_size, format_.bits);
  }

 private:
  BlockFormat format_;
};

// Inputs: the activations, the packed weights and an optional bias.
class BlockMatMul final : public FusingOp {
 public:
  BlockMatMul(const BlockFormat& format, bool may_round)
      : FusingOp("BlockMatMul", 3), format_(format), may_round_(may_round) {}

  Facts Infer(const Inputs& in) const override {
    Require(in[0].type() == kFloat32 && (!in.has(2) || in[2].type() == kFloat32),
            "the activations and the bias must be floats");
    RequireSizes(in[2], {format_.columns}, "the bias");
    if (!in[0].has_rank()) return {Fact::Unranked(kFloat32)};
    Require(MayEqual(in[0].dim(-1), format_.depth),
            "the input has {} features but the weights expect {}", in[0].dim(-1), format_.depth);
    Dims dims = in[0].dims();
    dims.back() = format_.columns;
    return {Fact(kFloat32, std::move(dims))};
  }

  Kernel Prepare(const Inputs& in, const Facts& out) const override {
    const size_t rows = out[0].shape().Count() / format_.columns;
    const auto run = [this, rows](const Call& call) {
      const Epilogue epilogue = BindEpilogue(call);
      Multiply(BlockProduct{format_, rows, may_round_, call.in<float>(0), call.in(1),
                            call.in<float>(2), call.out<float>(), &epilogue, call.scratch()});
    };
    return Kernel(run)
        .WithScratch(ScratchBytes(BlockProduct{format_, rows, may_round_}))
        .Pausable();
  }

  Cost Count(const Inputs& in, const Facts& out) const override {
    return {out[0].count() * format_.depth};
  }

 private:
  FusingOp* Clone() const override { return new BlockMatMul(*this); }

  BlockFormat format_;
  bool may_round_;
};

void CheckBits(int64_t bits) {
  Require(bits == 2 || bits == 4 || bits == 8, "a weight must have 2, 4 or 8 bits, not {}", bits);
}

}  // namespace

Wire BlockMatrixProduct(Builder& builder, Wire a, const BlockWeights& b, Wire bias,
                        bool may_round) {
  CheckBits(b.bits);
  Require(b.block_size > 0 && b.block_size <= kMaxBlockSize && b.block_size % 16 == 0,
          "the block size is {}, but must be a multiple of 16", b.block_size);
  Require(b.depth > 0 && b.columns > 0 && Shape{b.depth, b.columns}.Count() > 0,
          "the weights cannot have {} rows and {} columns", b.depth, b.columns);
  const BlockFormat format{static_cast<size_t>(b.depth), static_cast<size_t>(b.columns),
                           static_cast<size_t>(b.block_size), static_cast<size_t>(b.bits),
                           b.zero_points != nullptr};
  const Wire packed = builder.Add<PackBlockWeights>({b.weights, b.scales, b.zero_points}, format);
  return builder.Add<BlockMatMul>({a, packed, bias}, format, may_round);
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

}  // namespace sanderling
