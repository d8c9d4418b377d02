#include <algorithm>
#include <numbers>

#include "base/error.h"
#include "support/random_graph.h"

namespace sanderling {
namespace {

class NetworkGenerator : Drawing {
 public:
  explicit NetworkGenerator(uint32_t seed) : Drawing(seed) {}

  std::vector<Drawn> Draw() {
    DeclaredShape shape;
    for (size_t axis = OneOf({2, 3, 3, 4, 4, 4}); axis > 0; --axis) {
      shape.push_back(OneOf<DeclaredSize>({1, 2, 3, 4, 4, 6, "n", "m"}));
    }
    Keep(FiniteInput(shape));
    for (int step = 0; step < 9; ++step) {
      const Expression x = (Chance(6) ? AnyValue() : values_.back()).expression;
      const size_t count = values_.size();
      try {
        Keep(Layer(x));
      } catch (const Error&) {
        values_.resize(count);
      }
    }
    return SomeOutputs();
  }

 private:
  // Every layer is well conditioned, so rounding stays far below this share of the largest value,
  // and a wrong axis or constant far above.
  static constexpr double kRelativeError = 2e-4;

  Expression Keep(const Expression& x) {
    const double magnitude = Magnitude(x);
    Require(x.value().count() > 0 && x.value().count() < 3000 && magnitude < 30, "out of hand");
    largest_ = std::max(largest_, magnitude);
    values_.push_back({x, kRelativeError * largest_});
    return x;
  }

  // Now and then an inner value of a pattern gets other users.
  Expression Inner(const Expression& x) { return Chance(8) ? Keep(x) : x; }
  // Now and then a constant of a pattern is off.
  double Usually(double value) { return Chance(10) ? value * 1.25 : value; }

  Expression Weights(const Shape& shape) {
    return RandomTensor(ElementType::kFloat32, shape, NewSeed(), -0.7, 0.7);
  }

  int64_t AnyAxis(const Expression& x) {
    const auto rank = static_cast<int64_t>(x.value().rank());
    return Between(-rank, rank - 1);
  }
  int64_t UsuallyLastAxis(const Expression& x) { return Chance(4) ? AnyAxis(x) : -1; }

  // One value, one for each place along some axis, or one for each element.
  Expression WeightsFor(const Expression& x) {
    const Shape& sizes = x.value().shape();
    if (Chance(6)) return Weights(sizes);
    if (Chance(5)) return Weights(Shape::Filled(Below(sizes.size() + 2), 1));
    const size_t axis = ResolveAxis(OneOf<int64_t>({-1, 1, AnyAxis(x)}), sizes.size());
    Shape shape = Shape::Filled(sizes.size() - axis, 1);
    shape[0] = sizes[axis];
    return Weights(shape);
  }

  Expression Layer(const Expression& x) {
    Require(x.value().rank() >= 2, "too few axes");
    const Shape& shape = x.value().shape();
    switch (Below(16)) {
      case 0:
      case 1:
      case 2:
        return Convolution(x);
      case 3:
        return AnyProduct(x);
      case 4:
      case 5:
        return Arithmetic(OneOf({"Add", "Mul", "Mul", "Sub", "Max"}), x, WeightsFor(x));
      case 6:
        return Arithmetic(OneOf({"Add", "Sub", "Mul"}), AnyValue().expression, x);
      case 7:
      case 8:
        return Activation(x);
      case 9:
        return Normalization(x);
      case 10:
        return Attention(x);
      case 11:
        return Summary(x);
      case 12:
        if (shape[1] % 2 != 0 || shape.size() != 4) return Move(x, kTransposing);
        return ShuffledChannels(x);
      default:
        return Move(x, AnyMove());
    }
  }

  Expression Convolution(const Expression& x) {
    Require(x.value().rank() >= 3, "no spatial axis");
    const int64_t channels = x.value().shape()[1];
    const int64_t groups = OneOf<int64_t>({1, 1, channels, 2});
    const int64_t per_group = Between(1, 3);
    const bool transposed = Chance(4);
    Shape filter =
        transposed ? Shape{channels, per_group} : Shape{groups * per_group, channels / groups};
    const int64_t taps = Between(1, 3);
    while (filter.size() < x.value().rank()) filter.push_back(taps);
    Expressions inputs = {Chance(4) ? Inner(Move(x, kPadding)) : x, Weights(filter)};
    if (Chance(2)) inputs.push_back(Weights({groups * per_group}));
    const size_t spatial_rank = filter.size() - 2;
    return Operator(transposed ? "ConvTranspose" : "Conv", inputs,
                    {{"group", groups},
                     {"pads", Ints(2 * spatial_rank, Chance(3) ? 0 : taps / 2)},
                     {"strides", Ints(spatial_rank, OneOf({1, 1, 2}))}});
  }

  Expression AnyProduct(const Expression& x) {
    const int64_t depth = x.value().shape().back();
    if (Chance(4)) return Product(x, Flipped(x));
    if (Chance(8)) return Product(x, Weights({depth}));
    if (Chance(6)) return Product(Weights({x.value().shape()[x.value().rank() - 2]}), x);
    if (Chance(8)) return Product(x, Weights({2, depth, 3}));
    return Product(x, Weights({depth, Between(1, 5)}));
  }

