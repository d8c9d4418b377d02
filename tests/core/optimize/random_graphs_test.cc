// Random graphs, rich in the rules' patterns and their near misses, give the same results at every
// level. SANDERLING_GRAPHS sets their number and SANDERLING_FIRST_GRAPH the first seed.
#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <random>
#include <string>

#include "base/error.h"
#include "base/format.h"
#include "support/random_graph.h"

namespace sanderling {
namespace {

uint32_t Setting(const char* name, uint32_t fallback) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoul(text) : fallback;
}

// The same elements over again, with each named size anywhere from 0 to 4. Axes of one name
// usually agree.
Tensors OtherFeeds(const Expressions& inputs, uint32_t seed) {
  std::mt19937 engine(seed);
  const uint32_t shift = engine() % 25;
  Tensors feeds;
  for (const Expression& input : inputs) {
    Shape shape;
    for (const auto& [size, name] : input.term()->declared) {
      const uint32_t usual = name == "n" ? shift % 5 : shift / 5;
      shape.push_back(size >= 0 ? size : engine() % 8 == 0 ? 1 : usual);
    }
    const Tensor& sample = input.value();
    const Tensor& feed = feeds.emplace_back(sample.type(), shape);
    for (size_t i = 0; i < feed.byte_size(); ++i)
      feed.data()[i] = sample.data()[i % sample.byte_size()];
  }
  return feeds;
}

Expressions ExpressionsOf(const std::vector<Drawn>& outputs) {
  Expressions expressions;
  for (const Drawn& output : outputs) expressions.push_back(output.expression);
  return expressions;
}

void CompareLevels(const std::vector<Drawn>& outputs, uint32_t seed) {
  const WrittenModel written = Write(ExpressionsOf(outputs), /*ranked=*/seed % 7 != 0);
  const auto disabled = Load(written.model, OptimizationLevel::kDisabled);
  const auto basic = Load(written.model, OptimizationLevel::kBasic);
  const auto all = Load(written.model, OptimizationLevel::kAll);

  const Tensors feeds = written.Samples();
  const Tensors expected = Run(*disabled, feeds);
  const Tensors exact = Run(*basic, feeds);
  const Tensors rounded = Run(*all, feeds);
  for (size_t i = 0; i < outputs.size(); ++i) {
    CAPTURE(i);
    const Tolerance tolerance{0, outputs[i].error};
    ExpectClose(expected[i], outputs[i].expression.value(), tolerance);
    ExpectEqual(exact[i], expected[i]);
    ExpectClose(rounded[i], expected[i], tolerance);
  }

  // Other sizes need not fit the graph, and the bounds on rounding are those of the sample.
  const Tensors others = OtherFeeds(written.inputs, seed);
  Tensors resized;
  try {
    resized = Run(*disabled, others);
  } catch (const Error&) {
    return;
  }
  std::string shapes;
  for (const Tensor& feed : others) AppendItem(shapes, ToString(feed.shape()));
  INFO("resized to " << shapes);
  const Tensors resized_exact = Run(*basic, others);
  const Tensors resized_rounded = Run(*all, others);
  for (size_t i = 0; i < outputs.size(); ++i) {
    CAPTURE(i);
    ExpectEqual(resized_exact[i], resized[i]);
    CHECK(resized_rounded[i].shape() == resized[i].shape());
  }
}

// `x` again, with `inner` put into an optional and taken out, which only the CPU can do.
Expression WithDetour(const Expression& x, const ExpressionTerm* inner,
                      std::map<const ExpressionTerm*, Expression>& copies) {
  if (x.term() == nullptr || copies.contains(x.term())) return copies[x.term()];
  ExpressionTerm term = *x.term();
  for (Expression& input : term.inputs) input = WithDetour(input, inner, copies);
  Expression copy(std::move(term));
  if (x.term() == inner) {
    for (const char* op_type : {"Optional", "OptionalGetElement"}) {
      copy = Expression({op_type, x.value(), {copy}});
    }
  }
  return copies[x.term()] = copy;
}

// The detour is some steps back from the last output.
Expressions WithDetour(Expressions outputs, uint32_t seed) {
  std::mt19937 engine(seed);
  const ExpressionTerm* inner = outputs.back().term();
  for (size_t steps = 1 + engine() % 8; steps > 0 && !inner->inputs.empty(); --steps) {
    inner = inner->inputs[0].term();
  }
  std::map<const ExpressionTerm*, Expression> copies;
  for (Expression& output : outputs) output = WithDetour(output, inner, copies);
  return outputs;
}

// In the layout of ONNX's backend tests, with the bound on each output's rounding in errors.json.
void WriteFolder(const std::vector<Drawn>& outputs, uint32_t seed) {
  const std::filesystem::path folder = Format("build/random_graphs/{}", seed);
  std::filesystem::create_directories(folder / "test_data_set_0");
  const auto write = [&](const std::string& file, const std::string& bytes) {
    std::ofstream(folder / file, std::ios::binary) << bytes;
  };
  // A graph without products would follow a detour to the CPU as a whole.
  const Expressions graph =
      seed % 2 == 0 ? ExpressionsOf(outputs) : WithDetour(ExpressionsOf(outputs), seed);
  const WrittenModel written = Write(graph);
  const Tensors feeds = written.Samples();
  const Tensors expected = Run(written.model, feeds, OptimizationLevel::kDisabled);
  for (size_t i = 0; i < feeds.size(); ++i) {
    write(Format("test_data_set_0/input_{}.pb", i), TensorProto(feeds[i]));
  }
  std::string errors;
  for (size_t i = 0; i < outputs.size(); ++i) {
    write(Format("test_data_set_0/output_{}.pb", i), TensorProto(expected[i]));
    AppendItem(errors, Format("{}", outputs[i].error));
  }
  write("errors.json", "[" + errors + "]");
  write("listing.txt", Listing(graph));
  write("model.onnx", written.model.Bytes());
}

void ForEachGraph(void (&action)(const std::vector<Drawn>& outputs, uint32_t seed)) {
  const uint32_t first = Setting("SANDERLING_FIRST_GRAPH", 0);
  const uint32_t count = Setting("SANDERLING_GRAPHS", 500);
  for (uint32_t seed = first; seed < first + count; ++seed) {
    const std::vector<Drawn> outputs = seed % 2 == 0 ? RandomGraph(seed) : RandomNetwork(seed);
    INFO("seed " << seed << "\n" << Listing(ExpressionsOf(outputs)));
    CHECK_NOTHROW(action(outputs, seed));
  }
}

TEST_CASE("Random graphs give the same results at every level") { ForEachGraph(CompareLevels); }

TEST_CASE("write random graphs for the GPU", "[.folders]") { ForEachGraph(WriteFolder); }

}  // namespace
}  // namespace sanderling
