#include "onnx/model.h"

#include <google/protobuf/io/coded_stream.h>

#include <charconv>
#include <unordered_set>

#include "onnx/decode.h"
#include "onnx/decoder_graph.h"
#include "onnx/graph_import.h"
#include "onnx/library.h"

namespace sanderling {
namespace {

template <class T>
using List = google::protobuf::RepeatedPtrField<T>;
using TensorVisitor = FunctionRef<void(onnx::TensorProto&)>;

void VisitTensors(onnx::GraphProto& graph, TensorVisitor visit);

void VisitTensors(onnx::SparseTensorProto& sparse, TensorVisitor visit) {
  visit(*sparse.mutable_values());
  visit(*sparse.mutable_indices());
}

void VisitTensors(List<onnx::AttributeProto>& attributes, TensorVisitor visit) {
  for (onnx::AttributeProto& attribute : attributes) {
    if (attribute.has_t()) visit(*attribute.mutable_t());
    if (attribute.has_sparse_tensor()) VisitTensors(*attribute.mutable_sparse_tensor(), visit);
    if (attribute.has_g()) VisitTensors(*attribute.mutable_g(), visit);
  }
}

void VisitTensors(onnx::GraphProto& graph, TensorVisitor visit) {
  for (auto& tensor : *graph.mutable_initializer()) visit(tensor);
  for (auto& sparse : *graph.mutable_sparse_initializer()) VisitTensors(sparse, visit);
  for (auto& node : *graph.mutable_node()) VisitTensors(*node.mutable_attribute(), visit);
}

ExternalRange RangeOf(const onnx::TensorProto& tensor) {
  ExternalRange range{.tensor_name = tensor.name(), .length = StoredSize(tensor)};
  for (const auto& entry : tensor.external_data()) {
    if (entry.key() == "location") range.location = entry.value();
    if (entry.key() != "offset" && entry.key() != "length") continue;
    const char* end = entry.value().data() + entry.value().size();
    uint64_t number = 0;
    const auto [stop, error] = std::from_chars(entry.value().data(), end, number);
    Require(error == std::errc() && stop == end, "tensor \"{}\" has the external {} \"{}\"",
            tensor.name(), entry.key(), entry.value());
    if (entry.key() == "offset") range.offset = number;
    Require(entry.key() == "offset" || number == range.length || number == 0,
            "tensor \"{}\" has {} bytes of external data, but its shape needs {}", tensor.name(),
            number, range.length);
  }
  Require(!range.location.empty(), "tensor \"{}\" is external, but names no file", tensor.name());
  return range;
}

Port PortOf(const onnx::ValueInfoProto& value, const char* role,
            FunctionRef<Dim(const std::string&)> free_size) {
  try {
    return {value.name(), DecodeType(value.type(), free_size), DecodeKeyType(value.type())};
  } catch (Error& error) {
    error.AddContext(Format("{} \"{}\"", role, value.name()));
    throw;
  }
}

bool HasType(const onnx::TypeProto& type) {
  if (type.has_tensor_type()) return type.tensor_type().elem_type() != 0;
  return type.value_case() != onnx::TypeProto::VALUE_NOT_SET;
}

ModelInfo Describe(const onnx::ModelProto& model, const DimensionOverrides& overrides) {
  const onnx::GraphProto& graph = model.graph();
  ModelInfo info{
      model.ir_version(), model.model_version(), model.producer_name(), model.producer_version(),
      model.domain(),     model.doc_string(),    graph.name()};
  for (const auto& opset : model.opset_import())
    info.opsets.emplace_back(opset.domain(), opset.version());
  for (const auto& entry : model.metadata_props())
    info.properties.emplace_back(entry.key(), entry.value());

  int symbols = 0;
  const auto free_size = [&](const std::string& name) -> Dim {
    for (const auto& [overridden, size] : overrides) {
      if (overridden == name) return size;
    }
    return Dim::Symbol(name.empty() ? "?" : name, symbols++);
  };
  std::unordered_set<std::string_view> initialized;
  for (const auto& tensor : graph.initializer()) initialized.insert(tensor.name());
  for (const auto& sparse : graph.sparse_initializer()) initialized.insert(sparse.values().name());
  for (const onnx::ValueInfoProto& input : graph.input()) {
    const bool has_default = initialized.contains(input.name());
    // Until IR 4, every initializer had to be listed as an input.
    if (has_default && model.ir_version() < 4) continue;
    info.inputs.push_back(PortOf(input, "input", free_size));
    info.inputs.back().has_default = has_default;
  }
  for (const onnx::ValueInfoProto& output : graph.output()) {
    info.outputs.push_back(HasType(output.type()) ? PortOf(output, "output", free_size)
                                                  : Port{output.name()});
  }
  return info;
}

}  // namespace

Model::Model(ModelStream stream, const DimensionOverrides& overrides)
    : proto_(std::make_unique<onnx::ModelProto>()), payloads_(std::move(stream.payloads())) {
  const std::string& skeleton = stream.skeleton();
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(skeleton.data()),
                                               static_cast<int>(skeleton.size()));
  input.SetRecursionLimit(4 * kMaxNesting);
  if (!proto_->ParseFromCodedStream(&input) || !proto_->has_graph()) {
    Fail(ErrorCode::kNotAModel,
         "the file is no ONNX model, or is damaged: it has no readable graph");
  }
  Library(*proto_).CheckSupport();
  info_ = Describe(*proto_, overrides);
  std::unordered_set<const onnx::TensorProto*> plain_weights;
  if (std::optional<DecoderTraits> traits = PrepareDecoder(*proto_, info_)) {
    info_.is_decoder = true;
    info_.decoder = std::move(*traits);
    plain_weights = PlainWeights(proto_->graph());
  }

