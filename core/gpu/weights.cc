#include "gpu/weights.h"

#include "ops/elementwise/cast.h"

namespace sanderling::gpu {
namespace {

// Anything smaller stays as it is, so that like layers still share their pipeline.
constexpr int64_t kLeastNarrowed = 1024;

// A float16 model computes in float32, and the optimiser has widened its weights. They go back to
// float16 if that changes no bit.
Tensor Narrowed(const Tensor& weights) {
  if (weights.type() != ElementType::kFloat32 || weights.count() < kLeastNarrowed) return weights;
  const Tensor sample(weights.type(), {kLeastNarrowed}, weights.buffer(), weights.data());
  Tensor halves;
  for (const Tensor* floats : {&sample, &weights}) {
    halves = Convert(*floats, ElementType::kFloat16);
    if (!Identical(Convert(halves, ElementType::kFloat32), *floats)) return weights;
  }
  return halves;
}

}  // namespace

const Tensor& Weights::Store(const Tensor& constant) {
  for (auto [entry, end] = entries_.equal_range(constant.data()); entry != end; ++entry) {
    const auto& [original, stored] = entry->second;
    if (original.type() == constant.type() && original.count() == constant.count()) return stored;
  }
  return entries_.emplace(constant.data(), Entry{constant, device_.Store(Narrowed(constant))})
      ->second.stored;
}

}  // namespace sanderling::gpu
