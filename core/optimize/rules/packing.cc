// Puts constant weights in the order that their kernel reads. Packing is a node like any other,
// which folding then removes.
#include "ops/convolution/conv.h"
#include "ops/products/matmul.h"
#include "optimize/queries.h"
#include "optimize/rules/families.h"

namespace sanderling {
namespace {

bool HasPackableWeights(const Node& node) {
  const Wire weights = node.input(1);
  return IsConstant(weights) && HoldsFloat32(weights) && weights->fact.count() != 0;
}

void PackProduct(const Node& node, Patch& patch) {
  const auto* matmul = node.As<MatMul>();
  if (matmul == nullptr || !HasPackableWeights(node)) return;
  // One column is read best as it is.
  const Fact& weights = node.input(1)->fact;
  if (weights.rank() != 2 || weights.dim(matmul->transposed_b() ? 0 : 1) == 1) return;
  patch.Replace(node.output(), PackedProduct(patch, node));
}

template <bool kMayRound>
void PackConvolution(const Node& node, Patch& patch) {
  const Convolution* convolution = node.As<Conv>();
  if (convolution == nullptr) convolution = node.As<ConvTranspose>();
  if (convolution == nullptr || !HasPackableWeights(node)) return;
  patch.Replace(node.output(), convolution->WithPackedWeights(patch, node, kMayRound));
}

}  // namespace

Rules PackingRules() {
  return {
      {"pack-matrix", Exactness::kLowering, PackProduct},
      {"pack-filter", Exactness::kRounding, PackConvolution<true>},
      {"pack-filter", Exactness::kLowering, PackConvolution<false>},
  };
}

}  // namespace sanderling
