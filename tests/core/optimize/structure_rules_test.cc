#include <catch2/catch_test_macros.hpp>
#include <string>

#include "support/rule_fixture.h"

namespace sanderling {
namespace {

using enum ElementType;

Expression Real() { return Input<float>({2, "n"}); }
Expression With(const char* op_type, const Expression& x, const Ints& list) {
  return Operator(op_type, {x, Int64s(list)});
}
Expression SizeOf(const Expression& x, int64_t axis) {
  return With("Gather", Of("Shape", x), {axis});
}
Expression Joined(const Expressions& parts, int axis = 0) {
  return Operator("Concat", parts, {{"axis", axis}});
}
Expression Reshaped(const Expression& x, const Expressions& sizes, int allow_zero = 0) {
  return Operator("Reshape", {x, Joined(sizes)}, {{"allowzero", allow_zero}});
}
Expression Cut(const Expression& x, int64_t axis, int64_t start, int64_t end, int64_t step = 1) {
  return Operator("Slice", {x, Int64s({start}), Int64s({end}), Int64s({axis}), Int64s({step})});
}
Expression Padded(const Expression& x, const Ints& amounts, double value = 0,
                  const char* mode = "constant") {
  return Operator("Pad", {x, Int64s(amounts), Number(x.type(), value)}, {{"mode", mode}});
}

TEST_CASE("Constants fold within a budget") {
  const Expression weights = RandomFloats({40, 7}, 1);
  CHECK(CountNodes(*ExpectFires("fold-constants", Of("Exp", Of("Abs", weights)), 2)) == 0);
  ExpectFires("fold-constants", InBranch(Of("Exp", weights)));
  CHECK(CountNodes(*Load(Write({Of("NonZero", weights)}).model)) == 0);
  ExpectDeclines("fold-constants", weights + FiniteInput({7}));

  ModelWriter filled;
  filled.Output(filled.Add("ConstantOfShape", {filled.Constant(Int64s({2000, 2000}))}));
  CHECK(CountNodes(*Load(filled)) == 1);

  ModelWriter doubling;
  ValueName x = doubling.Constant(RandomFloats({1 << 16}, 1));
  for (int i = 0; i < 12; ++i) {
    x = doubling.Add("Concat", {x, doubling.Add("Neg", {x})}, {{"axis", 0}});
  }
  doubling.Output(x);
  CHECK(CountNodes(*Load(doubling)) >= 8);
}

TEST_CASE("Random numbers are neither folded nor merged") {
  ModelWriter model;
  const ValueName like = model.Constant(RandomFloats({300}, 1));
  model.Output(model.Add("RandomUniformLike", {like}));
  model.Output(model.Add("RandomUniformLike", {like}));
  const auto session = Load(model);
  const Tensors first = Run(*session, {});
  CHECK(!Identical(first[0], first[1]));
  CHECK(!Identical(first[0], Run(*session, {})[0]));
}

TEST_CASE("A node whose kernel rejects its constants fails only when it runs") {
  ModelWriter model;
  const ValueName zeros = model.Constant(Tensor::Zeros(kInt32, {300}));
  model.Output(model.Add("Div", {zeros, zeros}));
  const auto session = Load(model);
  EXPECT_ERROR(Run(*session, {}), "zero");
}

TEST_CASE("Equal nodes merge") {
  const Expression x = Real();
  const auto leaky = [&](double alpha) { return Operator("LeakyRelu", {x}, {{"alpha", alpha}}); };
  ExpectFires("merge-equal-nodes", {Of("Exp", x) + 2, Of("Exp", x) + 2}, 2);
  ExpectFires("merge-equal-nodes", {x * 3, 3 * x});
  ExpectFires("merge-equal-nodes", InBranch(leaky(0.5) - leaky(0.5)));
  ExpectDeclines("merge-equal-nodes", {leaky(0.5), leaky(0.50000006)});
  ExpectDeclines("merge-equal-nodes", {x / 0.0, x / -0.0});
  ExpectDeclines("merge-equal-nodes", {x + 2, x + Floats({1, 1, 1}, {2})});
  ExpectDeclines("merge-equal-nodes", {Of("Exp", x), Of("Exp", Real())});

  const auto sums = [&](int reverse) {
    return Operator("CumSum", {x, Number(kInt64, 1)}, {{"reverse", reverse}});
  };
  ExpectFires("merge-equal-nodes", {sums(1), sums(1)});
  ExpectDeclines("merge-equal-nodes", {sums(1), sums(0)});
  const auto largest = [&](int last) {
    return Operator("ArgMax", {x}, {{"select_last_index", last}});
  };
  ExpectFires("merge-equal-nodes", {largest(0), largest(0)});
  ExpectDeclines("merge-equal-nodes", {largest(0), largest(1)});
}

TEST_CASE("A branch on a constant is inlined") {
  const Expression x = Real();
  const auto has_rows = [&](int64_t rows) { return Arithmetic("Equal", SizeOf(x, 0), rows); };
  CHECK(CountNodes(*ExpectFires("constant-branch", Branch(has_rows(2), x + 1, x * 3))) == 1);
  ExpectFires("constant-branch", InBranch(Branch(has_rows(3), x + 1, x * 3)));
  ExpectDeclines("constant-branch", Branch(Arithmetic("Equal", SizeOf(x, 1), 7), x + 1, x * 3));
}

TEST_CASE("Arithmetic on shapes becomes one node") {
  const Expression x = Real();
  const Expression sizes = Joined({(SizeOf(x, 1) * 4 - 1) / 2, Of("Neg", SizeOf(x, 1))});
  const auto session = ExpectFires("shape-arithmetic", sizes, 9);
  CHECK(CountNodes(*session) == 1);
  ExpectEqual(Run(*session, {RandomFloats({2, 0}, 1)})[0], Int64s({0, 0}));
  ExpectEqual(Run(*session, {RandomFloats({2, 3}, 1)})[0], Int64s({5, -3}));
  ExpectDeclines("shape-arithmetic", Of("Shape", Of("NonZero", x)));
}

TEST_CASE("Axes that share a name need not share a size") {
  const Expression a = Input(RandomFloats({3}, 1), {"n"});
  const Expression b = Input(RandomFloats({1}, 2), {"n"});
  ExpectFires("shape-arithmetic", {Of("Shape", a), Of("Shape", b), Of("Shape", b + a)}, 3);
  ExpectDeclines("needless-expand", Operator("Expand", {b, Of("Shape", a)}));
}

TEST_CASE("A computed Reshape gets a constant target where that is the same") {
  const Expression x = Input<float>({"m", "n", 6});
  const Expression m = SizeOf(x, 0);
  const Expression n = SizeOf(x, 1);
  const auto heads = ExpectFires("constant-reshape", Reshaped(x, {m, n, Int64s({2, 3})}));
  CHECK(CountNodes(*heads) == 1);
  CHECK(Run(*heads, {RandomFloats({0, 4, 6}, 1)})[0].shape() == Shape{0, 4, 2, 3});
  ExpectFires("constant-reshape", Reshaped(x, {m, n, Int64s({-1, 3})}));
  ExpectFires("constant-reshape", Reshaped(x, {m * n, Int64s({6})}));
  ExpectDeclines("constant-reshape", Reshaped(x, {n, m, Int64s({6})}));
  // With no rows, [0, -1] would have no meaning.
  const auto rows = ExpectDeclines("constant-reshape", Reshaped(x, {m, n * 6}));
  CHECK(Run(*rows, {RandomFloats({0, 4, 6}, 1)})[0].shape() == Shape{0, 24});
  // A -1 would accept data of any length.
  const Expression y = Input<float>({"m", 2});
  const auto other = ExpectDeclines("constant-reshape", Reshaped(y, {Int64s({2}), m}, 1));
  EXPECT_ERROR(Run(*other, {RandomFloats({5, 2}, 1), RandomFloats({3, 1, 6}, 1)}), "Reshape");
}

// Its input is a matrix of two columns, which is fed without rows.
void ExpectShapeOfEmpty(const Expression& reshaped, const Ints& expected) {
  const Tensors empty{RandomFloats({0, 2}, 1)};
  CHECK(Run(Write({reshaped}).model, empty)[0].shape() == Shape(expected));
  const ModelWriter model = Write({Of("Shape", reshaped), Of("Flatten", reshaped)}).model;
  for (const auto level : {OptimizationLevel::kDisabled, OptimizationLevel::kBasic}) {
    const Tensors outputs = Run(model, empty, level);
    ExpectEqual(outputs[0], Int64s(expected));
    CHECK(outputs[1].shape() == Shape(expected));
  }
}

TEST_CASE("Up to the basic level, a computed size of 0 means what a constant one does") {
  const Expression x = Input<float>({"m", 2});
  const Expressions sizes{Int64s({-1}), SizeOf(x, 0) * 2};
  ExpectShapeOfEmpty(Reshaped(x, sizes), {0, 2});
  ExpectShapeOfEmpty(Reshaped(x, sizes, /*allow_zero=*/1), {2, 0});
}

TEST_CASE("Views that change nothing, or follow each other, go") {
  const Expression x = Real();
  ExpectFires("needless-reshape", With("Reshape", x, {2, -1}));
  ExpectFires("needless-reshape", Of("Flatten", x));
  ExpectFires("needless-reshape", With("Squeeze", With("Unsqueeze", x, {0}), {0}));
  ExpectDeclines("needless-reshape", With("Reshape", x, {-1, 2}));

  const Expression flat = With("Reshape", x, {-1});
  ExpectFires("chained-reshapes", With("Unsqueeze", flat, {0}));
  ExpectFires("chained-reshapes", {With("Reshape", flat, {-1, 2}), flat});
  // The 0 copies a size of the inner result, and not of the data.
  ExpectFires("chained-reshapes", With("Reshape", With("Reshape", x, {-1, 2}), {0, 2, 1}));
  const Expression y = Input<float>({"m", "n"});
  ExpectDeclines("chained-reshapes", With("Unsqueeze", With("Unsqueeze", y, {0}), {0}));
}

TEST_CASE("A computed size of 0 still copies a size of the data") {
  const Expression x = Input(Tensor(kFloat32, {1, 0}), {1, "n"});
  const Expression column = Reshaped(With("Unsqueeze", x, {2}), {SizeOf(x, 1), Int64s({-1})});
  REQUIRE(column.value().shape() == Shape{1, 0});
  ExpectDeclines("chained-reshapes", column);
}

TEST_CASE("Transposes that move nothing, or follow each other, go") {
  const Expression x = Input<float>({2, 2, "m"});
  ExpectFires("needless-transpose", Turned(x, {0, 1, 2}));
  ExpectFires("needless-transpose", Of("Transpose", Input<float>({"n"})));
  ExpectDeclines("needless-transpose", Turned(x, {1, 0, 2}));

  const Expression turned = Turned(x, {1, 2, 0});
  CHECK(CountNodes(*ExpectFires("chained-transposes", Turned(turned, {2, 0, 1}))) == 0);
  ExpectFires("chained-transposes", Turned(turned, {0, 2, 1}));
  ExpectFires("chained-transposes", {Of("Transpose", turned), turned, InBranch(turned)});
  ExpectDeclines("chained-transposes",
                 Of("Transpose", With("Tile", With("Reshape", turned, {4, -1}), {2, 1})));
}

TEST_CASE("Slices that take everything, or follow each other, go") {
  const Expression x = Input<float>({9, "n"});
  ExpectFires("needless-slice", Cut(x, 0, -9, 20));
  ExpectFires("needless-slice", Cut(x, 1, 0, INT64_MAX));
  ExpectDeclines("needless-slice", Cut(x, 1, 0, 7));
  ExpectDeclines("needless-slice", Cut(x, 0, -1, INT64_MIN, -1));

  ExpectFires("chained-slices", Cut(Cut(x, 0, 1, 8, 2), -1, 1, -2));
  ExpectFires("chained-slices", Cut(Cut(x, 0, 1, 8, 2), 0, 1, 3));
  ExpectFires("chained-slices", Cut(Cut(x, 0, 0, 8, 2), 0, -1, INT64_MIN, -1));
  ExpectDeclines("chained-slices", Cut(Cut(x, 1, 1, -1), 1, -3, 9));
}

TEST_CASE("Pads that add nothing, or follow each other, go") {
  const Expression x = Real();
  ExpectFires("needless-pad", Padded(x, {0, 0, 0, 0}, 5));
  ExpectDeclines("needless-pad", Padded(x, {1, 0, -1, 0}));

  const Expression once = Padded(x, {1, 0, 0, 2}, 3);
  ExpectFires("chained-pads", Padded(once, {0, 1, 1, 1}, 3));
  ExpectDeclines("chained-pads", Padded(once, {0, 1, 1, 1}, 4));
  ExpectDeclines("chained-pads", Padded(once, {0, 1, 1, 1}, 3, "reflect"));
  ExpectDeclines("chained-pads", Padded(Padded(x, {0, -1, 0, 0}), {0, 1, 0, 0}));
  ExpectDeclines("chained-pads", Padded(Padded(x, {0, 1, 0, 0}, -0.0), {0, 1, 0, 0}));
  ExpectDeclines("chained-pads", {Padded(once, {0, 1, 1, 1}, 3), once});
}

TEST_CASE("Margins that would overflow are not added up") {
  ModelWriter model;
  const ValueName margins = model.Constant(Int64s({0, INT64_MAX - 1}));
  const ValueName once = model.Add("Pad", {model.Input(kFloat32, {"n"}), margins});
  model.Output(model.Add("Pad", {once, margins}));
  CHECK(CountFirings(*Load(model), "chained-pads") == 0);
}

TEST_CASE("Only zeros around an image become a convolution's own padding") {
  const Expression image = FiniteInput({1, 3, "n", 6});
  const auto convolve = [](const Expression& x, const AttributeList& attributes = {}) {
    return Operator("Conv", {x, RandomFloats({4, x.value().shape()[1], 3, 3}, 2)}, attributes);
  };
  const Ints margins = {0, 0, 1, 2, 0, 0, 3, 0};
  const Expression padded = Padded(image, margins);
  ExpectFires("pad-into-conv", convolve(padded));
  ExpectFires("pad-into-conv",
              convolve(padded, {{"pads", Ints{1, 0, 0, 2}}, {"strides", Ints{2, 1}}}));
  ExpectDeclines("pad-into-conv", convolve(padded, {{"auto_pad", "SAME_UPPER"}}));
  ExpectDeclines("pad-into-conv", {convolve(padded), padded});
  ExpectDeclines("pad-into-conv", convolve(Padded(image, margins, 1)));
  ExpectDeclines("pad-into-conv", convolve(Padded(image, margins, 0, "edge")));
  ExpectDeclines("pad-into-conv", convolve(Padded(image, {0, 0, -1, 1, 0, 0, 1, 1})));
  ExpectDeclines("pad-into-conv", convolve(Padded(image, {0, 1, 1, 1, 0, 0, 1, 1})));
  ExpectDeclines("pad-into-conv", Operator("MaxPool", {padded}, {{"kernel_shape", Ints{2, 2}}}));
}

TEST_CASE("Repeating goes where it adds nothing") {
  const Expression x = Real();
  ExpectFires("needless-expand", With("Expand", x, {2, 1}));
  ExpectFires("needless-expand", Operator("Expand", {x, Of("Shape", x)}));
  ExpectFires("needless-expand", With("Tile", x, {1, 1}));
  ExpectDeclines("needless-expand", With("Expand", x, {1, 1, 1}));
  ExpectDeclines("needless-expand", With("Expand", Input(Floats({1}, {2}), {"n"}), {7}));

  const Expression column = Input<float>({2, 1});
  ExpectFires("chained-expands", With("Expand", With("Expand", column, {3}), {4, 1, 1}));
  ExpectDeclines("chained-expands", With("Expand", With("Expand", x, {3, 1, 1}), {4, 1, 1, 1}));

  const Expression wide = Operator("Expand", {column, Of("Shape", x)});
  ExpectFires("expand-into-broadcast", wide - x);
  ExpectFires("expand-into-broadcast", {x / wide, wide});
  ExpectDeclines("expand-into-broadcast", wide + 2);
  ExpectDeclines("expand-into-broadcast", wide - wide);
  ExpectDeclines("expand-into-broadcast", wide + Real());
}

TEST_CASE("Concat drops empty parts and takes in others") {
  const Expression x = Real();
  ExpectFires("needless-concat", Joined({x}));
  ExpectFires("needless-concat", Joined({x, Floats({2, 0}, {}), x}, -1));
  ExpectDeclines("needless-concat", Joined({x, Input(Floats({2, 0}, {}), {2, "n"})}, 1));
  ExpectFires("needless-concat", Joined({Floats({2, 0}, {}), FiniteInput({2, "n"})}, 1));
  ExpectDeclines("needless-concat", Joined({Floats({2, 0}, {}), FiniteInput({"b", "n"})}, 1));

  const Expression pair = Joined({x, x + 1}, 1);
  ExpectFires("chained-concats", Joined({x, pair}, -1));
  ExpectDeclines("chained-concats", Joined({pair, Input<float>({1, 14})}, 0));
  ExpectDeclines("chained-concats", {Joined({x, pair}, 1), pair});
  ExpectDeclines("chained-concats", {Joined({x, pair}, 1), InBranch(pair)});
}

TEST_CASE("No rule sees a node whose operands have proved not to suit it") {
  ModelWriter model;
  const Tensor image = RandomFloats({1, 1, 5}, 1);
  // Only folding tells that these weights have one axis.
  const ValueName weights =
      model.Add("Squeeze", {model.Add("Unique", {model.Constant(Floats({3}, {1, 2, 3}))})});
  const ValueName sums =
      model.Add("Conv", {model.InputLike(image), weights}, {{"kernel_shape", Ints{3}}});
  model.Output(model.Add("Mul", {sums, model.Constant(Floats({}, {2}))}));
  const auto session = Load(model);
  CHECK(CountFirings(*session, "pack-filter") == 0);
  EXPECT_ERROR(Run(*session, {image}), "Conv");
}

TEST_CASE("A level applies only its own rules") {
  const ModelWriter model = Write({(Real() * 1) / 3}).model;
  const auto fired = [&](OptimizationLevel level, const char* rule) {
    return CountFirings(*Load(model, level), rule);
  };
  CHECK(fired(OptimizationLevel::kDisabled, "times-one") == 0);
  CHECK(fired(OptimizationLevel::kBasic, "times-one") == 1);
  CHECK(fired(OptimizationLevel::kBasic, "over-constant") == 0);
  CHECK(fired(OptimizationLevel::kAll, "over-constant") == 1);
}

}  // namespace
}  // namespace sanderling
