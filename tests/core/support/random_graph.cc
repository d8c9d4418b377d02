#include "support/random_graph.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace sanderling {
namespace {

using enum ElementType;

class Generator : Drawing {
 public:
  explicit Generator(uint32_t seed) : Drawing(seed) {}

  std::vector<Drawn> Draw() {
    const ElementType type = AnyType();
    for (size_t i = 1 + Below(2); i > 0; --i) values_.push_back({NewInput(type)});
    for (int step = 0; step < 10; ++step) {
      const Drawn x = Chance(4) ? AnyValue() : values_.back();
      try {
        const Drawn next = Step(x);
        const size_t count = next.expression.value().count();
        if (count < 2000 && Magnitude(next.expression) < Limit(next)) values_.push_back(next);
      } catch (const Error&) {
        continue;  // The operands did not fit.
      }
    }
    return SomeOutputs();
  }

 private:
  ElementType AnyType() {
    return OneOf({kFloat32, kFloat32, kFloat32, kFloat32, kFloat64, kFloat16, kInt32, kInt64, kInt8,
                  kUint8, kUint16, kUint32, kUint64});
  }

  // Floats stay far from overflow, where rounding would decide between a number and infinity.
  static double Limit(const Drawn& x) {
    const ElementType type = x.expression.type();
    return !IsFloat(type) ? INFINITY : type == kFloat16 ? 200 : 1e9;
  }

  Expression NewInput(ElementType type) {
    DeclaredShape shape;
    for (size_t axis = Chance(10) ? 0 : 1 + Below(3); axis > 0; --axis) {
      shape.push_back(OneOf<DeclaredSize>({1, 2, 3, 4, "n", "m", "m"}));
    }
    return Input(type, shape);
  }

  // Mostly a scalar; else with some sizes of `x`, or one that broadcasts it.
  Expression ConstantFor(const Expression& x, std::initializer_list<double> choices) {
    Shape shape;
    if (Chance(3)) {
      if (Chance(3)) shape.push_back(Between(1, 2));
      for (const int64_t size : x.value().shape()) shape.push_back(Chance(2) ? size : 1);
    }
    std::vector<double> elements(shape.Count(), OneOf(choices));
    if (!elements.empty() && Chance(4)) elements.back() = OneOf(choices);
    return Numbers(x.type(), shape, elements);
  }

  // `result` may round on its own, and carries `inherited` from its operands.
  static Drawn Rounded(const Expression& result, double inherited) {
    if (!IsFloat(result.type())) return {result};
    const int bits = result.type() == kFloat16 ? 9 : result.type() == kFloat32 ? 21 : 50;
    return {result, inherited + std::ldexp(Magnitude(result) + inherited + 1e-4, -bits)};
  }

  Drawn Step(const Drawn& x) {
    const ElementType type = x.expression.type();
    switch (Below(13)) {
      case 0:
      case 1:
      case 2:
        return WithConstant(x);
      case 3:
        return WithValue(x);
      case 4:
        return IsFloat(type) ? Steep(x) : Drawn{Rotation(x.expression)};
      case 5:
        return Recast(x);
      case 6:
        return Branching(x);
      case 7:
        return Requantized(x);
      default: {
        const MoveKind kind = AnyMove();
        Drawn moved{Move(x.expression, kind), x.error};
        if (Chance(2)) return moved;
        values_.push_back(moved);
        return {Move(moved.expression, kind), x.error};
      }
    }
  }

  Drawn WithConstant(const Drawn& x) {
    const Expression c = ConstantFor(x.expression, {0, 0, -0.0, 1, 1, -1, 2, 4, 8, 3, -4, 0.5});
    const std::string op_type = OneOf({"Add", "Sub", "Mul", "Div"});
    const bool swapped = Chance(3);
    if (x.error != 0) {
      // Rounding may not decide what a zero divides, or the sign of an infinity.
      const std::vector<double> numbers = NumbersOf(c.value());
      Require(op_type != "Div" || (!swapped && std::ranges::count(numbers, 0) == 0), "too steep");
    }
    const double gain = op_type == "Mul" ? Magnitude(c) : op_type == "Div" ? 2 : 1;
    return Rounded(
        swapped ? Arithmetic(op_type, c, x.expression) : Arithmetic(op_type, x.expression, c),
        gain * x.error);
  }

  Drawn WithValue(const Drawn& x) {
    const Drawn y = Chance(3) ? x : AnyValue();
    Require(x.expression.type() == y.expression.type(), "the types differ");
    if (Chance(2)) {
      return Rounded(Arithmetic(OneOf({"Add", "Sub"}), x.expression, y.expression),
                     x.error + y.error);
    }
    Require(x.error + y.error == 0, "rounding may decide whether an infinity meets a zero");
    return Rounded(x.expression * y.expression, 0);
  }

