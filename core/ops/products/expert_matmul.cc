#include "ops/products/expert_matmul.h"

#include "base/checked.h"
#include "ops/operands.h"
#include "ops/products/block_matmul.h"

namespace sanderling {

ExpertMatMul::ExpertMatMul(const ExpertFormat& format, Rounding rounding)
    : Op("ExpertMatMul", {.weights = InputSet(kWeights, kScales, kZeroPoints)}),
      format_(format),
      rounding_(rounding) {}

Facts ExpertMatMul::Infer(const Inputs& in) const {
  return InferFor(format_, format_.holds_floats(), in);
}

Facts ExpertMatMul::InferFor(const ExpertFormat& format, bool has_floats, const Inputs& in) {
  const BlockFormat& matrix = format.matrix;
  if (has_floats) {
    const Dim count = Dim(format.experts) * matrix.columns * matrix.depth;
    Require(in[kWeights].type() == ElementType::kFloat32 && MayEqual(in[kWeights].count(), count),
            "the experts' weights are {}, but must be {} floats", in[kWeights], count);
  } else {
    RequireBlocks(matrix, format.experts, in[kWeights], in[kScales], in[kZeroPoints]);
  }
  const Fact choices = Ranked(in[kChoices], 2, "the chosen experts");
  const bool is_shared = MayEqual(Ranked(in[kX], 3, "the input").dim(1), 1);
  RequireSizes(in[kX], {choices.dim(0), is_shared ? 1 : choices.dim(1), matrix.depth}, "the input");
  return {Fact(ElementType::kFloat32, {choices.dim(0), choices.dim(1), matrix.columns})};
}

Packing ExpertMatMul::packing() const {
  const BlockFormat& matrix = format_.matrix;
  return {Format("experts {} {} {} {} {}", format_.experts, matrix.depth, matrix.columns,
                 matrix.block_size, matrix.bits),
          CheckedBytes({format_.experts, format_.matrix_bytes()}),
          [format = format_](const Call& call, std::byte* packed) {
            PackExperts(format, call.in(kWeights), call.in<float>(kScales),
                        call.in<float>(kZeroPoints), packed);
          }};
}

Kernel ExpertMatMul::OnPacked(const Inputs& in) const {
  const size_t rows = in[kChoices].shape().Count();
  const size_t sharing = rows / in[kX].shape().Count(0, 2);
  const auto run = [this, rows, sharing](const Call& call) {
    for (const int64_t choice : call.input(kChoices).span<int64_t>()) {
      Require(choice >= 0 && choice < format_.experts, "there is no expert {}", choice);
    }
    Multiply(ExpertProduct{format_, rows, sharing, rounding_, call.in<float>(kX),
                           call.in<int64_t>(kChoices), call.in(kWeights), call.out<float>(),
                           call.scratch()});
  };
  return Kernel(run)
      .WithScratch(ScratchBytes(ExpertProduct{format_, rows, sharing, rounding_}))
      .Pausable();
}

Kernel ExpertMatMul::Prepare(const Inputs& in, const Facts& /*out*/) const {
  return PackingFirst(packing(), OnPacked(in));
}

Cost ExpertMatMul::Count(const Inputs& /*in*/, const Facts& out) const {
  return {out[0].count() * format_.matrix.depth};
}

}  // namespace sanderling
