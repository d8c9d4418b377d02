#ifndef SANDERLING_ONNX_SOURCE_NODE_H_
#define SANDERLING_ONNX_SOURCE_NODE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/builder.h"
#include "onnx/model_info.h"

namespace sanderling {

struct NodeContext;

// A graph attribute that becomes a body, and what is known of the arguments that it is called with.
struct BodyRequest {
  std::string_view attribute;
  Facts arguments;
};

// A node of the file, as its import row sees it. The number and the types of its inputs, and the
// names and types of its attributes, have been checked against its schema.
class SourceNode {
 public:
  SourceNode(NodeContext& context, Builder& builder, Wires inputs);

  std::string_view op_type() const;
  // The version of the node's domain that the model imports.
  int opset() const;
  // Whether facts may take a computed size for a size, and never for a 0 or -1 with a meaning.
  bool trusts_sizes() const;
  Builder& builder() const { return builder_; }

  // An omitted input is null, and those at the end are left out.
  const Wires& inputs() const { return inputs_; }
  Wire input(size_t index) const { return index < inputs_.size() ? inputs_[index] : nullptr; }
  // For a row that builds on another.
  SourceNode WithInputs(Wires inputs) const { return {context_, builder_, std::move(inputs)}; }
  // Up to the last output that has a name.
  size_t output_count() const;
  bool wants(size_t output) const;

  // Whether the file sets the attribute, or the schema has a default for it.
  bool Has(std::string_view name) const;
  // Each of these fails if the attribute has another type, or is missing and has no fallback.
  int64_t Int(std::string_view name) const;
  int64_t Int(std::string_view name, int64_t fallback) const;
  bool Flag(std::string_view name, bool fallback = false) const;
  float Float(std::string_view name) const;
  float Float(std::string_view name, float fallback) const;
  std::string String(std::string_view name) const;
  std::string String(std::string_view name, std::string_view fallback) const;
  ElementType Type(std::string_view name, ElementType fallback = ElementType::kUndefined) const;
  // The position of a string attribute among `choices`; 0 if it is missing.
  size_t Choice(std::string_view name, std::initializer_list<std::string_view> choices) const;
  // What a string attribute stands for; the first meaning if it is missing.
  template <class T, size_t kCount>
  T Meaning(std::string_view name, const std::pair<const char*, T> (&meanings)[kCount]) const {
    std::array<std::string_view, kCount> choices;
    for (size_t i = 0; i < kCount; ++i) choices[i] = meanings[i].first;
    return meanings[Position(name, choices)].second;
  }
  // A missing list is empty.
  Ints IntList(std::string_view name) const;
  std::vector<float> FloatList(std::string_view name) const;
  std::vector<std::string> StringList(std::string_view name) const;
  // A tensor, sparse or dense, as it is; a number or a string as a scalar; a list as a vector.
  Tensor TensorValue(std::string_view name) const;
  // A TypeProto.
  Fact DeclaredFact(std::string_view name) const;

  // For an attribute that later became an input: the input, else the attribute's TensorValue as a
  // constant, else null.
  Wire InputOrAttribute(size_t index, std::string_view name) const;

  // Adds one node with the inputs of this one, and gives its outputs.
  template <class T, class... Arguments>
  Wires Become(const Arguments&... arguments) const {
    return builder_.AddNode(MakeOp<T>(arguments...), inputs_);
  }

  // Adds a node that owns graphs. What they capture is appended to `inputs`.
  Wires AddWithBodies(OpPtr op, Wires inputs, const std::vector<BodyRequest>& bodies) const;
  // Adds the nodes of a graph attribute in place, and gives its outputs.
  Wires InlineGraph(std::string_view name, const Wires& arguments) const;
  size_t GraphInputCount(std::string_view name) const;
  size_t GraphOutputCount(std::string_view name) const;
  // The shape that a graph declares for an input or an output, if any, with 0 for a free size.
  std::optional<Shape> GraphInputShape(std::string_view name, size_t index) const;
  std::optional<Shape> GraphOutputShape(std::string_view name, size_t index) const;
  // Without the initializers that are listed among them.
  std::vector<Port> GraphInputs(std::string_view name) const;

 private:
  size_t Position(std::string_view name, std::span<const std::string_view> choices) const;

  NodeContext& context_;
  Builder& builder_;
  Wires inputs_;
};

}  // namespace sanderling

#endif  // SANDERLING_ONNX_SOURCE_NODE_H_
