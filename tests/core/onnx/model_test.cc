#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cstring>

#include "base/error.h"
#include "onnx/onnx-ml.pb.h"
#include "support/run_model.h"

namespace sanderling {
namespace {

using enum ElementType;
using namespace std::string_literals;

std::unique_ptr<Session> LoadBytes(const std::string& bytes, size_t piece = SIZE_MAX) {
  Loader loader({});
  for (auto rest = std::as_bytes(std::span(bytes)); !rest.empty();) {
    const size_t count = std::min(piece, rest.size());
    loader.Append(rest.first(count));
    rest = rest.subspan(count);
  }
  loader.Finish();
  return loader.CreateSession();
}

// -(x + [1, 2]), as a message to edit.
struct Sample {
  explicit Sample(int opset = 17) {
    ModelWriter writer(opset);
    const ValueName x = writer.Input(kFloat32, {2});
    writer.Output(
        writer.Add("Neg", {writer.Add("Add", {x, writer.Constant(Floats({2}, {1, 2}))})}));
    model.ParseFromString(writer.Bytes());
  }

  onnx::GraphProto& graph() { return *model.mutable_graph(); }
  onnx::NodeProto& add() { return *graph().mutable_node(0); }
  onnx::NodeProto& neg() { return *graph().mutable_node(1); }
  onnx::TensorProto& weights() { return *graph().mutable_initializer(0); }
  std::unique_ptr<Session> Load() const { return LoadBytes(model.SerializeAsString()); }

