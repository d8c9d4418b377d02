// The channels-last operators that onnxruntime's optimisers write. Each is its channels-first form
// between Transposes, which cancel against those that the form's own row adds.
#include <utility>

#include "onnx/import/convolution/window_attributes.h"
#include "onnx/import/table.h"
#include "ops/movement/transpose.h"

namespace sanderling {
namespace {

// `images` is the set of the inputs that are channels-last, like the result.
Wires AsChannelsFirst(const SourceNode& node, std::string_view name, size_t rank, uint32_t images) {
  Builder& builder = node.builder();
  Wires inputs = node.inputs();
  for (size_t i = 0; i < inputs.size(); ++i) {
    if ((images & InputSet(i)) != 0) inputs[i] = ChannelsFirst(builder, inputs[i], rank);
  }
  const Wire y = FindImportRow(name)->import(node.WithInputs(std::move(inputs)))[0];
  return {ChannelsLast(builder, y, rank)};
}

Wires AsConvolution(const SourceNode& node, std::string_view name, size_t weights,
                    uint32_t images) {
  const auto rank = ConvolutionRank(ReadWindow(node), node.input(0), node.input(weights));
  if (!rank) Fail(ErrorCode::kUnsupported, "it needs a kernel_shape, or operands with a rank");
  return AsChannelsFirst(node, name, *rank, images);
}

Wires ImportNhwcConv(const SourceNode& node) {
  return AsConvolution(node, "Conv", 1, InputSet(0, 1));
}

Wires ImportNhwcFusedConv(const SourceNode& node) {
  return AsConvolution(node, "com.microsoft.FusedConv", 1, InputSet(0, 3));
}

Wires ImportQLinearConv(const SourceNode& node) {
  if (!node.Flag("channels_last")) return FindImportRow("QLinearConv")->import(node);
  return AsConvolution(node, "QLinearConv", 3, InputSet(0));
}

Wires ImportNhwcMaxPool(const SourceNode& node) {
  return AsChannelsFirst(node, "MaxPool", ReadWindow(node).kernel.size() + 2, InputSet(0));
}

constexpr ImportRow kRows[] = {
    {"com.microsoft.NhwcConv", ImportNhwcConv, kWidenFloats},
    {"com.microsoft.NhwcFusedConv", ImportNhwcFusedConv, kWidenFloats},
    {"com.microsoft.NhwcMaxPool", ImportNhwcMaxPool},
    {"com.microsoft.QLinearConv", ImportQLinearConv},
};

}  // namespace

ImportRows ChannelsLastImports() { return kRows; }

}  // namespace sanderling
