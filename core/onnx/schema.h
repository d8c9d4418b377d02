// The schemas of onnx's operators, and of the others that have an import row, which are mostly
// onnxruntime's. tools/building/generate_schemas.py turns them into tables.
#ifndef SANDERLING_ONNX_SCHEMA_H_
#define SANDERLING_ONNX_SCHEMA_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "graph/fact.h"

namespace sanderling {

// Each mask has the bit of each allowed ElementType.
struct TypeSet {
  uint32_t tensors;
  uint32_t sequences;
  uint32_t maps;
  bool optionals;

  bool Allows(const Fact& fact) const;
};

// As "float16, float32, sequences".
std::string ToString(const TypeSet& types);

// An input or an output.
struct Formal {
  enum Presence : uint8_t { kSingle, kOptional, kVariadic };

  Presence presence;
  uint8_t variable;  // Formals that share one other than 0 have one type.
  uint8_t type_set;

  const TypeSet& types() const;
};

struct AttributeSchema {
  const char* name;
  const char* default_value;  // An encoded AttributeProto.
  uint8_t type;               // An AttributeProto::AttributeType.
  bool required;
  uint8_t default_size;
};

// One version of one operator.
struct Schema {
  const char* name;  // As in ImportRow.
  uint16_t first_formal;
  uint16_t first_attribute;
  uint8_t since;
  uint8_t input_count;
  uint8_t output_count;
  uint8_t attribute_count;
  uint8_t min_inputs;
  bool is_standard;  // Whether onnx defines it.
  bool is_open;      // Whether a node may have other attributes, which then mean nothing.

  // Null past the last. A variadic formal stands for every later position.
  const Formal* input(size_t index) const;
  const Formal* output(size_t index) const;
  std::span<const AttributeSchema> attributes() const;
  const AttributeSchema* FindAttribute(std::string_view attribute) const;
};

// Sorted by name, and then by version.
std::span<const Schema> AllSchemas();

// Every version of an operator, the oldest first; none if it is unknown.
std::span<const Schema> SchemasOf(std::string_view name);

// The version that holds in `opset`, or null if it is older than the operator.
const Schema* SchemaAt(std::span<const Schema> versions, int64_t opset);

// Nothing for a domain that is not onnx's.
std::optional<int> LatestOpsetOf(std::string_view domain);

}  // namespace sanderling

#endif  // SANDERLING_ONNX_SCHEMA_H_
