// Keeps docs/operators.md in step with the import table. Tests run in the project's root.
#include <catch2/catch_test_macros.hpp>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "onnx/import/table.h"
#include "onnx/schema.h"

namespace sanderling {
namespace {

constexpr char kPath[] = "docs/operators.md";

constexpr char kIntroduction[] = R"(# Operators

`npm run docs:operators` writes this page from the import table.

Each operator runs in every version listed, up to opset {} of `ai.onnx` and {} of `ai.onnx.ml`, and for
every element type that its schema allows, except the complex types. A version holds from its opset
until the next one listed. [The optimiser](optimiser.md) describes the operators of `ai.sanderling`.
)";

constexpr char kRefusedParts[] = R"(
So are these parts of onnxruntime's decoder layers.

| Operator | Refused |
|---|---|
| Attention, QAttention | `do_rotary`, `rotary_embedding_dim`, `past_present_share_buffer`, `past_sequence_length`, a mask of rank 4 |
| MultiHeadAttention | `cache_indirection`, the output `qk` |
| DecoderMaskedMultiHeadAttention | `beam_width`, `cache_indirection`, the output `qk`, a packed query |
| GroupQueryAttention | `qk_output` |
| RotaryEmbedding | a `scale` other than 1 |
| LinearAttention | `state_window` |
| CausalConvWithState | an `ndim` other than 1, `state_window`, and what the schema keeps for CUDA |
| GatedDeltaNet | `cu_seqlens`, the capture of state updates, sizes of heads that are unknown at load |
| GatedAdd | `gate_weight` |
| MoE, QMoE | `use_sparse_mixer`, `swiglu_limit_after_activation`, `weights_prepacked` |
| QMoE | also weights other than integers of 2, 4 or 8 bits |
| MatMulNBits | `weight_prepacked`, a `g_idx` that is no constant |
)";

std::string VersionsOf(std::string_view name) {
  std::string list;
  for (const Schema& schema : SchemasOf(name)) AppendItem(list, Format("{}", schema.since));
  return list;
}

std::string Page() {
  std::map<std::string, std::set<std::string>> lines_by_domain;
  for (const ImportRow* row : AllImportRows()) {
    const size_t dot = row->name.rfind('.');
    const bool is_default = dot == std::string_view::npos;
    lines_by_domain[is_default ? "ai.onnx" : std::string(row->name.substr(0, dot))].insert(
        Format("| {} | {} |\n", row->name.substr(dot + 1), VersionsOf(row->name)));
  }
  std::string page = Format(kIntroduction, *LatestOpsetOf(""), *LatestOpsetOf("ai.onnx.ml"));
  for (const auto& [domain, lines] : lines_by_domain) {
    page += Format("\n## {}\n\n| Operator | Versions |\n|---|---|\n", domain);
    for (const std::string& line : lines) page += line;
  }

  std::set<std::string_view> missing;
  for (const Schema& schema : AllSchemas()) {
    if (schema.is_standard && FindImportRow(schema.name) == nullptr) missing.insert(schema.name);
  }
  page += "\n## Not supported\n\nA model that uses one of these is refused, by name.\n\n";
  for (const std::string_view name : missing) page += Format("- {}\n", name);
  return page + kRefusedParts;
}

TEST_CASE("no operator has two import rows") {
  for (const ImportRow* row : AllImportRows()) CHECK(FindImportRow(row->name) == row);
}

TEST_CASE("every import row has a schema") {
  for (const ImportRow* row : AllImportRows()) {
    INFO(row->name);
    CHECK(!SchemasOf(row->name).empty());
  }
}

TEST_CASE("the list of operators is current") {
  std::stringstream contents;
  contents << std::ifstream(kPath).rdbuf();
  INFO("Run `npm run docs:operators`.");
  CHECK((contents.str() == Page()));
}

TEST_CASE("write the list of operators", "[.write]") {
  CHECK((std::ofstream(kPath) << Page()).good());
}

}  // namespace
}  // namespace sanderling
