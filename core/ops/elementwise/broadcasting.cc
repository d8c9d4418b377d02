#include "ops/elementwise/broadcasting.h"

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace sanderling {
namespace {

// The element of an operand that lies at `position` once it is broadcast to `shape`.
size_t SourcePosition(const Shape& operand, const Shape& shape, size_t position) {
  size_t source = 0;
  size_t stride = 1;
  for (size_t depth = 1; depth <= operand.size(); ++depth) {
    const size_t size = *(operand.end() - depth);
    source += position % size * stride;
    stride *= size;
    position /= *(shape.end() - depth);
  }
  return source;
}

bool Fits(Dim content, ElementType type) {
  return type == ElementType::kInt64 || !content.is_integer() ||
         content.value() == static_cast<int32_t>(content.value());
}

}  // namespace

Fact BroadcastFact(const Inputs& in, ElementType type) {
  Dims dims;
  for (size_t i = 0; i < in.size(); ++i) {
    Require(in[i].is_tensor(), "input {} must be a tensor", i);
    if (in[i].has_rank()) dims = i == 0 ? in[i].dims() : Broadcast(dims, in[i].dims());
  }
  return in.all_ranked() ? Fact(type, std::move(dims)) : Fact::Unranked(type);
}

Fact WithElementwiseContents(const Fact& result, const Inputs& in,
                             FunctionRef<Dim(std::span<const Dim>)> element) {
  using enum ElementType;
  const ElementType type = result.type();
  if ((type != kInt64 && type != kInt32 && type != kBool) || !result.is_concrete()) return result;
  const Shape shape = result.shape();
  if (shape.Count() > Fact::kMaxContents) return result;

  std::vector<Dims> sources;
  bool is_symbolic = false;
  for (size_t i = 0; i < in.size(); ++i) {
    std::optional<Dims> contents = in[i].contents();
    if (!contents) return result;
    sources.push_back(std::move(*contents));
    is_symbolic |= in[i].constant() == nullptr;
  }
  // Constants are folded by the kernel, which knows every corner of the arithmetic.
  if (!is_symbolic) return result;

  Dims contents(shape.Count(), Dim::Unknown());
  Dims operands(in.size());
  for (size_t position = 0; position < contents.size(); ++position) {
    for (size_t i = 0; i < in.size(); ++i) {
      operands[i] = sources[i][SourcePosition(in[i].shape(), shape, position)];
    }
    try {
      const Dim content = element(operands);
      if (Fits(content, type)) contents[position] = content;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kOperatorFailed) throw;
    }
  }
  return Fact::WithContents(type, shape, std::move(contents));
}

BroadcastPlan PlanBroadcast(const Inputs& in, const Fact& result, size_t tile_limit, size_t cost) {
  const auto layout = [](const Fact& fact) {
    return OperandLayout{fact.shape(), ByteWidth(fact.type())};
  };
  std::array<OperandLayout, BroadcastPlan::kMaxOperands> operands;
  for (size_t i = 0; i < in.size(); ++i) operands[i] = layout(in[i]);
  return {std::span(operands).first(in.size()), layout(result), tile_limit, cost};
}

}  // namespace sanderling
