#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "support/run_model.h"

namespace sanderling {
namespace {

using Reals = std::vector<float>;
using Texts = std::vector<std::string>;

const Texts kModes{"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ"};
const Reals kEdgeValues{-INFINITY, -1, -0.0F, 0, 0.5, 1, INFINITY, NAN};

AttributeList operator+(AttributeList a, const AttributeList& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

// Random trees in which a node's number is its index, and every leaf votes for `tree % 2`.
class RandomForest {
 public:
  RandomForest(int count, int depth, size_t mode_count) : mode_count_(mode_count) {
    for (int tree = 0; tree < count; ++tree) roots_.push_back(Grow(tree, depth));
  }

  AttributeList Attributes() const {
    return {{"n_targets", 2},
            {"nodes_treeids", trees_},
            {"nodes_nodeids", ids_},
            {"nodes_featureids", features_},
            {"nodes_modes", modes_},
            {"nodes_values", values_},
            {"nodes_truenodeids", yes_},
            {"nodes_falsenodeids", no_},
            {"nodes_missing_value_tracks_true", nan_passes_},
            {"target_treeids", trees_},
            {"target_nodeids", ids_},
            {"target_ids", targets_},
            {"target_weights", weights_}};
  }

  Tensor Scores(const Tensor& x) const {
    Tensor scores = Tensor::Zeros(ElementType::kFloat32, {x.shape()[0], 2});
    for (int64_t row = 0; row < x.shape()[0]; ++row) {
      for (int64_t at : roots_) {
        while (modes_[at] != "LEAF") {
          at = Passes(at, x.Row(row).data<float>()[features_[at]]) ? yes_[at] : no_[at];
        }
        scores.Row(row).data<float>()[targets_[at]] += weights_[at];
      }
    }
    return scores;
  }

  float EdgeValue() { return kEdgeValues[random_() % kEdgeValues.size()]; }

 private:
  bool Passes(int64_t at, float x) const {
    const float t = values_[at];
    const bool results[] = {x <= t, (x < t), x >= t, (x > t), x == t, x != t};
    return results[std::ranges::find(kModes, modes_[at]) - kModes.begin()] ||
           (std::isnan(x) && nan_passes_[at] != 0);
  }

  int64_t Grow(int tree, int depth) {
    const int64_t id = std::ssize(ids_);
    const bool is_leaf = depth == 0 || random_() % 8 == 0;
    ids_.push_back(id);
    trees_.push_back(tree);
    targets_.push_back(tree % 2);
    weights_.push_back(static_cast<float>(random_() % 1000));
    features_.push_back(static_cast<int64_t>(random_() % 3));
    nan_passes_.push_back(static_cast<int64_t>(random_() % 2));
    modes_.push_back(is_leaf ? "LEAF" : kModes[random_() % mode_count_]);
    values_.push_back(EdgeValue());
    yes_.push_back(0);
    no_.push_back(0);
    for (Ints* side : {&yes_, &no_}) {
      const int64_t child = is_leaf ? 0 : Grow(tree, depth - 1);
      (*side)[id] = child;
    }
    return id;
  }

  std::mt19937 random_{7};
  size_t mode_count_;
  Ints roots_, trees_, ids_, features_, yes_, no_, nan_passes_, targets_;
  Texts modes_;
  Reals values_, weights_;
};

// One split of feature 0 at 0.5, whose true side leads to node `yes`.
AttributeList Stump(int64_t yes = 1) {
  return {
      {"nodes_treeids", Ints{0, 0, 0}},     {"nodes_nodeids", Ints{0, 1, 2}},
      {"nodes_featureids", Ints{0, 0, 0}},  {"nodes_modes", Texts{"BRANCH_LEQ", "LEAF", "LEAF"}},
      {"nodes_values", Reals{0.5, 0, 0}},   {"nodes_truenodeids", Ints{yes, 0, 0}},
      {"nodes_falsenodeids", Ints{2, 0, 0}}};
}

AttributeList Votes(const std::string& prefix, const Ints& targets, const Reals& weights) {
  return {{prefix + "_treeids", Ints{0, 0}},
          {prefix + "_nodeids", Ints{1, 2}},
          {prefix + "_ids", targets},
          {prefix + "_weights", weights}};
}

Tensors RunModel(const std::string& op, const Tensor& x, const AttributeList& attributes,
                 size_t outputs = 1) {
  return RunOperator("ai.onnx.ml." + op, 3, {x}, attributes, outputs);
}

TEST_CASE("trees agree with a plain walk, swept or walked, at infinities and NaN") {
  const int64_t rows = GENERATE(1, 150);
  const size_t mode_count = GENERATE(4, 6);
  const int depth = GENERATE(4, 10);
  CAPTURE(rows, mode_count, depth);
  RandomForest forest(7, depth, mode_count);
  const Tensor x(ElementType::kFloat32, {rows, 3});
  for (float& value : x.span<float>()) value = forest.EdgeValue();
  ExpectEqual(RunModel("TreeEnsembleRegressor", x, forest.Attributes())[0], forest.Scores(x));
}

TEST_CASE("a float64 feature is not rounded before it is compared") {
  ExpectEqual(RunModel("TreeEnsembleRegressor", TensorOf<double>({2, 1}, {0.5, 0.5 + 1e-12}),
                       Stump() + Votes("target", {0, 0}, {3, 4}))[0],
              Floats({2, 1}, {3, 4}));
}

TEST_CASE("a target without votes has its base value under MIN") {
  const AttributeList rule{
      {"n_targets", 2}, {"aggregate_function", "MIN"}, {"base_values", Reals{10, 20}}};
  ExpectEqual(RunModel("TreeEnsembleRegressor", Floats({2, 1}, {0, 1}),
                       Stump() + Votes("target", {0, 1}, {3, -4}) + rule)[0],
              Floats({2, 2}, {13, 20, 10, 16}));
}

TEST_CASE("the one score of two classes is a probability or a margin") {
  const AttributeList stump = Stump() + AttributeList{{"classlabels_strings", Texts{"no", "yes"}}};
  const Tensor x = Floats({2, 1}, {0, 1});
  const Tensors shares =
      RunModel("TreeEnsembleClassifier", x, stump + Votes("class", {0, 0}, {0.25, 1}), 2);
  ExpectEqual(shares[0], Strings({2}, {"no", "yes"}));
  ExpectEqual(shares[1], Floats({2, 2}, {0.75, 0.25, 0, 1}));
  const Tensors margins =
      RunModel("TreeEnsembleClassifier", x, stump + Votes("class", {0, 0}, {0.25, -1}), 2);
  ExpectEqual(margins[0], Strings({2}, {"yes", "no"}));
  ExpectEqual(margins[1], Floats({2, 2}, {-0.25, 0.25, 1, -1}));
}

TEST_CASE("broken trees are refused") {
  const AttributeList votes = Votes("target", {0, 0}, {1, 2});
  const auto run = [](const AttributeList& attributes, int64_t features) {
    return RunModel("TreeEnsembleRegressor", RandomFloats({1, features}, 1), attributes);
  };
  EXPECT_ERROR(run(Stump(0) + votes, 1), "cycle");
  EXPECT_ERROR(run(Stump(5) + votes, 1), "tree 0 has no node 5");
  EXPECT_ERROR(run(Stump() + Votes("target", {0, 1}, {1, 2}), 1), "votes for target 1 of 1");
  EXPECT_ERROR(run(Stump() + Votes("target", {0, 0}, {1}), 1),
               "target_weights must have 2 entries");
  EXPECT_ERROR(run(Stump() + votes, 0), "test feature 0");
}

TEST_CASE("support vector machines vote in pairs and couple their probabilities") {
  const AttributeList machine{{"classlabels_ints", Ints{4, 5, 6}},
                              {"kernel_type", "RBF"},
                              {"kernel_params", Reals{1, 0, 0}},
                              {"vectors_per_class", Ints{1, 1, 1}},
                              {"support_vectors", Reals{0, 1, 2}},
                              {"coefficients", Reals{1, -1, -1, 1, 1, -1}},
                              {"rho", Reals{0, 0, 0}}};
  const double near = std::exp(-1.0);
  const Tensors votes = RunModel("SVMClassifier", Floats({1, 1}, {1}), machine, 2);
  ExpectEqual(votes[0], Int64s({5}));
  ExpectClose(votes[1], Numbers(ElementType::kFloat32, {1, 3}, {near - 1, 0, 1 - near}));
  // Pairwise odds of 1:2, 1:4 and 2:4 agree with shares of 1, 2 and 4 sevenths.
  const float log2 = std::log(2.0F);
  const AttributeList platt{{"prob_a", Reals{0, 0, 0}}, {"prob_b", Reals{log2, 2 * log2, log2}}};
  ExpectClose(RunModel("SVMClassifier", Floats({1, 1}, {1}), machine + platt, 2)[1],
              Floats({1, 3}, {1.0F / 7, 2.0F / 7, 4.0F / 7}), {0, 0.005});
}

TEST_CASE("scores are transformed") {
  const auto run = [](const char* transform, const Reals& scores) {
    return RunModel("LinearRegressor", Floats({1}, {1}),
                    {{"targets", 3}, {"coefficients", scores}, {"post_transform", transform}})[0];
  };
  ExpectClose(run("SOFTMAX_ZERO", {2, 0, 2}), Floats({1, 3}, {0.5, 0, 0.5}));
  ExpectClose(run("PROBIT", {0.5, 0.8413447F, 0.0227501F}), Floats({1, 3}, {0, 1, -2}), {2e-3, 0});
}

TEST_CASE("features are prepared") {
  const Tensor x = Floats({2, 2}, {3, -4, 0, 0});
  ExpectClose(RunModel("Normalizer", x, {{"norm", "L2"}})[0], Floats({2, 2}, {0.6F, -0.8F, 0, 0}));
  ExpectEqual(RunModel("Scaler", Int64s({1, 2}), {{"offset", Reals{1}}, {"scale", Reals{2, 3}}})[0],
              Floats({2}, {0, 3}));
  ExpectEqual(
      RunModel("Imputer", Floats({1, 2}, {1, NAN}),
               {{"replaced_value_float", double{NAN}}, {"imputed_value_floats", Reals{7, 8}}})[0],
      Floats({1, 2}, {1, 8}));
  ExpectEqual(
      RunOperator("ai.onnx.ml.FeatureVectorizer", 1, {x, x}, {{"inputdimensions", Ints{1, 3}}}),
      Floats({2, 4}, {3, 3, -4, 0, 0, 0, 0, 0}));
}

TEST_CASE("categories are looked up") {
  ExpectEqual(
      RunModel("LabelEncoder", Floats({3}, {NAN, -0.0F, 2}),
               {{"keys_floats", Reals{0, NAN}}, {"values_strings", Texts{"zero", "nan"}}})[0],
      Strings({3}, {"nan", "zero", "_Unused"}));
  const Tensor words = Strings({2}, {"b", "z"});
  ExpectEqual(
      RunOperator("ai.onnx.ml.LabelEncoder", 1, {words}, {{"classes_strings", Texts{"a", "b"}}}),
      Int64s({1, -1}));
  const AttributeList categories{{"cats_strings", Texts{"a", "b"}}};
  ExpectEqual(RunModel("OneHotEncoder", words, categories)[0], Floats({2, 2}, {0, 1, 0, 0}));
  EXPECT_ERROR(RunModel("OneHotEncoder", words, categories + AttributeList{{"zeros", 0}}),
               "no category \"z\"");
}

TEST_CASE("SequenceMap refuses the maps of a ZipMap") {
  ModelWriter model;
  const Tensor scores = Floats({1, 2}, {1, 2});
  const ValueName maps = model.Add("ai.onnx.ml.ZipMap", {model.InputLike(scores)},
                                   {{"classlabels_int64s", Ints{1, 4}}});
  GraphWriter body = model.Subgraph();
  body.Output(body.Add("Shape", {body.UnrankedInput(ElementType::kFloat32)}));
  model.Output(model.Add("SequenceMap", {maps}, {{"body", body}}));
  EXPECT_ERROR(RunValues(*Load(model), {scores}), "not a tensor");
}

TEST_CASE("ZipMap gives a map for each row") {
  ModelWriter model;
  model.Output(model.Add("ai.onnx.ml.ZipMap", {model.Input(ElementType::kFloat32, {"n", 2})},
                         {{"classlabels_strings", Texts{"a", "b"}}}));
  const Value maps = RunValues(*Load(model), {Floats({2, 2}, {1, 2, 3, 4})})[0];
  REQUIRE(maps.items().size() == 2);
  ExpectEqual(maps.items()[1].map_keys(), Strings({2}, {"a", "b"}));
  ExpectEqual(maps.items()[1].map_values(), Floats({2}, {3, 4}));
}

TEST_CASE("a map becomes a row") {
  const auto run = [](const char* op, const AttributeList& attributes) {
    ModelWriter model;
    model.Output(
        model.Add(op, {model.MapInput(ElementType::kInt64, ElementType::kFloat32)}, attributes));
    return RunValues(*Load(model), {Value::Map(Int64s({9, 0, 2}), Floats({3}, {1, 2, 3}))})[0]
        .tensor();
  };
  ExpectEqual(run("ai.onnx.ml.DictVectorizer", {{"int64_vocabulary", Ints{2, 5, 9}}}),
              Floats({1, 3}, {3, 0, 1}));
  ExpectEqual(run("ai.onnx.ml.CastMap", {{"cast_to", "TO_INT64"}}), Int64s({1, 3}, {2, 3, 1}));
  ExpectEqual(run("ai.onnx.ml.CastMap", {{"map_form", "SPARSE"}, {"max_map", 4}}),
              Floats({1, 4}, {2, 0, 3, 0}));
}

}  // namespace

}  // namespace sanderling