  onnx::ModelProto model;
};

void ExpectSampleResult(Session& session) {
  ExpectEqual(Run(session, {Floats({2}, {10, 20})})[0], Floats({2}, {-11, -22}));
}

TEST_CASE("a model loads from pieces of any size, and no shorter prefix crashes") {
  const std::string bytes = Sample().model.SerializeAsString();
  for (const size_t piece : {1, 2, 7, 63, 64, 65}) ExpectSampleResult(*LoadBytes(bytes, piece));
  for (size_t size = 0; size < bytes.size(); ++size)
    CHECK_THROWS_AS(LoadBytes(bytes.substr(0, size)), Error);
  EXPECT_ERROR(LoadBytes(bytes.substr(0, bytes.size() / 2)), "cut short");
}

TEST_CASE("a file that is no model is told apart") {
  EXPECT_ERROR(LoadBytes(""), "empty");
  EXPECT_ERROR(LoadBytes("\n<!doctype html><title>404</title>"), "HTML");
  EXPECT_ERROR(LoadBytes(R"({"error": "not found"})"), "JSON");
  EXPECT_ERROR(LoadBytes("version https://git-lfs.github.com/spec/v1\n"), "Git LFS");
  EXPECT_ERROR(LoadBytes("PK\x03\x04\0\0"s), "zip");
  EXPECT_ERROR(LoadBytes("\x1c\0\0\0TFL3"s), "TensorFlow Lite");
  EXPECT_ERROR(LoadBytes("\x14\0\0\0ORTM"s), ".ort");
  EXPECT_ERROR(LoadBytes("\x08\x01\0\0\0\0\0\0{\"w\""s), "safetensors");
  EXPECT_ERROR(LoadBytes("\x07\x01\x02"), "byte 0");
}

TEST_CASE("models that are unusual but valid load") {
  Sample sample;
  SECTION("nodes out of order") { sample.graph().mutable_node()->SwapElements(0, 1); }
  SECTION("an initializer that is listed twice, of which the last holds") {
    *sample.graph().add_initializer() = sample.weights();
    sample.weights().set_raw_data(std::string(8, '\0'));
  }
  SECTION("floats in their typed field") {
    sample.weights().clear_raw_data();
    for (const float value : {1, 2}) sample.weights().add_float_data(value);
  }
  SECTION("the domain spelled out") { sample.add().set_domain("ai.onnx"); }
  SECTION("IR 3 and opset 6, with the weights among the inputs") {
    sample = Sample(6);
    sample.model.set_ir_version(3);
    *sample.graph().add_input() = sample.graph().input(0);
    sample.graph().mutable_input(1)->set_name(sample.weights().name());
    CHECK(sample.Load()->info().inputs.size() == 1);
  }
  SECTION("annotations that are wrong") {
    auto& hint = *sample.graph().add_value_info();
    hint.set_name(sample.add().output(0));
    hint.mutable_type()->mutable_tensor_type()->mutable_shape()->add_dim()->set_dim_value(9);
    auto& declared = *sample.graph().mutable_output(0)->mutable_type()->mutable_tensor_type();
    declared.set_elem_type(1);
    declared.mutable_shape()->add_dim()->set_dim_param("made up");
  }
  SECTION("a sparse initializer, or a sparse Constant") {
    onnx::SparseTensorProto& sparse = *sample.graph().add_sparse_initializer();
    *sparse.mutable_values() = sample.weights();
    sparse.add_dims(2);
    onnx::TensorProto& indices = *sparse.mutable_indices();
    indices.set_data_type(onnx::TensorProto::INT64);
    indices.add_dims(2);
    SECTION("with positions") {}
    SECTION("with coordinates") { indices.add_dims(1); }
    for (const int index : {0, 1}) indices.add_int64_data(index);
    sample.graph().clear_initializer();
    if (GENERATE(false, true)) {
      onnx::NodeProto& constant = *sample.graph().add_node();
      constant.set_op_type("Constant");
      constant.add_output(sparse.values().name());
      onnx::AttributeProto& value = *constant.add_attribute();
      value.set_name("sparse_value");
      value.set_type(onnx::AttributeProto::SPARSE_TENSOR);
      *value.mutable_sparse_tensor() = sparse;
      sample.graph().clear_sparse_initializer();
    }
  }
  ExpectSampleResult(*sample.Load());
}

TEST_CASE("a broken model is refused by its cause") {
  const auto check = [](const char* text, const auto& edit) {
    Sample edited;
    edit(edited);
    EXPECT_ERROR(edited.Load(), text);
  };
  check("cycle", [](Sample& s) { s.add().set_input(0, s.neg().output(0)); });
  check("\"lost\", which nothing defines", [](Sample& s) { s.add().set_input(0, "lost"); });
  check("defined twice", [](Sample& s) { s.neg().set_output(0, s.add().input(0)); });
  check("the output \"lost\"", [](Sample& s) { s.graph().mutable_output(0)->set_name("lost"); });
  check("imports no opset", [](Sample& s) { s.model.clear_opset_import(); });
  check("opset 99", [](Sample& s) { s.model.mutable_opset_import(0)->set_version(99); });
  check("from opset 20 on, but the model imports opset 17",
        [](Sample& s) { s.neg().set_op_type("Gelu"); });
  check("takes at most 1", [](Sample& s) { s.neg().add_input(s.add().input(0)); });
  check("input 1 is missing", [](Sample& s) { s.add().mutable_input()->RemoveLast(); });
  check("no output 1", [](Sample& s) { s.neg().add_output("extra"); });
  check("no attribute \"axes\"", [](Sample& s) { s.neg().add_attribute()->set_name("axes"); });
  check("\"to\" is missing", [](Sample& s) { s.neg().set_op_type("Cast"); });
  check("the operator takes bool", [](Sample& s) { s.neg().set_op_type("Not"); });
  check("must be float32", [](Sample& s) { s.weights().set_data_type(onnx::TensorProto::INT32); });
  check("holds 8 bytes, but float32[3] needs 12", [](Sample& s) { s.weights().set_dims(0, 3); });
  check("negative size", [](Sample& s) { s.weights().set_dims(0, -2); });
  check("too large", [](Sample& s) { s.weights().add_dims(INT64_MAX); });
  check("complex64", [](Sample& s) { s.weights().set_data_type(onnx::TensorProto::COMPLEX64); });
  check("unsupported operators: Frob, org.example.Twiddle", [](Sample& s) {
    s.add().set_op_type("Twiddle");
    s.add().set_domain("org.example");
    s.neg().set_op_type("Frob");
  });
}

// Makes the Neg a call of `f`, which is LeakyRelu(x) with the slope that the call gives, or -1.
onnx::FunctionProto& CallFunction(Sample& sample) {
  sample.neg().set_op_type("f");
  sample.neg().set_domain("local");
  onnx::FunctionProto& function = *sample.model.add_functions();
  function.set_name("f");
  function.set_domain("local");
  function.add_input("x");
  function.add_output("y");
  onnx::AttributeProto& fallback = *function.add_attribute_proto();
  fallback.set_name("slope");
  fallback.set_type(onnx::AttributeProto::FLOAT);
  fallback.set_f(-1);
  onnx::NodeProto& node = *function.add_node();
  node.set_op_type("LeakyRelu");
  node.add_input("x");
  node.add_output("y");
  node.add_attribute()->set_name("alpha");
  node.mutable_attribute(0)->set_ref_attr_name("slope");
  return function;
}

TEST_CASE("a function of the model takes attributes, and may not recurse") {
  Sample sample;
  onnx::FunctionProto& function = CallFunction(sample);
  const Tensor x = Floats({2}, {-5, 5});
  ExpectEqual(Run(*sample.Load(), {x})[0], Floats({2}, {4, 7}));
  *sample.neg().add_attribute() = function.attribute_proto(0);
  sample.neg().mutable_attribute(0)->set_f(2);
  ExpectEqual(Run(*sample.Load(), {x})[0], Floats({2}, {-8, 7}));
  function.mutable_node(0)->set_op_type("f");
  function.mutable_node(0)->set_domain("local");
  EXPECT_ERROR(sample.Load(), "calls itself");
}

TEST_CASE("subgraphs may nest up to the limit") {
  const auto nested = [](int depth) {
    ModelWriter model;
    const ValueName condition = model.Input(kBool, {});
    GraphWriter leaf = model.Subgraph();
    leaf.Output(leaf.Add("Not", {condition}));
    GraphWriter inner = leaf;
    for (int level = 1; level < depth; ++level) {
      GraphWriter outer = model.Subgraph();
      outer.Output(outer.Add("If", {condition}, {{"then_branch", inner}, {"else_branch", leaf}}));
      inner = outer;
    }
    model.Output(model.Add("If", {condition}, {{"then_branch", inner}, {"else_branch", leaf}}));
    return model;
  };
  ExpectEqual(Run(nested(kMaxNesting), {Tensor::Scalar(true)})[0], Tensor::Scalar(false));
  EXPECT_ERROR(Load(nested(kMaxNesting + 1)), "more than 32 deep");
  EXPECT_ERROR(Load(nested(200)), "more than 32 deep");
}

TEST_CASE("an initializer that is also an input is only a default") {
  Sample sample;
  *sample.graph().add_input() = sample.graph().input(0);
  sample.graph().mutable_input(1)->set_name(sample.weights().name());
  const auto session = sample.Load();
  ExpectSampleResult(*session);
  ExpectEqual(Run(*session, {Floats({2}, {10, 20}), Floats({2}, {5, 5})})[0],
              Floats({2}, {-15, -25}));
  ExpectSampleResult(*session);
}

TEST_CASE("external data needs neither an offset nor a length") {
  Sample sample;
  const std::string elements = sample.weights().raw_data();
  sample.weights().clear_raw_data();
  sample.weights().set_data_location(onnx::TensorProto::EXTERNAL);
  const auto set = [&](const char* key, const char* value) {
    auto& entry = *sample.weights().add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  };
  EXPECT_ERROR(sample.Load(), "names no file");
  set("location", "w.bin");
  EXPECT_ERROR(sample.Load(), "\"w.bin\" is missing");

  Loader loader({});
  const std::string bytes = sample.model.SerializeAsString();
  loader.Append(std::as_bytes(std::span(bytes)));
  const ExternalRange range = loader.Finish().at(0);
  CHECK((range.location == "w.bin" && range.offset == 0 && range.length == elements.size()));
  std::memcpy(loader.ExternalBytes(0).data(), elements.data(), elements.size());
  ExpectSampleResult(*loader.CreateSession());

  set("length", "7");
  EXPECT_ERROR(sample.Load(), "has 7 bytes of external data, but its shape needs 8");
}

}  // namespace
}  // namespace sanderling
