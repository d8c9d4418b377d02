#include "onnx/import/table.h"

#include <unordered_map>

namespace sanderling {

ImportRows AttentionImports();
ImportRows BlockWeightsImports();
ImportRows CastsImports();
ImportRows ChannelsLastImports();
ImportRows ConstantsImports();
ImportRows ContainersImports();
ImportRows ControlFlowImports();
ImportRows DiffusionImports();
ImportRows ElementwiseImports();
ImportRows ExpertsImports();
ImportRows GenerationImports();
ImportRows GroupQueryAttentionImports();
ImportRows IndexingImports();
ImportRows LinearAlgebraImports();
ImportRows LinearAttentionImports();
ImportRows LinearModelsImports();
ImportRows MicrosoftImports();
ImportRows MovementImports();
ImportRows MultiHeadAttentionImports();
ImportRows NormalizationImports();
ImportRows PackedCodesImports();
ImportRows PoolingImports();
ImportRows PreprocessingImports();
ImportRows ProductsImports();
ImportRows QuantizationImports();
ImportRows RandomImports();
ImportRows RecurrentImports();
ImportRows ReductionsImports();
ImportRows ResizeImports();
ImportRows RetiredImports();
ImportRows RotaryImports();
ImportRows SamplingImports();
ImportRows SignalImports();
ImportRows SparseMergeImports();
ImportRows TextImports();
ImportRows TreesImports();
ImportRows TwinsImports();

namespace {

constexpr ImportRows (*kFamilies[])() = {
    AttentionImports,
    BlockWeightsImports,
    CastsImports,
    ChannelsLastImports,
    ConstantsImports,
    ContainersImports,
    ControlFlowImports,
    DiffusionImports,
    ElementwiseImports,
    ExpertsImports,
    GenerationImports,
    GroupQueryAttentionImports,
    IndexingImports,
    LinearAlgebraImports,
    LinearAttentionImports,
    LinearModelsImports,
    MicrosoftImports,
    MovementImports,
    MultiHeadAttentionImports,
    NormalizationImports,
    PackedCodesImports,
    PoolingImports,
    PreprocessingImports,
    ProductsImports,
    QuantizationImports,
    RandomImports,
    RecurrentImports,
    ReductionsImports,
    ResizeImports,
    RetiredImports,
    RotaryImports,
    SamplingImports,
    SignalImports,
    SparseMergeImports,
    TextImports,
    TreesImports,
    TwinsImports,
};

}  // namespace

std::vector<const ImportRow*> AllImportRows() {
  std::vector<const ImportRow*> rows;
  for (const auto family : kFamilies) {
    for (const ImportRow& row : family()) rows.push_back(&row);
  }
  return rows;
}

const ImportRow* FindImportRow(std::string_view name) {
  static const auto rows_by_name = [] {
    std::unordered_map<std::string_view, const ImportRow*> rows;
    for (const ImportRow* row : AllImportRows()) rows.emplace(row->name, row);
    return rows;
  }();
  const auto found = rows_by_name.find(name);
  return found != rows_by_name.end() ? found->second : nullptr;
}

}  // namespace sanderling
