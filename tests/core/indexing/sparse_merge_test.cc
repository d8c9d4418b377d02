#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <random>
#include <string>
#include <vector>

#include "support/run_model.h"

namespace sanderling {
namespace {

using enum ElementType;

enum class Combine : uint8_t {
  kMinus,          // a - b
  kReversedMinus,  // b - a
  kWeighted,       // a - weight * b, where the weight is the model's last input
};

struct Merge {
  Tensors feeds;
  Combine combine = Combine::kMinus;

  ModelWriter Model() const {
    ModelWriter model;
    ValueNames inputs;
    for (const Tensor& feed : std::span(feeds).first(4)) {
      DeclaredShape shape(feed.shape().begin(), feed.shape().end());
      if (!shape.empty()) shape[0] = "entries";
      inputs.push_back(model.Input(feed.type(), shape));
    }
    const ElementType type = feeds[1].type() == feeds[3].type() ? feeds[1].type() : kFloat64;
    GraphWriter body = model.Subgraph();
    ValueName a = body.Input(type, {});
    ValueName b = body.Input(type, {});
    if (combine == Combine::kReversedMinus) std::swap(a, b);
    if (combine == Combine::kWeighted) b = body.Add("Mul", {b, model.Input(type, {})});
    body.Output(body.Add("Sub", {a, b}));
    for (const ValueName& output :
         model.AddNode("ai.sanderling.SparseMerge", inputs, {{"combine", body}}, 2)) {
      model.Output(output);
    }
    return model;
  }

  // Checks that the generic and the optimised merge agree, and whether the rule fired.
  Tensors Results(bool hashed) const {
    const auto session = Load(Model());
    CHECK(CountFirings(*session, "hash-merge") == (hashed ? 1 : 0));
    const Tensors generic = Run(Model(), feeds, OptimizationLevel::kDisabled);
    for (int run = 0; run < 2; ++run) {
      const Tensors optimized = Run(*session, feeds);
      ExpectEqual(optimized[0], generic[0]);
      ExpectEqual(optimized[1], generic[1]);
    }
    return generic;
  }

