#include "cpu/deferred_transpose.h"

#include <utility>

#include "ops/movement/transpose.h"

namespace sanderling::cpu {
namespace {

class DeferredTranspose final : public Op {
 public:
  explicit DeferredTranspose(OpPtr transpose)
      : Op("DeferredTranspose"), transpose_(std::move(transpose)) {}

  Facts Infer(const Inputs& in) const override {
    // Without its elements, which would be folded in the wrong order.
    return {transpose_->Infer(in)[0].Like()};
  }
  Kernel Prepare(const Inputs& /*in*/, const Facts& /*out*/) const override {
    return Kernel::View();
  }

 private:
  OpPtr transpose_;
};

bool IsChannelsLast(const Shape& permutation) {
  const size_t rank = permutation.size();
  for (size_t axis = 1; axis + 1 < rank; ++axis) {
    if (permutation[axis] != axis + 1) return false;
  }
  return rank > 2 && permutation[0] == 0;
}

}  // namespace

Wire DeferChannelsLast(Patch& patch, Wire x) {
  const auto* transpose = x->producer != nullptr ? x->producer->As<Transpose>() : nullptr;
  if (transpose == nullptr || !IsChannelsLast(transpose->permutation())) return nullptr;
  return patch.Add<DeferredTranspose>({x->producer->input(0)}, x->producer->op);
}

}  // namespace sanderling::cpu
