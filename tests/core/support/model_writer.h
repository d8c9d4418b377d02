// Writes ONNX files in a few lines:
//
//   ModelWriter model(17);
//   const ValueName x = model.Input(ElementType::kFloat32, {"batch", 3});
//   model.Output(model.Add("Softmax", {x}, {{"axis", 1}}));
#ifndef SANDERLING_SUPPORT_MODEL_WRITER_H_
#define SANDERLING_SUPPORT_MODEL_WRITER_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tensor/tensor.h"

namespace sanderling {

// Of a value. The empty name is an omitted input.
using ValueName = std::string;
// `{"a", "b"}` could be taken for two iterators, so pass ValueNames and not literals.
using ValueNames = std::vector<ValueName>;

// A declared size: a number, a name, or "" for neither.
struct DeclaredSize {
  DeclaredSize(int size) : size(size) {}
  DeclaredSize(int64_t size) : size(size) {}
  DeclaredSize(const char* name) : name(name) {}

  int64_t size = -1;
  std::string name;
};
using DeclaredShape = std::vector<DeclaredSize>;

class GraphWriter;

// `{"axis", 1}`, `{"alpha", 0.5}`, `{"mode", "edge"}`, `{"pads", Ints{1, 1}}`, `{"to", type}`.
class Attribute {
 public:
  Attribute(std::string_view name, int value);
  Attribute(std::string_view name, int64_t value);
  Attribute(std::string_view name, ElementType value);
  Attribute(std::string_view name, double value);
  Attribute(std::string_view name, const char* value);
  Attribute(std::string_view name, const std::string& value);
  Attribute(std::string_view name, const Ints& values);
  Attribute(std::string_view name, const std::vector<float>& values);
  Attribute(std::string_view name, const std::vector<std::string>& values);
  Attribute(std::string_view name, const Tensor& value);
  Attribute(std::string_view name, const GraphWriter& value);

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};
using AttributeList = std::vector<Attribute>;

class GraphWriter {
 public:
  // A graph for an attribute. It may read the values of this one.
  GraphWriter Subgraph() const { return GraphWriter(model_); }

  ValueName Input(ElementType type, const DeclaredShape& shape);
  // With the type and the sizes of `tensor`.
  ValueName InputLike(const Tensor& tensor);
  ValueName UnrankedInput(ElementType type);
  ValueName MapInput(ElementType keys, ElementType values);
  // An initializer.
  ValueName Constant(const Tensor& tensor);

  // Outside the default domain, `op_type` is as "ai.onnx.ml.Scaler" or "com.microsoft.Gelu".
  ValueName Add(std::string_view op_type, const ValueNames& inputs,
                const AttributeList& attributes = {});
  ValueNames AddNode(std::string_view op_type, const ValueNames& inputs,
                     const AttributeList& attributes, size_t output_count);

  // Declares no type, which leaves it to inference.
  void Output(const ValueName& name);
  void Output(const ValueName& name, ElementType type, const DeclaredShape& shape);

  std::string GraphBytes() const { return bytes_; }

 protected:
  // What the graphs of one model share.
  struct Model {
    int name_count = 0;
    std::set<std::string> domains;
  };

  explicit GraphWriter(std::shared_ptr<Model> model);
  const Model& model() const { return *model_; }

 private:
  ValueName NewName();
  ValueName TypedInput(const std::string& type);

  std::shared_ptr<Model> model_;
  std::string bytes_;
};

class ModelWriter : public GraphWriter {
 public:
  // Other domains are imported at version 1, but for ai.onnx.ml.
  explicit ModelWriter(int opset = 21, int ml_opset = 3);

  std::string Bytes() const;

 private:
  int opset_;
  int ml_opset_;
};

// The bytes of a tensor's file, with no name.
std::string TensorProto(const Tensor& tensor);

}  // namespace sanderling

#endif  // SANDERLING_SUPPORT_MODEL_WRITER_H_
