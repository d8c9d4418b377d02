#include "support/run_model.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <fstream>
#include <span>
#include <string>

#include "base/format.h"

namespace sanderling {
namespace {

constexpr size_t kLargestSeed = 6000;

enum class Declaration : uint8_t { kInFull, kSymbolic, kUnranked };

ValueName Declare(ModelWriter& model, const Tensor& input, Declaration declaration) {
  if (input.type() == ElementType::kUndefined) return "";
  if (declaration == Declaration::kInFull) return model.InputLike(input);
  if (declaration == Declaration::kUnranked) return model.UnrankedInput(input.type());
  return model.Input(input.type(), DeclaredShape(input.rank(), "n"));
}

// The explanation without spaces, so that its layout does not matter.
std::string CompactExplanation(const Session& session) {
  std::string text = session.Explain();
  std::erase(text, ' ');
  return text;
}

int CountText(const std::string& text, const std::string& part) {
  int count = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

// The fuzzers start from the tests' models.
void KeepAsSeed(const std::string& bytes) {
  const char* folder = std::getenv("SANDERLING_SEEDS");
  if (folder == nullptr || bytes.size() > kLargestSeed) return;
  std::ofstream(Format("{}/{}", folder, std::hash<std::string>()(bytes)), std::ios::binary)
      << bytes;
}

}  // namespace

std::unique_ptr<Session> Load(const ModelWriter& model, OptimizationLevel level) {
  const std::string bytes = model.Bytes();
  KeepAsSeed(bytes);
  Loader loader({.level = level});
  loader.Append(std::as_bytes(std::span(bytes)));
  loader.Finish();
  return loader.CreateSession();
}

std::vector<Value> RunValues(Session& session, const std::vector<Value>& inputs) {
  session.Reset();
  for (size_t i = 0; i < inputs.size(); ++i) session.SetInput(i, inputs[i]);
  session.Start();
  while (!session.Step(1000)) {
  }
  std::vector<Value> outputs(session.info().outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = session.output(i);
  session.Reset();
  return outputs;
}

Tensors Run(Session& session, const Tensors& inputs) {
  Tensors outputs;
  for (const Value& output : RunValues(session, {inputs.begin(), inputs.end()})) {
    outputs.push_back(output.tensor());
  }
  return outputs;
}

Tensors Run(const ModelWriter& model, const Tensors& inputs, OptimizationLevel level) {
  return Run(*Load(model, level), inputs);
}

Tensors RunOperator(std::string_view op_type, int opset, const Tensors& inputs,
                    const AttributeList& attributes, size_t output_count) {
  Tensors feeds = inputs;
  std::erase_if(feeds, [](const Tensor& feed) { return feed.type() == ElementType::kUndefined; });
  const auto run = [&](Declaration declaration) {
    const bool in_default_domain = op_type.find('.') == std::string_view::npos;
    ModelWriter model = in_default_domain ? ModelWriter(opset) : ModelWriter(21, opset);
    ValueNames names;
    for (const Tensor& input : inputs) names.push_back(Declare(model, input, declaration));
    for (const ValueName& name : model.AddNode(op_type, names, attributes, output_count)) {
      model.Output(name);
    }
    return Run(model, feeds);
  };

  Tensors outputs = run(Declaration::kInFull);
  for (const Declaration declaration : {Declaration::kSymbolic, Declaration::kUnranked}) {
    INFO(op_type << (declaration == Declaration::kSymbolic ? " with symbolic sizes" : " unranked"));
    const Tensors again = run(declaration);
    for (size_t i = 0; i < outputs.size(); ++i) ExpectClose(again[i], outputs[i]);
  }
  return outputs;
}

Tensor RunOperator(std::string_view op_type, int opset, const Tensors& inputs,
                   const AttributeList& attributes) {
  return RunOperator(op_type, opset, inputs, attributes, 1)[0];
}

int CountNodes(const Session& session, std::string_view op) {
  return CountText(CompactExplanation(session), R"("op":")" + std::string(op) + '"');
}

int CountNodes(const Session& session) {
  return CountText(CompactExplanation(session), R"("op":)");
}

int CountFirings(const Session& session, std::string_view rule) {
  const std::string text = CompactExplanation(session);
  const std::string key = '"' + std::string(rule) + "\":";
  const size_t at = text.find(key, text.rfind(R"("rewrites":)"));
  return at == std::string::npos ? 0 : std::stoi(text.substr(at + key.size()));
}

}  // namespace sanderling
