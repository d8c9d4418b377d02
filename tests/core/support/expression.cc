#include "support/expression.h"

#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "base/format.h"
#include "ops/elementwise/cast.h"
#include "support/reference.h"

namespace sanderling {
namespace {

Shape SampleShape(const DeclaredShape& declared) {
  Shape shape;
  for (const auto& [size, name] : declared) {
    shape.push_back(size >= 0 ? size : name == "n" ? 7 : name == "m" ? 3 : 2);
  }
  return shape;
}

template <class T>
Tensor Cycled(ElementType type, const Shape& shape, const std::vector<T>& values) {
  std::vector<T> elements(shape.Count());
  for (size_t i = 0; i < elements.size(); ++i) elements[i] = values[i % values.size()];
  return Convert(TensorOf(shape, elements), type);
}

Tensor AwkwardValues(ElementType type, const Shape& shape) {
  if (IsFloat(type)) {
    return Cycled<double>(
        type, shape, {-2.75, 3, -0.0, NAN, -INFINITY, 0, INFINITY, 0.3, 1, -1, 17.5, 1e-3, -9});
  }
  const auto highest = static_cast<int64_t>((uint64_t{1} << (BitWidth(type) - 1)) - 1);
  return Cycled<int64_t>(type, shape,
                         {-7, 7, 0, -1, highest, -highest - 1, -8, 1, 100, -3, 2, -101, 64});
}

// The values that have names in one graph, those of the graphs around it included.
using Scope = std::map<const ExpressionTerm*, ValueName>;

void CollectInputs(const Expression& expression, Expressions& inputs,
                   std::set<const ExpressionTerm*>& seen) {
  const ExpressionTerm* term = expression.term();
  if (term == nullptr || !seen.insert(term).second) return;
  for (const Expression& input : term->inputs) CollectInputs(input, inputs, seen);
  if (term->op_type == "Input") inputs.push_back(expression);
}

ValueName Emit(const Expression& expression, GraphWriter& graph, Scope& scope) {
  const ExpressionTerm* term = expression.term();
  if (term == nullptr) return "";
  if (scope.contains(term)) return scope[term];
  if (term->op_type == "Constant") return scope[term] = graph.Constant(term->value);
  ValueNames inputs;
  AttributeList attributes = term->attributes;
  if (term->op_type == "If") {
    inputs.push_back(Emit(term->inputs[0], graph, scope));
    for (const size_t branch : {1, 2}) {
      GraphWriter body = graph.Subgraph();
      Scope inner = scope;
      body.Output(body.Add("Identity", {Emit(term->inputs[branch], body, inner)}));
      attributes.emplace_back(branch == 1 ? "then_branch" : "else_branch", body);
    }
  } else {
    for (const Expression& input : term->inputs) inputs.push_back(Emit(input, graph, scope));
  }
  return scope[term] = graph.Add(term->op_type, inputs, attributes);
}

std::string ListedName(const Expression& x, std::map<const ExpressionTerm*, std::string>& names,
                       std::string& listing) {
  const ExpressionTerm* term = x.term();
  if (term == nullptr) return "_";
  if (names.contains(term)) return names[term];
  std::string operands;
  if (term->op_type == "Constant") {
    for (const double number : NumbersOf(x.value())) AppendItem(operands, ToString(number), " ");
    return Format("{}<{}>", x.value().shape(), operands);
  }
  for (const Expression& input : term->inputs)
    AppendItem(operands, ListedName(input, names, listing));
  for (const auto& [size, name] : term->declared)
    AppendItem(operands, size < 0 ? name : ToString(size));
  const std::string name = Format("v{}", names.size());
  listing +=
      Format("{} = {}({}): {}{}\n", name, term->op_type, operands, x.type(), x.value().shape());
  return names[term] = name;
}

}  // namespace

Expression::Expression(const Tensor& constant) : Expression(ExpressionTerm{"Constant", constant}) {}

Expression::Expression(ExpressionTerm term)
    : term_(std::make_shared<ExpressionTerm>(std::move(term))) {}

const Tensor& Expression::value() const { return term_->value; }

Expression Input(const Tensor& sample, const DeclaredShape& shape) {
  return Expression({.op_type = "Input", .value = sample, .declared = shape});
}

Expression Input(ElementType type, const DeclaredShape& shape) {
  return Input(AwkwardValues(type, SampleShape(shape)), shape);
}

Expression FiniteInput(const DeclaredShape& shape) {
  const Shape sizes = SampleShape(shape);
  return Input(RandomFloats(sizes, sizes.Count()), shape);
}

Expression Operator(const std::string& op_type, const Expressions& inputs,
                    const AttributeList& attributes) {
  Tensors values;
  for (const Expression& input : inputs) values.push_back(input.term() ? input.value() : Tensor());
  return Expression({op_type, Reference(op_type, values, attributes), inputs, attributes});
}

Expression Branch(const Expression& condition, const Expression& then,
                  const Expression& otherwise) {
  const Expression& taken = condition.value().IntAt(0) != 0 ? then : otherwise;
  return Expression({"If", taken.value(), {condition, then, otherwise}});
}

Expression Number(ElementType type, double value) { return Numbers(type, {}, {value}); }

Expression Arithmetic(const std::string& op_type, const Operand& a, const Operand& b,
                      const AttributeList& attributes) {
  const auto typed = [](const Operand& own, const Operand& other) {
    return own.expression.term() ? own.expression : Number(other.expression.type(), own.number);
  };
  return Operator(op_type, {typed(a, b), typed(b, a)}, attributes);
}

Expression operator+(const Operand& a, const Operand& b) { return Arithmetic("Add", a, b); }

Expression operator-(const Operand& a, const Operand& b) { return Arithmetic("Sub", a, b); }

Expression operator*(const Operand& a, const Operand& b) { return Arithmetic("Mul", a, b); }

Expression operator/(const Operand& a, const Operand& b) { return Arithmetic("Div", a, b); }

Expression operator|(const Operand& a, const Operand& b) { return Arithmetic("BitwiseOr", a, b); }

Expression ShiftedLeft(const Operand& a, const Operand& b) {
  return Arithmetic("BitShift", a, b, {{"direction", "LEFT"}});
}

Expression ShiftedRight(const Operand& a, const Operand& b) {
  return Arithmetic("BitShift", a, b, {{"direction", "RIGHT"}});
}

Expression Power(const Operand& a, const Operand& b) { return Arithmetic("Pow", a, b); }

Expression As(ElementType type, const Expression& x) {
  return Operator("Cast", {x}, {{"to", type}});
}

Expression Of(const std::string& op_type, const Expression& x) { return Operator(op_type, {x}); }

Expression Turned(const Expression& x, const Ints& permutation) {
  return Operator("Transpose", {x}, {{"perm", permutation}});
}

Expression Product(const Expression& a, const Expression& b) { return Operator("MatMul", {a, b}); }

Expression Mean(const Expression& x, const Ints& axes, int keep_dims) {
  return Operator("ReduceMean", {x, Int64s(axes)}, {{"keepdims", keep_dims}});
}

Tensors WrittenModel::Samples() const {
  Tensors samples;
  for (const Expression& input : inputs) samples.push_back(input.value().Clone());
  return samples;
}

WrittenModel Write(const Expressions& outputs, bool ranked) {
  WrittenModel written{ModelWriter()};
  Scope scope;
  std::set<const ExpressionTerm*> seen;
  for (const Expression& output : outputs) CollectInputs(output, written.inputs, seen);
  for (const Expression& input : written.inputs) {
    scope[input.term()] = ranked ? written.model.Input(input.type(), input.term()->declared)
                                 : written.model.UnrankedInput(input.type());
  }
  for (const Expression& output : outputs) {
    written.model.Output(written.model.Add("Identity", {Emit(output, written.model, scope)}));
  }
  return written;
}

std::string Listing(const Expressions& outputs) {
  std::map<const ExpressionTerm*, std::string> names;
  std::string listing;
  std::string results;
  for (const Expression& output : outputs) AppendItem(results, ListedName(output, names, listing));
  return listing + "outputs: " + results;
}

}  // namespace sanderling