  static Expression Flipped(const Expression& x) {
    Ints permutation;
    while (permutation.size() < x.value().rank()) permutation.push_back(std::ssize(permutation));
    std::swap(permutation.back(), permutation[permutation.size() - 2]);
    return Turned(x, permutation);
  }

  Expression Activation(const Expression& x) {
    const auto clip = [](const Expression& y, double low, double high) {
      return Operator("Clip", {y, Number(y.type(), low), Number(y.type(), high)});
    };
    switch (Below(6)) {
      case 0:
        return x * Inner(Operator("Sigmoid", {Chance(2) ? x : x * 1.702}));
      case 1: {
        const Expression erf = Inner(Operator("Erf", {x / Usually(std::numbers::sqrt2)}));
        return x * (erf + 1) * Usually(0.5);
      }
      case 2: {
        const Expression shifted = Inner(x + Usually(3));
        return (Chance(2) ? x * clip(shifted, 0, 6) : clip(shifted, 0, 6)) / 6;
      }
      case 3:
        return clip(x, OneOf({-0.25, 0.0, 0.5}), 0.25);
      default:
        return Operator(OneOf({"Relu", "Relu", "Tanh", "LeakyRelu", "HardSwish"}), {x});
    }
  }

  Expression Normalization(const Expression& x) {
    // With a usual epsilon, a constant row would magnify rounding three hundred times.
    constexpr double kEpsilon = 0.3;
    const Shape channels = {x.value().shape()[1]};
    if (Chance(3)) {
      return Operator("BatchNormalization",
                      {x, Weights(channels), Weights(channels), Weights(channels),
                       RandomTensor(x.type(), channels, NewSeed(), 0.5, 2)});
    }
    if (Chance(5)) {
      return Operator("InstanceNormalization", {x, Weights(channels), Weights(channels)},
                      {{"epsilon", kEpsilon}});
    }
    const auto mean = [&](const Expression& y) {
      const Ints axes = Chance(8) ? Ints{-2, -1} : Ints{UsuallyLastAxis(y)};
      return Inner(Mean(y, axes, Chance(10) ? 0 : 1));
    };
    const Expression centered = Chance(3) ? x : Inner(x - mean(x));
    const Expression spread = Operator("Sqrt", {mean(Power(centered, 2)) + kEpsilon});
    return Chance(2) ? centered / spread : centered * (1 / spread);
  }

  Expression Attention(const Expression& x) {
    const auto operand = [&] {
      return Chance(4) ? AnyValue().expression : Chance(2) ? x : x * 0.5;
    };
    Expression scores = Product(operand(), Flipped(operand()));
    for (size_t i = Below(3); i > 0; --i) {
      scores = Inner(Chance(2) ? scores / 3 : scores + WeightsFor(scores));
    }
    Require(Magnitude(scores) < 10, "the softmax is too steep");
    const Expression weights =
        Inner(Operator("Softmax", {scores}, {{"axis", UsuallyLastAxis(scores)}}));
    const Expression attention = Product(weights, operand());
    return Chance(2) ? attention : Move(Inner(attention), kTransposing);
  }

  Expression Summary(const Expression& x) {
    const size_t spatial_rank = x.value().rank() - 2;
    switch (Below(5)) {
      case 0:
        return Operator(OneOf({"ReduceMean", "ReduceMax", "ReduceSum"}), {x, Int64s({AnyAxis(x)})},
                        {{"keepdims", Between(0, 1)}});
      case 1:
        return Operator(OneOf({"Softmax", "LogSoftmax"}), {x}, {{"axis", AnyAxis(x)}});
      case 2:
        return Operator("GlobalAveragePool", {x});
      case 3:
        Require(spatial_rank > 0, "no spatial axis");
        return Operator(OneOf({"MaxPool", "AveragePool"}), {x},
                        {{"kernel_shape", Ints(spatial_rank, 2)}});
      default:
        return Operator("Resize", {x, {}, Floats({1}, {OneOf({2.0F, 1.5F})})},
                        {{"axes", Ints{AnyAxis(x)}}, {"mode", OneOf({"nearest", "linear"})}});
    }
  }

  Expression ShuffledChannels(const Expression& x) {
    const Expression halves = Int64s({2, x.value().shape()[1] / 2});
    const Expression target =
        Operator("Concat", {SizeLike(x, 0), halves, SizeLike(x, 2), SizeLike(x, 3)}, {{"axis", 0}});
    const Expression swapped = Turned(Inner(Operator("Reshape", {x, target})), {0, 2, 1, 3, 4});
    return Operator("Reshape", {swapped, Operator("Shape", {x})});
  }

  double largest_ = 1;
};

}  // namespace

std::vector<Drawn> RandomNetwork(uint32_t seed) { return NetworkGenerator(seed).Draw(); }

}  // namespace sanderling