  const auto list_if_external = [&](onnx::TensorProto& tensor) {
    if (tensor.data_location() != onnx::TensorProto::EXTERNAL) return;
    external_ranges_.push_back(RangeOf(tensor));
    external_ranges_.back().suits_gpu = plain_weights.contains(&tensor);
    const auto index = static_cast<uint32_t>(payloads_.size());
    tensor.set_raw_data(&index, sizeof(index));
    // No byte will arrive for an empty tensor.
    payloads_.push_back(external_ranges_.back().length == 0 ? Buffer::Allocate(0) : nullptr);
  };
  VisitTensors(*proto_->mutable_graph(), list_if_external);
  for (onnx::FunctionProto& function : *proto_->mutable_functions()) {
    VisitTensors(*function.mutable_attribute_proto(), list_if_external);
    for (auto& node : *function.mutable_node())
      VisitTensors(*node.mutable_attribute(), list_if_external);
  }
}

Model::~Model() = default;

std::shared_ptr<Buffer>& Model::ExternalData(size_t index) {
  std::shared_ptr<Buffer>& payload = payloads_[payloads_.size() - external_ranges_.size() + index];
  if (!payload) payload = Buffer::Allocate(external_ranges_[index].length);
  return payload;
}

std::unique_ptr<Graph> Model::Import(const std::vector<bool>& fed, bool trusts_sizes) const {
  const size_t first_external = payloads_.size() - external_ranges_.size();
  for (size_t i = 0; i < external_ranges_.size(); ++i) {
    Require(payloads_[first_external + i] != nullptr, "the external data \"{}\" is missing",
            external_ranges_[i].location);
  }
  std::vector<Port> inputs;
  for (size_t i = 0; i < fed.size(); ++i) {
    if (fed[i]) inputs.push_back(info_.inputs[i]);
  }
  if (info_.decoder.skips_logits) inputs.push_back(SkippedLogits());
  return ImportMainGraph(Library(*proto_), payloads_, inputs, trusts_sizes);
}

}  // namespace sanderling