  // Functions that would magnify an error without bound.
  Drawn Steep(const Drawn& x) {
    Require(x.error == 0, "too steep");
    if (Chance(2)) {
      return Rounded(Power(x.expression, ConstantFor(x.expression, {1, 2, 3, 0.5, -1})), 0);
    }
    Drawn result = Rounded(Operator("Sqrt", {x.expression}), 0);
    for (size_t i = Below(3); i > 0; --i) {
      values_.push_back(result);
      const Expression& root = result.expression;
      result = Rounded(Chance(2) ? 1 / root : Operator("Reciprocal", {root}), 0);
      result.error *= 3;
    }
    return result;
  }

  Expression Rotation(const Expression& x) {
    const int width = BitWidth(x.type());
    const auto amount = static_cast<double>(Between(0, width));
    const Expression high = ShiftedLeft(x, ConstantFor(x, {amount, amount, amount, 1}));
    const Expression low = ShiftedRight(x, width - amount + (Chance(5) ? 1 : 0));
    if (Chance(5)) values_.push_back({high});
    return Arithmetic(OneOf({"BitwiseOr", "BitwiseXor", "Add", "BitwiseAnd"}), low, high);
  }

  Drawn Recast(Drawn x) {
    for (size_t i = 1 + Below(2); i > 0; --i) {
      const ElementType type = AnyType();
      Require(x.error == 0 || IsFloat(type), "rounding may cross an integer");
      Require(!IsFloat(type) || x.error == 0 || Magnitude(x.expression) < 200, "it may overflow");
      const Expression cast = As(type, x.expression);
      x = x.error == 0 ? Drawn{cast} : Rounded(cast, x.error);
    }
    return x;
  }

  // The scale and the zero point of a quantised tensor.
  struct Coding {
    Expression scale;
    Expression zero;
  };

  Coding AnyCoding(ElementType type) {
    return {Number(kFloat32, OneOf({0.25, 0.25, 0.1, 3.0})), Number(type, OneOf({0, 0, 3, 100}))};
  }

  static Expression Recoded(const char* op_type, const Expression& x, const Coding& coding) {
    return Operator(op_type, {x, coding.scale, coding.zero});
  }

  // Dequantize, a few exact operators, Quantize.
  Drawn Requantized(const Drawn& x) {
    Require(x.error == 0, "rounding may cross a step");
    const bool is_coded = x.expression.type() == kInt8 || x.expression.type() == kUint8;
    const auto any_type = [&] { return OneOf({kUint8, kUint8, kInt8, kInt8, kInt16}); };
    const Coding coding = AnyCoding(is_coded ? x.expression.type() : any_type());
    const Expression coded =
        is_coded ? x.expression : Recoded("QuantizeLinear", As(kFloat32, x.expression), coding);
    Expression real = Recoded("DequantizeLinear", coded, coding);
    for (size_t i = Below(3); i > 0; --i) {
      if (Chance(6)) values_.push_back({real});
      real = BetweenCodings(real);
    }
    return {Recoded("QuantizeLinear", real, Chance(2) ? coding : AnyCoding(any_type()))};
  }

  Expression BetweenCodings(const Expression& x) {
    if (Chance(3)) return Move(x, AnyMove());
    if (Chance(2)) return Of(OneOf({"Ceil", "Relu", "Abs", "Round", "Sigmoid"}), x);
    Shape shape = x.value().shape();
    for (int64_t& size : shape) size = Chance(4) ? 1 : size;
    const ElementType type = OneOf({kUint8, kInt8});
    const Expression bytes = Input(RandomTensor(type, shape, NewSeed(), 0, 127),
                                   DeclaredShape(shape.begin(), shape.end()));
    return Arithmetic(OneOf({"Add", "Sub", "Mul", "Div"}), x,
                      Recoded("DequantizeLinear", bytes, AnyCoding(type)));
  }

  Drawn Branching(const Drawn& x) {
    const bool taken = Chance(2);
    const Tensor flag = Tensor::Scalar(taken);
    const Expression condition = Chance(2) ? Expression(flag) : Input(flag, {});
    const Drawn other = Chance(2) ? WithConstant(x) : AnyValue();
    Require(other.expression.type() == x.expression.type(), "the types differ");
    return {Branch(condition, x.expression, other.expression), (taken ? x : other).error};
  }
};

}  // namespace

std::vector<Drawn> RandomGraph(uint32_t seed) { return Generator(seed).Draw(); }

}  // namespace sanderling
