#include <algorithm>
#include <array>
#include <catch2/catch_test_macros.hpp>
#include <vector>

#include "base/format.h"
#include "support/dice.h"
#include "support/run_model.h"

namespace sanderling {
namespace {

using enum ElementType;

struct ConvCase {
  bool transposed = false;
  int64_t batch = 1;
  int64_t groups = 1;
  int64_t inputs = 1;  // In each group.
  int64_t outputs = 1;
  Ints image;
  Ints kernel;
  Ints strides;
  Ints dilations;
  Ints pads;
  bool bias = true;
  ElementType type = kFloat32;
  bool is_sparse = false;  // Whether most of the input is zero.

  int64_t OutputSize(size_t axis) const {
    const int64_t span = (kernel[axis] - 1) * dilations[axis] + 1;
    const int64_t padding = pads[axis] + pads[axis + image.size()];
    if (transposed) return (image[axis] - 1) * strides[axis] + span - padding;
    return image[axis] + padding < span ? 0 : (image[axis] + padding - span) / strides[axis] + 1;
  }
};

Shape Prefixed(int64_t first, int64_t second, const Ints& rest) {
  Shape shape{first, second};
  for (const int64_t size : rest) shape.push_back(size);
  return shape;
}

// Small integers, whose sums are exact in any order.
Tensor WholeNumbers(ElementType type, const Shape& shape, uint32_t seed) {
  return Numbers(type, shape, NumbersOf(RandomTensor(kInt32, shape, seed, -3, 3)));
}

// The position among `far` that `tap` reaches from `position` among `near`, or -1.
int64_t Reached(const ConvCase& c, const Ints& near, const Ints& far, int64_t position,
                int64_t tap) {
  int64_t reached = 0;
  int64_t step = 1;
  for (size_t axis = near.size(); axis-- > 0;) {
    const int64_t index = position % near[axis] * c.strides[axis] - c.pads[axis] +
                          tap % c.kernel[axis] * c.dilations[axis];
    if (index < 0 || index >= far[axis]) return -1;
    reached += index * step;
    step *= far[axis];
    position /= near[axis];
    tap /= c.kernel[axis];
  }
  return reached;
}

Tensor Reference(const ConvCase& c, const Tensors& operands) {
  Ints sizes;
  for (size_t axis = 0; axis < c.image.size(); ++axis) sizes.push_back(c.OutputSize(axis));
  const Shape shape = Prefixed(c.batch, c.groups * c.outputs, sizes);
  const size_t pixels = shape.Count(2);
  const size_t image = Shape(c.image).Count();
  const size_t taps = Shape(c.kernel).Count();
  // Each pair of an output and an input pixel, and the tap between them.
  std::vector<std::array<size_t, 3>> links;
  for (size_t tap = 0; tap < taps; ++tap) {
    for (size_t p = 0; p < (c.transposed ? image : pixels); ++p) {
      const int64_t q =
          c.transposed ? Reached(c, c.image, sizes, p, tap) : Reached(c, sizes, c.image, p, tap);
      const auto other = static_cast<size_t>(q);
      if (q >= 0) links.push_back({c.transposed ? other : p, c.transposed ? p : other, tap});
    }
  }
  const std::vector<double> x = NumbersOf(operands[0]);
  const std::vector<double> w = NumbersOf(operands[1]);
  std::vector<double> y(shape.Count());
  for (size_t plane = 0; plane < shape.Count(0, 2); ++plane) {
    const size_t channel = plane % shape[1];
    const size_t group = channel / c.outputs;
    double* sums = y.data() + plane * pixels;
    std::fill_n(sums, pixels, c.bias ? operands[2].NumberAt(channel) : 0);
    for (size_t k = 0; k < c.inputs; ++k) {
      const double* input = x.data() + (plane / c.outputs * c.inputs + k) * image;
      const size_t filter = c.transposed ? (group * c.inputs + k) * c.outputs + channel % c.outputs
                                         : channel * c.inputs + k;
      const double* weights = w.data() + filter * taps;
      for (const auto& [to, from, tap] : links) sums[to] += input[from] * weights[tap];
    }
  }
  return Numbers(c.type, shape, y);
}

// Runs with the weights fed and constant, alone and before a residual and a clamp, which are fused.
void Check(const ConvCase& c) {
  for (size_t axis = 0; axis < c.image.size(); ++axis) {
    if (c.OutputSize(axis) <= 0) return;
  }
  INFO(
      Format("transposed={} batch={} groups={} channels={}>{} image={} kernel={} strides={} "
             "dilations={} pads={}",
             c.transposed, c.batch, c.groups, c.inputs, c.outputs, c.image, c.kernel, c.strides,
             c.dilations, c.pads));
  const Shape filter = c.transposed ? Prefixed(c.groups * c.inputs, c.outputs, c.kernel)
                                    : Prefixed(c.groups * c.outputs, c.inputs, c.kernel);
  const Tensors operands{WholeNumbers(c.type, Prefixed(c.batch, c.groups * c.inputs, c.image), 1),
                         WholeNumbers(c.type, filter, 2),
                         WholeNumbers(c.type, {c.groups * c.outputs}, 3)};
  if (c.is_sparse) {
    for (float& x : operands[0].span<float>()) x = x == 3 ? x : 0;
  }
  const Tensor expected = Reference(c, operands);
  const Tensor residual = WholeNumbers(c.type, expected.shape(), 4);
  std::vector<double> finished = NumbersOf(expected);
  for (size_t i = 0; i < finished.size(); ++i) {
    finished[i] = std::max(finished[i], 0.0) + residual.NumberAt(i);
  }

  ModelWriter model;
  const ValueName x = model.InputLike(operands[0]);
  const auto convolve = [&](const ValueName& weights) {
    return model.Add(c.transposed ? "ConvTranspose" : "Conv",
                     {x, weights, c.bias ? model.Constant(operands[2]) : ""},
                     {{"group", c.groups},
                      {"strides", c.strides},
                      {"dilations", c.dilations},
                      {"pads", c.pads}});
  };
  model.Output(convolve(model.InputLike(operands[1])));
  const ValueName rectified = model.Add("Relu", {convolve(model.Constant(operands[1]))});
  model.Output(model.Add("Add", {rectified, model.Constant(residual)}));

  const Tensors results = Run(model, {operands[0], operands[1]});
  ExpectEqual(results[0], expected);
  // Winograd's error is some millionths of the largest sums, which are in the hundreds.
  ExpectClose(results[1], Numbers(c.type, expected.shape(), finished), {.absolute = 1e-3});
}

ConvCase AnyCase(Dice& dice, bool transposed) {
  const auto rank = static_cast<size_t>(dice.Between(1, 3));
  return {.transposed = transposed,
          .batch = dice.Between(1, 2),
          .groups = dice.Chance(2) ? 1 : dice.Between(2, 5),
          .inputs = dice.Chance(3) ? 1 : dice.Between(1, 6),
          .outputs = dice.Chance(3) ? 1 : dice.Between(1, 13),
          .image = dice.Several(rank, 1, (transposed ? 9 : 18) / static_cast<int64_t>(rank)),
          .kernel = dice.Several(rank, 1, rank == 3 ? 2 : 4),
          .strides = dice.Several(rank, 1, 3),
          .dilations = dice.Several(rank, 1, dice.Between(1, 2)),
          .pads = dice.Several(2 * rank, 0, dice.Between(0, 3)),
          .bias = dice.Chance(2),
          .type = dice.Chance(8) ? kFloat64 : kFloat32};
}

ConvCase Square(int64_t kernel, int64_t stride, int64_t inputs, int64_t outputs, Ints image) {
  return {.inputs = inputs,
          .outputs = outputs,
          .image = std::move(image),
          .kernel = {kernel, kernel},
          .strides = {stride, stride},
          .dilations = {1, 1},
          .pads = Ints(4, kernel / 2)};
}

TEST_CASE("Convolutions of any geometry agree with plain loops") {
  Dice dice;
  for (int i = 0; i < 240; ++i) Check(AnyCase(dice, i % 2 == 1));
}

TEST_CASE("Depthwise convolutions agree with plain loops at every edge") {
  Dice dice;
  for (int i = 0; i < 80; ++i) {
    ConvCase c = Square(dice.Between(1, 5) * 2 + 1, dice.Between(1, 2), 1, dice.Chance(4) ? 2 : 1,
                        {dice.Between(1, 4), dice.Between(1, 45)});
    c.groups = dice.Between(2, 9);
    c.batch = dice.Between(1, 2);
    c.bias = i % 2 == 0;
    if (i % 3 == 0) c.pads = dice.Several(4, 0, 12);
    Check(c);
  }
}

TEST_CASE("Winograd convolutions agree with plain loops at every edge") {
  Dice dice;
  for (int i = 0; i < 30; ++i) {
    ConvCase c = Square(i % 3 == 0 ? 5 : 3, 1, dice.Between(14, 19), dice.Between(14, 19),
                        dice.Several(2, 10, 16));
    if (i % 4 == 0) c.dilations = dice.Several(2, 1, 2);
    c.batch = dice.Between(1, 2);
    c.bias = i % 2 == 0;
    c.pads = dice.Several(4, 0, 2);
    Check(c);
  }
}

TEST_CASE("Dilated and long depthwise convolutions agree with plain loops") {
  Dice dice;
  for (int i = 0; i < 40; ++i) {
    Check({.batch = dice.Between(1, 2),
           .groups = dice.Between(4, 9),
           .image = {dice.Between(1, 3), dice.Between(20, 90)},
           .kernel = {dice.Between(1, 2), dice.Between(1, 14)},
           .strides = {1, 1},
           .dilations = {dice.Between(1, 2), dice.Between(1, 5)},
           .pads = dice.Several(4, 0, 9)});
  }
}

TEST_CASE("Winograd convolutions along one axis agree with plain loops") {
  Dice dice;
  for (int i = 0; i < 60; ++i) {
    const bool is_strided = i % 3 == 0;
    ConvCase c{.batch = dice.Between(1, 2),
               .inputs = is_strided ? dice.Between(5, 9) : dice.Between(13, 18),
               .outputs = dice.Between(17, 22),
               .image = {dice.Between(1, 3), dice.Between(60, 110)},
               .kernel = {dice.Between(1, 2), dice.Between(2, 14) + (is_strided ? 8 : 0)},
               .strides = {dice.Between(1, 2), is_strided ? dice.Between(2, 3) : 1},
               .dilations = {dice.Between(1, 2), is_strided ? 1 : dice.Between(1, 3)},
               .pads = {dice.Between(0, 1), dice.Between(0, 9), 0, dice.Between(0, 9)},
               .bias = i % 2 == 0};
    if (i % 4 == 1) {
      for (Ints* sizes : {&c.image, &c.kernel, &c.strides, &c.dilations, &c.pads}) {
        std::ranges::reverse(*sizes);
      }
    }
    Check(c);
  }
  const auto line = [](int64_t length, int64_t taps, int64_t inputs, int64_t outputs) {
    return ConvCase{false, 1, 1, inputs, outputs, {length}, {taps}, {1}, {1}, {taps / 2, 1}};
  };
  Check(line(1300, 9, 12, 12));
  Check(line(60, 3, 130, 140));
}

TEST_CASE("Convolutions with few outputs in a group agree with plain loops") {
  Dice dice;
  for (int i = 0; i < 60; ++i) {
    ConvCase c = AnyCase(dice, /*transposed=*/i % 5 == 0);
    const auto rank = static_cast<int64_t>(c.image.size());
    c.type = kFloat32;
    c.outputs = dice.Between(1, 4);
    c.image =
        dice.Several(rank, rank == 1 ? 300 : 50 / rank / rank, rank == 1 ? 900 : 24 / (rank - 1));
    if (rank == 1) c.kernel = {dice.Between(3, 30)};
    Check(c);
  }
  Check(Square(3, 1, 5, 1, {130, 70}));
}

TEST_CASE("Convolutions of inputs that are mostly zero agree with plain loops") {
  for (ConvCase c : {Square(3, 2, 24, 68, {13, 15}), Square(1, 2, 40, 64, {13, 15})}) {
    c.is_sparse = true;
    Check(c);
  }
}

TEST_CASE("Convolutions too large for one block agree with plain loops") {
  Check(Square(3, 1, 16, 9, {62, 70}));
  Check(Square(3, 1, 150, 13, {8, 12}));
  Check(Square(3, 2, 40, 2, {90, 41}));
  Check(Square(1, 2, 40, 3, {90, 41}));
}

TEST_CASE("Convolutions with many filters agree with plain loops at any number of channels") {
  for (const int inputs : {1, 2, 3, 6, 61}) {
    ConvCase c = Square(3, 2, inputs, 35, {5, 7});
    Check(c);
    c.dilations = {2, 2};
    Check(c);
  }
}

TEST_CASE("Automatic padding puts the odd element where it is told") {
  const Tensors operands{Floats({1, 1, 4}, {1, 2, 3, 4}), Floats({1, 1, 3}, {1, 10, 100})};
  const auto run = [&](const char* op_type, const char* mode) {
    return RunOperator(op_type, 22, operands,
                       {{"auto_pad", mode}, {"strides", Ints{2}}, {"kernel_shape", Ints{3}}});
  };
  ExpectEqual(run("Conv", "SAME_UPPER"), Floats({1, 1, 2}, {321, 43}));
  ExpectEqual(run("Conv", "SAME_LOWER"), Floats({1, 1, 2}, {210, 432}));
  ExpectEqual(run("Conv", "VALID"), Floats({1, 1, 1}, {321}));
  ExpectEqual(run("ConvTranspose", "SAME_UPPER"),
              Floats({1, 1, 8}, {1, 10, 102, 20, 203, 30, 304, 40}));
  ExpectEqual(run("ConvTranspose", "SAME_LOWER"),
              Floats({1, 1, 8}, {10, 102, 20, 203, 30, 304, 40, 400}));
}

TEST_CASE("A convolution over nothing gives its bias") {
  const Tensor bias = Floats({1}, {5});
  for (const char* op_type : {"Conv", "ConvTranspose"}) {
    const bool transposed = std::string_view(op_type) != "Conv";
    const Tensor weights = Floats(transposed ? Shape{0, 1, 1} : Shape{1, 0, 1}, {});
    ExpectEqual(RunOperator(op_type, 22, {Floats({1, 0, 2}, {}), weights, bias},
                            {{"kernel_shape", Ints{1}}}),
                Floats({1, 1, 2}, {5, 5}));
  }
  ExpectEqual(RunOperator("Conv", 22, {Floats({1, 1, 0}, {}), Floats({1, 1, 1}, {2}), bias},
                          {{"pads", Ints{1, 1}}}),
              Floats({1, 1, 2}, {5, 5}));
}

TEST_CASE("A convolution names what does not fit") {
  const auto run = [](const Shape& filter, const AttributeList& attributes) {
    return RunOperator("Conv", 22, {RandomFloats({1, 4, 5}, 1), RandomFloats(filter, 2)},
                       attributes);
  };
  EXPECT_ERROR(run({2, 3, 1}, {}), "the input has 4 channels but the weights expect 3");
  EXPECT_ERROR(run({3, 2, 1}, {{"group", 2}}), "do not divide into 2 groups");
  EXPECT_ERROR(run({2, 4, 1}, {{"group", 0}}), "group is 0");
  EXPECT_ERROR(run({2, 4, 6}, {}), "the window spans 6");
  EXPECT_ERROR(run({2, 4, 1}, {{"strides", Ints{0}}}), "strides [0]");
  EXPECT_ERROR(run({2, 4, 1}, {{"pads", Ints{-1, 0}}}), "pads [-1,0]");
  EXPECT_ERROR(run({2, 4, 1}, {{"dilations", Ints{1, 1}}}), "dilations has 2 values");
  EXPECT_ERROR(run({2, 4, 1}, {{"kernel_shape", Ints{2}}}), "kernel_shape is [2]");
  EXPECT_ERROR(run({2, 4, 1}, {{"pads", Ints{INT32_MAX, INT32_MAX}}, {"strides", Ints{INT32_MAX}}}),
               "the window reaches past");
}

}  // namespace
}  // namespace sanderling
