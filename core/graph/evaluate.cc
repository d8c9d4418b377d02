#include "graph/evaluate.h"

#include <algorithm>
#include <utility>

namespace sanderling {
namespace {

// Enough for any shape, and for the scales and bounds that travel with shapes. Larger results are
// left to the optimiser, which weighs what they cost in memory.
constexpr int64_t kMaxFoldedElements = 256;

bool IsConstant(const Fact& fact) { return fact.constant() != nullptr; }

bool IsEmpty(const Fact& fact) {
  return fact.is_concrete() && std::ranges::find(fact.dims(), Dim(0)) != fact.dims().end();
}

bool IsSmall(const Fact& fact) {
  if (!fact.is_concrete()) return false;
  double count = 1;
  for (const Dim dim : fact.dims()) count *= static_cast<double>(dim.value());
  return count <= kMaxFoldedElements;
}

std::vector<Value> Run(const Op& op, const Inputs& in, const Facts& out,
                       const std::vector<Value>& inputs) {
  const bool needs_kernel = !NeedsNoKernel(out);
  const Kernel kernel = needs_kernel ? op.Prepare(in, out) : Kernel();
  std::vector<Value> outputs(out.size());
  std::vector<Value*> output_pointers;
  for (size_t i = 0; i < out.size(); ++i) {
    if (kernel.is_view()) {
      const Tensor& source = inputs[0].tensor();
      outputs[i] = Tensor(out[i].type(), out[i].shape(), source.buffer(),
                          source.data() + kernel.view_offset(i));
    } else if (!needs_kernel && IsConstant(out[i])) {
      outputs[i] = *out[i].constant();
    } else if (out[i].is_concrete() && !kernel.sets_outputs()) {
      outputs[i] = Tensor(out[i].type(), out[i].shape());
    }
    output_pointers.push_back(&outputs[i]);
  }
  if (!needs_kernel || kernel.is_view()) return outputs;

  std::vector<const Value*> input_pointers;
  for (const Value& input : inputs) input_pointers.push_back(&input);
  const Buffer scratch(kernel.scratch_bytes());
  kernel(Call(input_pointers, output_pointers, scratch.data()));
  for (const Value& output : outputs) {
    if (output.is_tensor()) output.tensor().AdoptStrings();
  }
  return outputs;
}

}  // namespace

std::vector<Value> Evaluate(const Op& op, const std::vector<Value>& inputs) {
  Facts facts;
  for (const Value& input : inputs) {
    facts.push_back(input.is_tensor() ? Fact::Constant(input.tensor()) : Fact::Of(input));
  }
  std::vector<const Fact*> pointers;
  for (const Fact& fact : facts) pointers.push_back(&fact);
  const Inputs in(pointers);
  return Run(op, in, op.Infer(in), inputs);
}

Facts InferAndFold(const Op& op, const Inputs& in, bool has_bodies) {
  Facts out = op.Infer(in);
  if (has_bodies || std::ranges::all_of(out, IsConstant) || !std::ranges::all_of(out, IsSmall)) {
    return out;
  }
  std::vector<Value> inputs;
  if (!NeedsNoKernel(out)) {
    if (op.is_random() || op.is_on_device()) return out;
    // Even a small filter must stay in 8 bits, or the image that it slides over could not.
    if (op.dequantizes() && in[0].count() != 1) return out;
    for (size_t i = 0; i < in.size(); ++i) {
      if (in.has(i) && !IsConstant(in[i])) return out;
      inputs.push_back(in.has(i) ? Value(*in[i].constant()) : Value());
    }
  }
  try {
    const std::vector<Value> outputs = Run(op, in, out, inputs);
    for (size_t i = 0; i < out.size(); ++i) out[i] = Fact::Constant(outputs[i].tensor());
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kOperatorFailed) throw;
  }
  return out;
}

bool NeedsNoKernel(const Facts& out) {
  return std::ranges::all_of(out,
                             [](const Fact& fact) { return IsConstant(fact) || IsEmpty(fact); });
}

}  // namespace sanderling
