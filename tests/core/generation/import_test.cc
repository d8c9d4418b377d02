// What the differential test cannot ask onnxruntime of the decoding loops, and their errors.
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <vector>

#include "base/format.h"
#include "support/run_model.h"

namespace sanderling {
namespace {

using enum ElementType;

constexpr int kEnd = 3;
constexpr int kPad = 9;

Tensor Int32s(const Shape& shape, const std::vector<double>& values) {
  return Numbers(kInt32, shape, values);
}

Tensor One(double value) { return Int32s({1}, {value}); }

// The likeliest successor of 0 is 1, but the likeliest way to the end leads through 2.
Tensor Bigrams() {
  std::vector<float> chances = {0.05, 0.5,  0.4,  0.05,  //
                                0.2,  0.2,  0.25, 0.35,  //
                                0.02, 0.03, 0.05, 0.9,   //
                                0.25, 0.25, 0.25, 0.25};
  for (float& chance : chances) chance = std::log(chance);
  return Floats({4, 4}, chances);
}

Tensors Search(const char* op, const Tensors& inputs, AttributeList attributes = {},
               size_t outputs = 1, const Tensor& table = Bigrams()) {
  GraphWriter decoder = ModelWriter().Subgraph();
  const ValueName tokens = decoder.Input(kInt32, {"batch", "tokens"});
  decoder.Input(kInt32, {"batch", "tokens"});
  decoder.Input(kInt32, {"batch", "all"});
  // Padding counts as the table's last token.
  const ValueName last = decoder.Constant(One(static_cast<double>(table.shape()[0] - 1)));
  decoder.Output(
      decoder.Add("Gather", {decoder.Constant(table), decoder.Add("Min", {tokens, last})}));
  attributes.insert(attributes.end(),
                    {{"decoder", decoder}, {"eos_token_id", kEnd}, {"pad_token_id", kPad}});
  return RunOperator(Format("com.microsoft.{}", op), 1, inputs, attributes, outputs);
}

TEST_CASE("GreedySearch pads a sequence that has ended, even the last") {
  ExpectEqual(Search("GreedySearch", {Int32s({2, 1}, {0, 2}), One(5)})[0],
              Int32s({2, 5}, {0, 1, kPad, kPad, kPad, 2, kPad, kPad, kPad, kPad}));
}

TEST_CASE("BeamSearch finds the sequence that a greedy search misses") {
  const Tensors outputs =
      Search("BeamSearch",
             {Int32s({1, 1}, {0}), One(4), Tensor(), One(2), One(2), Floats({1}, {0})}, {}, 2);
  ExpectEqual(outputs[0], Int32s({1, 2, 4}, {0, 2, kPad, kPad, 0, 1, kPad, kPad}));
  ExpectClose(outputs[1], Floats({1, 2}, {std::log(0.4f * 0.9f), std::log(0.5f * 0.35f)}));
}

TEST_CASE("each entry of a batch gets the beams that it would get alone") {
  for (uint32_t seed = 0; seed < 6; ++seed) {
    const auto search = [&](const Tensor& prompts) {
      return Search("BeamSearch", {prompts, One(9), Tensor(), One(3), One(2)}, {}, 1,
                    RandomTensor(kFloat32, {6, 6}, seed, -2, 2))[0];
    };
    const Tensor prompts = Int32s({3, 1}, {0, 4, 5});
    const Tensor together = search(prompts);
    for (size_t entry = 0; entry < 3; ++entry) {
      ExpectEqual(together.Row(entry), search(prompts.Row(entry).Reshaped({1, 1})).Row(0));
    }
  }
}

TEST_CASE("Sampling lowers the tokens that are present, and keeps the likeliest of the rest") {
  Tensors inputs = {Int32s({2, 1}, {0, 0}), One(2)};
  inputs.resize(7);
  inputs.push_back(Int32s({2, 4}, {0, 0, 0, 0, 0, 1, 0, 0}));
  const Tensors outputs = Search(
      "Sampling", inputs, {{"presence_penalty", 2.0}, {"top_p", 0.1}, {"filter_value", -7.0}}, 2);
  ExpectEqual(outputs[0], Int32s({2, 2}, {0, 1, 0, 2}));
  ExpectClose(outputs[1], Floats({2, 4}, {-7, std::log(0.5f), -7, -7, -7, -7, std::log(0.4f), -7}));
}

TEST_CASE("a search names the setting that it cannot follow") {
  const Tensor prompt = Int32s({1, 2}, {0, 1});
  const Tensor none;
  EXPECT_ERROR(Search("GreedySearch", {prompt, One(2)}), "max_length is 2, but must be at least 3");
  EXPECT_ERROR(Search("GreedySearch", {Int32s({1, 0}, {}), One(2)}), "the prompt is empty");
  EXPECT_ERROR(Search("GreedySearch", {Int32s({2}, {0, 1}), One(4)}), "GreedySearch");
  EXPECT_ERROR(Search("GreedySearch", {prompt, Int32s({2}, {4, 4})}), "max_length");
  EXPECT_ERROR(Search("GreedySearch", {prompt, One(4), none, Floats({1}, {0})}), "repetition");
  EXPECT_ERROR(Search("GreedySearch", {prompt, One(4), none, none, One(1)}), "vocab_mask");
  EXPECT_ERROR(Search("GreedySearch", {prompt, One(4)}, {{"vocab_size", 5}}), "vocabulary of 5");
  EXPECT_ERROR(Search("GreedySearch", {prompt, One(4)}, {{"model_type", 1}}), "needs an encoder");
  EXPECT_ERROR(Search("BeamSearch", {prompt, One(4), none, One(0), One(1)}), "num_beams is 0");
  EXPECT_ERROR(Search("BeamSearch", {prompt, One(4), none, One(2), One(3)}), "num_return_seq");
  EXPECT_ERROR(Search("BeamSearch", {prompt, One(2e9), none, One(2e9), One(1)}), "too large");
}

TEST_CASE("a decoder that lacks the inputs for tokens, positions and mask is refused") {
  GraphWriter decoder = ModelWriter().Subgraph();
  decoder.Output(decoder.Add("Identity", {decoder.Constant(Bigrams())}));
  EXPECT_ERROR(RunOperator("com.microsoft.GreedySearch", 1, {Int32s({1, 1}, {0}), One(4)},
                           {{"decoder", decoder}, {"eos_token_id", kEnd}, {"pad_token_id", kPad}}),
               "the decoder has only 0 inputs");
}

}  // namespace
}  // namespace sanderling
