#include "onnx/schema.h"

#include <algorithm>

#include "base/format.h"

namespace sanderling {
namespace {

using enum Formal::Presence;

struct LatestOpset {
  std::string_view domain;
  int version;
};

#include "onnx/schemas.inc"

const Formal* FormalAt(std::span<const Formal> formals, size_t index) {
  if (index < formals.size()) return &formals[index];
  return !formals.empty() && formals.back().presence == kVariadic ? &formals.back() : nullptr;
}

}  // namespace

bool TypeSet::Allows(const Fact& fact) const {
  if (fact.is_none() || fact.is_optional()) {
    if (!optionals || fact.is_none()) return optionals;
  }
  const uint32_t mask = fact.is_tensor()                 ? tensors
                        : fact.kind() == ValueKind::kMap ? maps
                                                         : sequences;
  return ((mask >> static_cast<int>(fact.type())) & 1) != 0;
}

std::string ToString(const TypeSet& types) {
  constexpr uint32_t kComplex = 0b11 << 14;
  std::string text;
  for (int code = 1; code < 32; ++code) {
    if ((((types.tensors & ~kComplex) >> code) & 1) == 0) continue;
    AppendItem(text, ToString(static_cast<ElementType>(code)));
  }
  if (types.sequences != 0) AppendItem(text, "sequences");
  if (types.maps != 0) AppendItem(text, "maps");
  return text;
}

const TypeSet& Formal::types() const { return kTypeSets[type_set]; }

const Formal* Schema::input(size_t index) const {
  return FormalAt({kFormals + first_formal, input_count}, index);
}

const Formal* Schema::output(size_t index) const {
  return FormalAt({kFormals + first_formal + input_count, output_count}, index);
}

std::span<const AttributeSchema> Schema::attributes() const {
  return {kAttributes + first_attribute, attribute_count};
}

const AttributeSchema* Schema::FindAttribute(std::string_view attribute) const {
  for (const AttributeSchema& declared : attributes()) {
    if (declared.name == attribute) return &declared;
  }
  return nullptr;
}

std::span<const Schema> AllSchemas() { return kSchemas; }

std::span<const Schema> SchemasOf(std::string_view name) {
  return std::ranges::equal_range(
      kSchemas, name, {}, [](const Schema& schema) { return std::string_view(schema.name); });
}

const Schema* SchemaAt(std::span<const Schema> versions, int64_t opset) {
  const Schema* found = nullptr;
  for (const Schema& version : versions) {
    if (version.since <= opset) found = &version;
  }
  return found;
}

std::optional<int> LatestOpsetOf(std::string_view domain) {
  for (const LatestOpset& latest : kLatestOpsets) {
    if (latest.domain == domain) return latest.version;
  }
  return std::nullopt;
}

}  // namespace sanderling