  void ExpectRefused(const char* text) const {
    EXPECT_ERROR(Run(Model(), feeds, OptimizationLevel::kDisabled), text);
    EXPECT_ERROR(Run(Model(), feeds), text);
  }
};

Tensor Column(const Ints& labels) { return Int64s({std::ssize(labels), 1}, labels); }

TEST_CASE("SparseMerge lists a and then the rest of b, and combines in that order") {
  const Tensors feeds = {Column({7, -2}), Floats({2}, {10, 20}), Column({5, -2, 9, 7}),
                         Floats({4}, {1, 2, 3, 4})};
  const Tensors merged = Merge{feeds}.Results(true);
  ExpectEqual(merged[0], Column({7, -2, 5, 9}));
  ExpectEqual(merged[1], Floats({4}, {6, 18, 1, 3}));
  ExpectEqual(Merge{feeds, Combine::kReversedMinus}.Results(true)[1], Floats({4}, {-6, -18, 1, 3}));
}

TEST_CASE("SparseMerge keeps string labels apart, whatever they hold") {
  const Tensors merged = Merge{{Strings({2, 2}, {"a", "b\",\"c", "", "x"}), Floats({2, 1}, {1, 2}),
                                Strings({2, 2}, {"a\",\"b", "c", "", "x"}), Floats({2, 1}, {3, 5})}}
                             .Results(true);
  ExpectEqual(merged[0], Strings({3, 2}, {"a", "b\",\"c", "", "x", "a\",\"b", "c"}));
  ExpectEqual(merged[1], Floats({3, 1}, {1, -3, 3}));
}

TEST_CASE("Scalar, dense, mixed and mixed-type merges stay generic") {
  const Tensor none = Int64s({1, 0}, {});
  ExpectEqual(Merge{{none, Floats({1}, {5}), none, Floats({1}, {2})}}.Results(false)[1],
              Floats({1}, {3}));
  ExpectEqual(Merge{{none, Floats({1, 2}, {5, 6}), none, Floats({1, 2}, {2, 9})}}.Results(false)[1],
              Floats({1, 2}, {3, -3}));
  const Merge mixed{
      {Column({1}), Floats({1, 2}, {5, 6}), Column({2, 1}), Floats({2, 2}, {1, 2, 3, 9})}};
  ExpectEqual(mixed.Results(false)[1], Floats({2, 2}, {2, -3, 1, 2}));
  const Merge types{{Column({1}), Floats({1}, {5}), Column({1}), TensorOf<double>({1}, {1e-12})}};
  ExpectEqual(types.Results(false)[1], TensorOf<double>({1}, {5 - 1e-12}));
}

TEST_CASE("SparseMerge names what it refuses") {
  const Tensor one = Floats({1}, {1});
  const Tensor two = Floats({2}, {1, 2});
  Merge{{Column({4, 4}), two, Column({1}), one}}.ExpectRefused("[4] is repeated in a_labels");
  Merge{{Column({1}), one, Column({4, 4}), two}}.ExpectRefused("[4] is repeated in b_labels");
  Merge{{Column({4}), one, Column({4, 4}), two}}.ExpectRefused("[4] is repeated in b_labels");
  const Tensor words = Strings({2, 2}, {"red", "shoe", "red", "shoe"});
  Merge{{words, two, words, two}}.ExpectRefused(R"(["red","shoe"])");
  Merge{{Column({1}), two, Column({1}), one}}.ExpectRefused("1 addresses for 2 entries");
  Merge{{Column({1}), one, Int64s({1, 2}, {1, 2}), one}}.ExpectRefused("mapped dimensions");
  Merge{{Column({1}), one, Strings({1, 1}, {"1"}), one}}.ExpectRefused("type of labels");
  Merge{{Column({1}), one, Column({1}), Floats({1, 2}, {1, 2})}}.ExpectRefused("block");
  Merge{{Int64s({1}), one, Column({1}), one}}.ExpectRefused("2 axes");
  Merge{{Column({1}), Int64s({1}), Column({1}), one}}.ExpectRefused("not int64");
  Merge{{Int64s({2, 0}, {}), two, Int64s({1, 0}, {}), one}}.ExpectRefused("1 entry");
}

// Distinct addresses from a space small enough that two sides overlap.
Tensor RandomLabels(std::mt19937& engine, int64_t count, int64_t width, bool strings) {
  Ints numbers;
  while (std::ssize(numbers) < count) {
    const int64_t number = engine() % 64;
    if (std::ranges::count(numbers, number) == 0) numbers.push_back(number);
  }
  Ints labels;
  std::vector<std::string> texts;
  for (int64_t number : numbers) {
    for (int64_t i = 0; i < width; ++i, number /= 4) {
      labels.push_back(((i + 1 == width ? number : number % 4) - 2) * (int64_t{1} << 40));
      texts.push_back(std::to_string(labels.back()));
    }
  }
  return strings ? Strings({count, width}, texts) : Int64s({count, width}, labels);
}

TEST_CASE("The generic and the hash merge agree on random inputs") {
  for (uint32_t seed = 0; seed < 90; ++seed) {
    CAPTURE(seed);
    std::mt19937 engine(seed);
    const int64_t width = 1 + engine() % 3;
    const bool strings = engine() % 2 == 0;
    const ElementType type = engine() % 2 == 0 ? kFloat32 : kFloat64;
    Merge merge{{}, static_cast<Combine>(seed % 3)};
    for (int side = 0; side < 2; ++side) {
      const int64_t count = engine() % 6 == 0 ? 0 : engine() % 50;
      merge.feeds.push_back(RandomLabels(engine, count, width, strings));
      merge.feeds.push_back(RandomTensor(type, {count}, engine(), -9, 9));
    }
    if (merge.combine == Combine::kWeighted) merge.feeds.push_back(Numbers(type, {}, {0.25}));
    merge.Results(true);
  }
}

TEST_CASE("The hash merge agrees on more rows than one part holds") {
  for (const int64_t width : {1, 2}) {
    const auto multiples = [&](int64_t count, int64_t stride) {
      Ints labels;
      for (int64_t i = 0; i < count * width; ++i) labels.push_back(i / width * stride);
      return Int64s({count, width}, labels);
    };
    const Merge merge{{multiples(3000, 4096), RandomFloats({3000}, 1), multiples(5000, 1024),
                       RandomFloats({5000}, 2)}};
    CHECK(merge.Results(true)[1].count() == 3000 + 5000 - 1250);

    // Of several repeats, both merges name the first.
    const std::span<int64_t> labels = merge.feeds[2].span<int64_t>();
    std::ranges::copy(labels.subspan(7 * width, 90 * width), labels.begin() + 4000 * width);
    merge.ExpectRefused("7168] is repeated in b_labels");
  }
}

}  // namespace
}  // namespace sanderling
