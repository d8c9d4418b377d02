#include <catch2/catch_test_macros.hpp>

#include "support/run_model.h"

namespace sanderling {
namespace {

using enum ElementType;

TEST_CASE("A position in a sequence must be in range") {
  for (const std::string_view op_type : {"SequenceAt", "SequenceErase"}) {
    ModelWriter model;
    const ValueName sequence = model.Add("SequenceConstruct", {model.Input(kFloat32, {})});
    model.Output(model.Add(op_type, {sequence, model.Input(kInt64, {})}));
    for (const int64_t position : Ints{1, -2, INT64_MIN}) {
      EXPECT_ERROR(Run(model, {Floats({}, {1}), Int64s({}, {position})}), "out of range");
    }
  }
}

TEST_CASE("An empty sequence has nothing to erase or join") {
  for (const std::string_view op_type : {"SequenceErase", "ConcatFromSequence"}) {
    ModelWriter model;
    const AttributeList attributes =
        op_type == "SequenceErase" ? AttributeList{} : AttributeList{{"axis", 0}};
    model.Output(model.Add(op_type, {model.Add("SequenceEmpty", {})}, attributes));
    EXPECT_ERROR(Run(model, {}), "sequence");
  }
}

TEST_CASE("Stacking undoes splitting without the axis") {
  const Tensor x = Strings({2, 3}, {"a", "b", "c", "d", "e", "f"});
  for (const int axis : {0, -1}) {
    ModelWriter model;
    const ValueName parts =
        model.Add("SplitToSequence", {model.InputLike(x)}, {{"axis", axis}, {"keepdims", 0}});
    model.Output(model.Add("ConcatFromSequence", {parts}, {{"axis", axis}, {"new_axis", 1}}));
    ExpectEqual(Run(model, {x})[0], x);
  }
}

TEST_CASE("An empty tensor cannot be split into billions of parts") {
  EXPECT_ERROR(RunOperator("SplitToSequence", 11, {Floats({INT32_MAX, 0}, {})}), "the limit");
}

TEST_CASE("A sequence keeps its tensors after the next run") {
  ModelWriter model;
  const ValueName negated = model.Add("Neg", {model.Input(kFloat32, {3})});
  model.Output(model.Add("SplitToSequence", {negated, model.Constant(Int64s({}, {2}))}));
  const auto session = Load(model);
  const Value first = RunValues(*session, {Floats({3}, {1, 2, 3})})[0];
  RunValues(*session, {Floats({3}, {0, 0, 0})});
  REQUIRE(first.items().size() == 2);
  ExpectEqual(first.items()[0].tensor(), Floats({2}, {-1, -2}));
  ExpectEqual(first.items()[1].tensor(), Floats({1}, {-3}));
}

}  // namespace
}  // namespace sanderling
