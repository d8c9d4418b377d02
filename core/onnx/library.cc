#include "onnx/library.h"

#include <algorithm>
#include <set>

#include "onnx/import/table.h"

namespace sanderling {
namespace {

using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

std::string Canonical(const std::string& domain) { return domain == "ai.onnx" ? "" : domain; }

std::string Display(const std::string& domain) { return domain.empty() ? "ai.onnx" : domain; }

std::string QualifiedName(const std::string& domain, const std::string& name) {
  return Canonical(domain).empty() ? name : Format("{}.{}", domain, name);
}

std::string FunctionKey(const std::string& domain, const std::string& name,
                        const std::string& overload) {
  return Format("{}:{}", QualifiedName(domain, name), overload);
}

std::string DescribeUnsupported(const onnx::NodeProto& node) {
  std::string name = QualifiedName(node.domain(), node.op_type());
  if (node.domain() == "ai.onnx.preview.training") return name + " (training is out of scope)";
  if (name == "ImageDecoder") return name + " (let the browser decode, and use Tensor.fromImage)";
  return name;
}

// Walks every node that an import would meet, but each function only once.
class Survey {
 public:
  struct Extent {
    size_t nodes = 0;
    int depth = 0;
  };

  explicit Survey(const Library& library) : library_(library) {}

  const std::set<std::string>& unsupported() const { return unsupported_; }

  Extent Visit(const Nodes& nodes, const onnx::FunctionProto* enclosing, int depth) {
    CheckDepth(depth);
    Extent extent;
    const auto add = [&](Extent inner) {
      extent = {extent.nodes + inner.nodes, std::max(extent.depth, inner.depth + 1)};
      CheckDepth(depth + extent.depth - 1);
      if (extent.nodes > kMaxNodes) {
        Fail(ErrorCode::kLimitExceeded, "the model has more than {} nodes", kMaxNodes);
      }
    };
    for (const onnx::NodeProto& node : nodes) {
      add({.nodes = 1});
      const Definition definition = library_.Define(node, enclosing);
      if (definition.function != nullptr) {
        add(VisitFunction(*definition.function, depth + 1));
      } else if (definition.row == nullptr) {
        unsupported_.insert(DescribeUnsupported(node));
      }
      for (const onnx::AttributeProto& attribute : node.attribute()) {
        if (attribute.has_g()) add(Visit(attribute.g().node(), enclosing, depth + 1));
      }
    }
    return extent;
  }

 private:
  static void CheckDepth(int depth) {
    if (depth > kMaxNesting) {
      Fail(ErrorCode::kLimitExceeded, "subgraphs and functions are nested more than {} deep",
           kMaxNesting);
    }
  }

  Extent VisitFunction(const onnx::FunctionProto& function, int depth) {
    const auto [found, is_new] = extents_.emplace(&function, std::nullopt);
    std::optional<Extent>& extent = found->second;
    if (is_new) extent = Visit(function.node(), &function, depth);
    Require(extent.has_value(), "the function \"{}\" calls itself", function.name());
    return *extent;
  }

  const Library& library_;
  // Empty while the function is being visited.
  std::unordered_map<const onnx::FunctionProto*, std::optional<Extent>> extents_;
  std::set<std::string> unsupported_;
};

}  // namespace

Library::Library(const onnx::ModelProto& model) : model_(model) {
  for (const onnx::FunctionProto& function : model.functions()) {
    functions_[FunctionKey(function.domain(), function.name(), function.overload())] = &function;
  }
}

Definition Library::Define(const onnx::NodeProto& node,
                           const onnx::FunctionProto* enclosing) const {
  const std::string name = QualifiedName(node.domain(), node.op_type());
  const std::span<const Schema> versions = SchemasOf(name);
  const ImportRow* row = FindImportRow(name);
  // A model may define for itself any operator that is not onnx's.
  if (!functions_.empty() && (row == nullptr || versions.empty() || !versions.back().is_standard)) {
    const auto found = functions_.find(FunctionKey(node.domain(), node.op_type(), node.overload()));
    if (found != functions_.end()) return {.function = found->second};
  }
  if (row == nullptr || versions.empty()) return {};

  const int opset = OpsetOf(Canonical(node.domain()), enclosing);
  const Schema* schema = SchemaAt(versions, opset);
  if (schema == nullptr) {
    Fail(ErrorCode::kInvalidModel,
         "{}: the operator exists from opset {} on, but the model imports opset {}", OriginOf(node),
         versions[0].since, opset);
  }
  return {row, schema, opset};
}

int Library::OpsetOf(const std::string& domain, const onnx::FunctionProto* enclosing) const {
  // Opsets came with IR 3.
  int64_t version = model_.ir_version() < 3 && model_.opset_import().empty() ? 1 : 0;
  for (const auto& opset :
       enclosing != nullptr ? enclosing->opset_import() : model_.opset_import()) {
    if (Canonical(opset.domain()) == domain) version = std::max(version, opset.version());
  }
  if (version == 0 && enclosing != nullptr) return OpsetOf(domain, nullptr);
  const std::optional<int> latest = LatestOpsetOf(domain);
  // Tools that add operators of other domains to a model do not always list those.
  if (version == 0 && !latest) return 1;
  Require(version > 0, "the model uses operators of {} but imports no opset of it",
          Display(domain));
  if (version > latest.value_or(1)) {
    Fail(ErrorCode::kUnsupported,
         "the model imports opset {} of {}, but the latest supported is {}", version,
         Display(domain), latest.value_or(1));
  }
  return static_cast<int>(version);
}

void Library::CheckSupport() const {
  Survey survey(*this);
  survey.Visit(model_.graph().node(), nullptr, 0);
  if (survey.unsupported().empty()) return;
  std::string list;
  for (const std::string& name : survey.unsupported()) AppendItem(list, name);
  Fail(ErrorCode::kUnsupported, "the model uses {}: {}",
       survey.unsupported().size() == 1 ? "an unsupported operator" : "unsupported operators",
       list);
}

Origin OriginOf(const onnx::NodeProto& node) {
  return {node.op_type(),
          node.name().empty() && node.output_size() > 0 ? node.output(0) : node.name()};
}

}  // namespace sanderling
