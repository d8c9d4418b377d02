// Puts constant weights in the order that their kernel reads, and chooses that kernel.
#include "base/checked.h"
#include "cpu/deferred_transpose.h"
#include "cpu/families.h"
#include "cpu/packed_op.h"
#include "kernels/products/gemm.h"
#include "ops/convolution/conv.h"
#include "ops/integer/products.h"
#include "ops/products/block_matmul.h"
#include "ops/products/expert_matmul.h"
#include "ops/products/matmul.h"
#include "ops/recurrent/recurrent.h"
#include "optimize/queries.h"

namespace sanderling::cpu {
namespace {

// The operator of `node`, if it is a `T` whose weights are constant, and of no other float type
// than float32.
template <class T>
const T* WithConstantWeights(const Node& node) {
  if (!IsConstant(node.input(1)) || node.input(1)->fact.count() == 0) return nullptr;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const Wire input = node.inputs[i];
    if (input == nullptr || !node.op->is_weight(i)) continue;
    if (!IsConstant(input) || (HoldsFloats(input) && !HoldsFloat32(input))) return nullptr;
  }
  return dynamic_cast<const T*>(node.op.get());
}

template <bool kMayRound>
void PackMatrix(const Node& node, Patch& patch) {
  const auto* op = WithConstantWeights<MatMul>(node);
  if (op == nullptr || !HoldsFloat32(node.output()) || node.input(1)->fact.rank() != 2) return;
  const bool transposed = op->transposed_b();
  const Shape sizes = node.input(1)->fact.shape();
  const size_t depth = sizes[transposed ? 1 : 0];
  const size_t columns = sizes[transposed ? 0 : 1];
  // One column is read best as it is.
  if (columns == 1) return;

  const auto pack = [=](const Call& call, std::byte* packed) {
    (transposed ? PackTransposedPanels : PackPanels)(call.in<float>(1),
                                                     transposed ? depth : columns, depth, columns,
                                                     reinterpret_cast<float*>(packed));
  };
  const auto prepare = [=](const Inputs& /*in*/, const Facts& out) {
    const size_t rows = out[0].shape().Count() / columns;
    const auto run = [=](const Call& call) {
      const Epilogue epilogue = op->BindEpilogue(call);
      MultiplyInParallel({.rows = rows,
                          .depth = depth,
                          .columns = columns,
                          .a = call.in<float>(0),
                          .a_stride = depth,
                          .b = Panels::Packed(call.in<float>(1), depth),
                          .c = call.out<float>(),
                          .c_stride = columns,
                          .bias = call.in<float>(2),
                          .epilogue = &epilogue,
                          .may_skip_zeros = kMayRound});
    };
    return Kernel(run).Pausable();
  };
  const size_t bytes = CheckedBytes({RoundUp(columns, kPanelColumns), depth, sizeof(float)});
  ReplaceWithPacked(patch, node, "PackedMatMul", {transposed ? "columns" : "rows", bytes, pack},
                    prepare);
}

template <bool kMayRound>
void PackFilter(const Node& node, Patch& patch) {
  const auto* op = WithConstantWeights<Convolution>(node);
  if (op == nullptr) return;
  const std::vector<const Fact*> facts = node.InputFacts();
  const Inputs known(facts);
  const bool likes_planes = !op->is_transposed() && LikesPlanes(op->FilterFor(known));
  const Wire planes = likes_planes ? DeferChannelsLast(patch, node.input(0)) : nullptr;
  const auto prepare = [op, is_planar = planes != nullptr](const Inputs& in, const Facts& /*out*/) {
    return op->OnPacked(in, kMayRound, is_planar);
  };
  ReplaceWithPacked(patch, node, op->name(), op->PackingFor(known, kMayRound), prepare, planes);
}

void PackBytes(const Node& node, Patch& patch) {
  const auto* op = WithConstantWeights<IntegerProduct>(node);
  if (op == nullptr) return;
  IntegerShape filter = op->FilterFor(Inputs(node.InputFacts()));
  // On some hosts the fastest dot product is exact only for certain weights.
  if (filter.form != HostDotForm(/*weights_are_narrow=*/true)) {
    const Tensor& values = *node.input(IntegerProduct::kWeights)->fact.constant();
    IntegerWeights weights{values.data<uint8_t>(), values.type() == ElementType::kInt8};
    if (const Wire zero = node.input(IntegerProduct::kWeightZero)) {
      weights.zeros = {zero->fact.constant()->data<uint8_t>(), zero->fact.count() != 1};
    }
    filter = FitToWeights(filter, weights);
  }
  ReplaceWithPacked(patch, node, op->name(), IntegerProduct::PackingFor(filter),
                    [op, filter](const Inputs& in, const Facts& out) {
                      return op->OnPacked(filter, in, out[0]);
                    });
}

void PackBlocks(const Node& node, Patch& patch) {
  const auto* op = WithConstantWeights<BlockMatMul>(node);
  if (op == nullptr) return;
  ReplaceWithPacked(patch, node, op->name(), op->packing(),
                    [op](const Inputs& /*in*/, const Facts& out) { return op->OnPacked(out[0]); });
}

void PackExperts(const Node& node, Patch& patch) {
  const auto* op = WithConstantWeights<ExpertMatMul>(node);
  if (op == nullptr) return;
  ReplaceWithPacked(patch, node, op->name(), op->packing(),
                    [op](const Inputs& in, const Facts& /*out*/) { return op->OnPacked(in); });
}

void PackGates(const Node& node, Patch& patch) {
  const auto* op = WithConstantWeights<Recurrent>(node);
  if (op == nullptr) return;
  ReplaceWithPacked(patch, node, op->name(), Recurrent::PackingFor(Inputs(node.InputFacts())),
                    [op](const Inputs& in, const Facts& out) { return op->OnPacked(in, out[0]); });
}

}  // namespace

Rules PackingRules() {
  using enum Exactness;
  return {
      {"pack-matrix", kRounding, PackMatrix<true>}, {"pack-matrix", kLowering, PackMatrix<false>},
      {"pack-filter", kRounding, PackFilter<true>}, {"pack-filter", kLowering, PackFilter<false>},
      {"pack-bytes", kLowering, PackBytes},         {"pack-blocks", kLowering, PackBlocks},
      {"pack-gates", kLowering, PackGates},         {"pack-experts", kLowering, PackExperts},
  };
}

}  // namespace sanderling::cpu
