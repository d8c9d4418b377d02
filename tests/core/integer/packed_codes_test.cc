// onnx's node tests and the differential test cover the values; these are the edges and the errors.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "support/run_model.h"

namespace sanderling {
namespace {

using enum ElementType;

TEST_CASE("Unpack undoes Pack") {
  const auto [radix, group_size] =
      GENERATE(std::pair(2, 62), std::pair(3, 5), std::pair(3, 39), std::pair(256, 7));
  const ElementType word = GENERATE(kUint8, kUint32);
  const Tensor codes = RandomTensor(kUint8, {2, 70, 3}, 1, 0, radix - 1);
  AttributeList attributes{{"radix", radix}, {"group_size", group_size}, {"axis", 1}};
  const AttributeList unpacking = attributes;
  attributes.emplace_back("output_type", word);
  const Tensor words = RunOperator("Pack", 29, {codes}, attributes);
  ExpectEqual(RunOperator("Unpack", 29, {words, Int64s({}, {70})}, unpacking), codes);
}

TEST_CASE("Packed bytes must fit their format") {
  const Tensor bytes = Tensor::Zeros(kUint8, {18});
  EXPECT_ERROR(RunOperator("Pack", 29, {bytes}), "either bits, or both");
  EXPECT_ERROR(RunOperator("Pack", 29, {bytes}, {{"radix", 2}, {"group_size", 63}}), "63 bits");
  EXPECT_ERROR(RunOperator("Unpack", 29, {bytes, Int64s({}, {49})}, {{"bits", 3}}),
               "49 codes take 19 words");
  const auto dequantized = [&](const char* format, const Ints& shape) {
    return RunOperator("DequantizePacked", 29, {bytes}, {{"format", format}, {"shape", shape}});
  };
  EXPECT_ERROR(dequantized("gguf:q4_0", {2, 32}), "must have the shape [36]");
  EXPECT_ERROR(dequantized("gguf:q4_0", {2, 16}), "a multiple of 32");
  EXPECT_ERROR(dequantized("gguf:iq1_s", {256}), "\"gguf:iq1_s\" is not supported");
}

}  // namespace
}  // namespace sanderling
