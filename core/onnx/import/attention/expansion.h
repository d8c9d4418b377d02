#ifndef SANDERLING_ONNX_IMPORT_ATTENTION_EXPANSION_H_
#define SANDERLING_ONNX_IMPORT_ATTENTION_EXPANSION_H_

#include <cstddef>
#include <cstdint>

#include "onnx/source_node.h"
#include "ops/attention/attention.h"
#include "ops/elementwise/elementwise.h"

namespace sanderling {

// The steps that the layers of onnxruntime's decoders share, on the builder of one node. A size is
// an int64 vector of one element, and heads are [batch, heads, steps, size].
class Expansion {
 public:
  explicit Expansion(const SourceNode& node) : node_(node), builder_(node.builder()) {}

  // For an import row.
  template <class T>
  static Wires Import(const SourceNode& node) {
    return T(node).Outputs();
  }

 protected:
  Wire Input(size_t index) const { return node_.input(index); }
  Wire Do(BinaryKind kind, Wire a, Wire b) const { return Apply(builder_, kind, a, b); }
  // Either may be null.
  Wire Sum(Wire a, Wire b) const;
  Wire Choose(Wire condition, Wire a, Wire b) const;
  Wire Number(int64_t value) const;
  Wire SizeOf(Wire x, int64_t axis) const;
  // As a size, so that it may wait for a run.
  Wire RankOf(Wire x) const;
  // The elements of `x` as an int64 vector.
  Wire Integers(Wire x) const;
  // A number for each batch entry, as [batch, 1, 1, 1].
  Wire PerEntry(Wire x) const;
  // Cuts the last axis of `x` to `length`, or fills it up with zeros.
  Wire Fitted(Wire x, Wire length) const;

  // 0 where `allowed`, and `fill` elsewhere.
  Wire BiasUnless(Wire allowed, float fill) const;
  // Gives heads. The scale is the node's, or else one over the root of the query's size.
  Wire Attend(Wires operands, AttentionOptions options) const;

  const SourceNode& node_;
  Builder& builder_;
};

}  // namespace sanderling

#endif  // SANDERLING_ONNX_IMPORT_ATTENTION_EXPANSION_H_
