// Reductions, running sums, selection, softmax and the losses.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "kernels/reduction/axis_view.h"
#include "support/run_model.h"

namespace sanderling {
namespace {

using enum ElementType;
using Line = std::vector<double>;

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

// Sizes on both sides of a vector, a strip and a block of rows, and many short rows.
const Shape kShapes[] = {{2, 1, 3}, {3, 17, 5}, {2, 67, 70}, {1, 3, 2100}, {5, 27, 2}};

// Applies `function` to each line along `axis`. Its results have one length.
Tensor MapLines(const Tensor& x, size_t axis, ElementType type,
                FunctionRef<Line(const Line&)> function) {
  const AxisView view = AxisView::Of(x.shape(), axis, axis + 1);
  AxisView results = view;
  Line y;
  for (size_t line = 0; line < view.lines(); ++line) {
    Line values;
    for (size_t i = 0; i < view.extent; ++i) {
      values.push_back(x.NumberAt(view.Start(line) + i * view.inner));
    }
    values = function(values);
    results.extent = values.size();
    y.resize(view.lines() * values.size());
    for (size_t i = 0; i < values.size(); ++i) y[results.Start(line) + i * view.inner] = values[i];
  }
  Shape shape = x.shape();
  shape[axis] = static_cast<int64_t>(results.extent);
  return Numbers(type, shape, y);
}

struct Reduction {
  const char* op;
  double (*term)(double);
  double (*merge)(double, double);
  double (*finish)(double total, double count);
};

Tensor PlainReduction(const Reduction& reduction, const Tensor& x, const Ints& axes) {
  Line values = NumbersOf(x);
  std::ranges::transform(values, values.begin(), reduction.term);
  Tensor totals = Numbers(kFloat64, x.shape(), values);
  for (const int64_t axis : axes) {
    totals = MapLines(totals, axis, kFloat64, [&](const Line& line) {
      return Line{std::accumulate(line.begin() + 1, line.end(), line[0], reduction.merge)};
    });
  }
  values = NumbersOf(totals);
  const size_t terms = x.count() / values.size();
  for (double& value : values) value = reduction.finish(value, static_cast<double>(terms));
  return Numbers(x.type(), totals.shape(), values);
}

TEST_CASE("Every reduction agrees with a plain loop on every set of axes") {
  const auto same = [](double x) { return x; };
  const auto square = [](double x) { return x * x; };
  const auto add = [](double a, double b) { return a + b; };
  const auto total = [](double sum, double) { return sum; };
  const auto log = [](double sum, double) { return std::log(sum); };
  const Reduction reductions[] = {
      {"ReduceSum", same, add, total},
      {"ReduceMean", same, add, [](double sum, double count) { return sum / count; }},
      {"ReduceMax", same, [](double a, double b) { return std::max(a, b); }, total},
      {"ReduceMin", same, [](double a, double b) { return std::min(a, b); }, total},
      {"ReduceProd", same, [](double a, double b) { return a * b; }, total},
      {"ReduceL1", [](double x) { return std::abs(x); }, add, total},
      {"ReduceSumSquare", square, add, total},
      {"ReduceL2", square, add, [](double sum, double) { return std::sqrt(sum); }},
      {"ReduceLogSum", same, add, log},
      {"ReduceLogSumExp", [](double x) { return std::exp(x); }, add, log},
  };
  const Ints axis_sets[] = {{}, {0}, {1}, {2}, {0, 1}, {0, 2}, {1, 2}, {0, 1, 2}};
  for (const Reduction& reduction : reductions) {
    for (const Shape& shape : kShapes) {
      const Tensor x = RandomTensor(shape[1] == 17 ? kFloat64 : kFloat32, shape, 1, 0.9, 1.1);
      for (const Ints& axes : axis_sets) {
        CAPTURE(reduction.op, shape[2], axes);
        ExpectClose(RunOperator(reduction.op, 18, {x, Int64s(axes)}, {{"noop_with_empty_axes", 1}}),
                    PlainReduction(reduction, x, axes), {.relative = 2e-5});
      }
    }
  }
}

TEST_CASE("A reduction of nothing is its identity") {
  const auto reduce = [](const char* op, ElementType type) {
    return RunOperator(op, 20, {Tensor(type, {0, 1}), Int64s({0})}, {{"keepdims", 0}});
  };
  ExpectEqual(reduce("ReduceProd", kFloat32), Floats({1}, {1}));
  ExpectEqual(reduce("ReduceMax", kFloat32), Floats({1}, {-kInfinity}));
  ExpectEqual(reduce("ReduceLogSumExp", kFloat32), Floats({1}, {-kInfinity}));
  ExpectEqual(reduce("ReduceMean", kFloat32), Floats({1}, {kNan}));
  ExpectEqual(reduce("ReduceMean", kInt64), Int64s({0}));
  ExpectEqual(reduce("ReduceMax", kInt8), TensorOf<int8_t>({1}, {-128}));
  ExpectEqual(reduce("ReduceMin", kUint32), TensorOf<uint32_t>({1}, {UINT32_MAX}));
  ExpectEqual(reduce("ReduceMin", kBool), TensorOf<bool>({1}, {true}));
}

TEST_CASE("Integer reductions are exact") {
  const auto reduce = [](const char* op, const Tensor& x) {
    return RunOperator(op, 11, {x}, {{"keepdims", 0}});
  };
  ExpectEqual(reduce("ReduceSum", Int64s({INT64_MAX - 3, 2})), Int64s({}, {INT64_MAX - 1}));
  ExpectEqual(reduce("ReduceL1", Int64s({-3, 2})), Int64s({}, {5}));
  ExpectEqual(reduce("ReduceMax", TensorOf<uint64_t>({2}, {1, UINT64_MAX})),
              Tensor::Scalar(UINT64_MAX));
  ExpectEqual(reduce("ReduceMean", TensorOf<int32_t>({2}, {INT32_MIN, INT32_MIN + 1})),
              Tensor::Scalar(INT32_MIN + 1));
  ExpectEqual(reduce("ReduceL2", TensorOf<int32_t>({2}, {300000, -400000})),
              Tensor::Scalar(500000));
}

TEST_CASE("A long sum keeps its digits") {
  const Tensor x = Floats({1 << 20}, std::vector<float>(1 << 20, 0.1f));
  ExpectClose(RunOperator("ReduceMean", 13, {x}), Floats({1}, {0.1f}));
}

TEST_CASE("A NaN wins a maximum and its position wherever it is") {
  for (const int64_t at : {0, 5, 18}) {
    for (const int64_t inner : {1, 2}) {
      const Tensor x = RandomFloats({19, inner}, 2);
      std::fill_n(x.data<float>() + at * inner, inner, kNan);
      for (const char* op : {"ReduceMax", "ReduceMin"}) {
        ExpectEqual(RunOperator(op, 18, {x, Int64s({0})}),
                    Floats({1, inner}, std::vector<float>(inner, kNan)));
      }
      for (const char* op : {"ArgMax", "ArgMin"}) {
        ExpectEqual(RunOperator(op, 13, {x}), Int64s({1, inner}, Ints(inner, at)));
      }
    }
  }
}

TEST_CASE("Positions of extremes break ties as asked") {
  const std::pair<ElementType, int64_t> cases[] = {
      {kFloat32, 70}, {kFloat32, 5}, {kFloat64, 70}, {kInt8, 5}, {kInt64, 5}};
  for (const auto& [type, columns] : cases) {
    const Shape shape{4, 21, columns};
    const Tensor x = Numbers(type, shape, NumbersOf(RandomTensor(kInt32, shape, 3, -3, 3)));
    for (const int axis : {1, 2}) {
      const auto expect = [&](const char* op, int last, double sign) {
        ExpectEqual(RunOperator(op, 13, {x}, {{"axis", axis}, {"select_last_index", last}}),
                    MapLines(x, axis, kInt64, [=](const Line& line) {
                      size_t best = 0;
                      for (size_t i = 1; i < line.size(); ++i) {
                        if (sign * (line[i] - line[best]) + 0.5 * last > 0) best = i;
                      }
                      return Line{static_cast<double>(best)};
                    }));
      };
      for (const int last : {0, 1}) {
        expect("ArgMax", last, 1);
        expect("ArgMin", last, -1);
      }
    }
  }
}

TEST_CASE("TopK is the start of a stable sort") {
  const std::pair<ElementType, Shape> cases[] = {{kFloat32, {2, 900, 1}}, {kFloat32, {2, 40, 6}},
                                                 {kFloat32, {70, 9, 1}},  {kInt64, {2, 900, 3}},
                                                 {kInt32, {2, 900, 1}},   {kFloat64, {1, 300, 1}}};
  for (const auto& [type, shape] : cases) {
    std::vector<double> values = NumbersOf(RandomTensor(kInt32, shape, 4, -200, 200));
    for (size_t i = 5; IsFloat(type) && i < values.size(); i += 211) values[i] = kNan;
    const Tensor x = Numbers(type, shape, values);
    for (const int64_t k : {0, 1, 7, 30, 200, 900}) {
      if (k > shape[1]) continue;
      for (const int largest : {0, 1}) {
        const auto sorted = [&](ElementType result_type, bool positions) {
          return MapLines(x, 1, result_type, [=](const Line& line) {
            std::vector<int> order(line.size());
            std::iota(order.begin(), order.end(), 0);
            std::ranges::stable_sort(order, {}, [&](int i) {
              return (std::isnan(line[i]) ? kInfinity : line[i]) * (largest ? -1 : 1);
            });
            Line top;
            for (int i = 0; i < k; ++i) top.push_back(positions ? order[i] : line[order[i]]);
            return top;
          });
        };
        const Tensors top =
            RunOperator("TopK", 11, {x, Int64s({k})}, {{"axis", 1}, {"largest", largest}}, 2);
        ExpectEqual(top[0], sorted(type, false));
        ExpectEqual(top[1], sorted(kInt64, true));
      }
    }
  }
  ExpectEqual(RunOperator("TopK", 1, {Floats({3}, {1, kNan, 2})}, {{"k", 2}}, 2)[1],
              Int64s({1, 2}));
}

TEST_CASE("Bytes and bools have their extremes along any axis") {
  for (const ElementType type : {kUint8, kInt8, kBool}) {
    const Tensor x = type == kBool
                         ? RandomTensor(type, {3, 2, 70}, 8, 0, 1)
                         : RandomTensor(type, {3, 37, 70}, 8, type == kInt8 ? -128 : 0, 127);
    for (const int64_t axis : {1, 2}) {
      ExpectEqual(
          RunOperator("ReduceMax", 20, {x, Int64s({axis})}),
          MapLines(x, axis, type, [](const Line& line) { return Line{std::ranges::max(line)}; }));
      ExpectEqual(
          RunOperator("ReduceMin", 20, {x, Int64s({axis})}),
          MapLines(x, axis, type, [](const Line& line) { return Line{std::ranges::min(line)}; }));
    }
  }
  ExpectEqual(RunOperator("ReduceMin", 20, {Tensor(kBool, {0, 2}), Int64s({0})}),
              Numbers(kBool, {1, 2}, {1, 1}));
}

TEST_CASE("Running sums go either way along any axis") {
  const Tensor x = RandomTensor(kInt32, {2, 5, 19}, 5, -9, 9);
  for (const int64_t axis : {0, 1, 2}) {
    ExpectEqual(
        RunOperator("CumSum", 14, {x, Tensor::Scalar(axis)}, {{"exclusive", 1}, {"reverse", 1}}),
        MapLines(x, axis, kInt32, [](Line line) {
          std::exclusive_scan(line.rbegin(), line.rend(), line.rbegin(), 0.0);
          return line;
        }));
  }
}

TEST_CASE("Softmax agrees with a plain loop along any axis") {
  const auto log_softmax = [](Line line) {
    const double max = std::ranges::max(line);
    double sum = 0;
    for (const double x : line) sum += std::exp(x - max);
    for (double& x : line) x -= max + std::log(sum);
    return line;
  };
  for (const Shape& shape : kShapes) {
    const Tensor x = RandomTensor(shape[1] == 17 ? kFloat64 : kFloat32, shape, 6, 990, 1010);
    for (const int axis : {0, 1, 2}) {
      ExpectClose(RunOperator("LogSoftmax", 13, {x}, {{"axis", axis}}),
                  MapLines(x, axis, x.type(), log_softmax));
      ExpectClose(RunOperator("Softmax", 13, {x}, {{"axis", axis}}),
                  MapLines(x, axis, x.type(), [&](Line line) {
                    line = log_softmax(line);
                    for (double& value : line) value = std::exp(value);
                    return line;
                  }));
    }
  }
}

TEST_CASE("Softmax and its kin treat infinities and old axes as defined") {
  ExpectEqual(RunOperator("Softmax", 13, {Floats({2, 2}, {-kInfinity, 3, kNan, 3})}),
              Floats({2, 2}, {0, 1, kNan, kNan}));
  const Tensor infinities = Floats({2, 2}, {-kInfinity, -kInfinity, 1, kInfinity});
  ExpectEqual(RunOperator("ReduceLogSumExp", 18, {infinities, Int64s({1})}),
              Floats({2, 1}, {-kInfinity, kInfinity}));
  const Tensor x = Floats({1, 2, 2}, {1, 2, 4, 3});
  ExpectEqual(RunOperator("Hardmax", 11, {x}), Floats({1, 2, 2}, {0, 0, 1, 0}));
  ExpectEqual(RunOperator("Hardmax", 13, {x}), Floats({1, 2, 2}, {0, 1, 1, 0}));
}

TEST_CASE("Reductions name what is wrong with their operands") {
  const Tensor x = RandomFloats({2, 3}, 7);
  EXPECT_ERROR(RunOperator("ReduceSum", 13, {x, Int64s({2})}), "axis 2 is out of range");
  EXPECT_ERROR(RunOperator("CumSum", 14, {x, Int64s({0, 1})}), "one number");
  EXPECT_ERROR(RunOperator("ArgMax", 13, {Tensor(kFloat32, {0, 2})}), "no element to choose");
  EXPECT_ERROR(RunOperator("TopK", 11, {x, Int64s({4})}, {}, 2), "k is 4");
  EXPECT_ERROR(RunOperator("TopK", 11, {x, Int64s({-1})}, {}, 2), "k is -1");
  EXPECT_ERROR(RunOperator("NegativeLogLikelihoodLoss", 13, {x, Int64s({0, 3})}), "label 3");
  EXPECT_ERROR(RunOperator("SoftmaxCrossEntropyLoss", 13, {x, Int64s({0})}), "shape [2]");
}

}  // namespace
}  // namespace sanderling
