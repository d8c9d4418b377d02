// Models written as expressions: `Input<float>({2, "n"}) * 3 + 1`. Each knows its value for a
// sample feed, worked out by the plain reference.
#ifndef SANDERLING_SUPPORT_EXPRESSION_H_
#define SANDERLING_SUPPORT_EXPRESSION_H_

#include <memory>
#include <string>
#include <vector>

#include "support/run_model.h"

namespace sanderling {

struct ExpressionTerm;

// Copies stand for one value of the graph.
class Expression {
 public:
  // An omitted input.
  Expression() = default;
  // A constant.
  Expression(const Tensor& constant);
  explicit Expression(ExpressionTerm term);

  const ExpressionTerm* term() const { return term_.get(); }
  const Tensor& value() const;
  ElementType type() const { return value().type(); }

 private:
  std::shared_ptr<const ExpressionTerm> term_;
};
using Expressions = std::vector<Expression>;

struct ExpressionTerm {
  std::string op_type;  // Or "Input", or "Constant".
  Tensor value;
  Expressions inputs;
  AttributeList attributes;
  DeclaredShape declared;
};

Expression Input(const Tensor& sample, const DeclaredShape& shape);
// The sample has size 7 for "n", 3 for "m" and 2 for other names. Its elements go round a list that
// has the type's extremes, negative numbers, and for floats both zeros, both infinities and NaN.
Expression Input(ElementType type, const DeclaredShape& shape);
template <class T>
Expression Input(const DeclaredShape& shape) {
  return Input(ElementTypeOf<T>(), shape);
}
// Of float32 in [-1, 1].
Expression FiniteInput(const DeclaredShape& shape);

Expression Operator(const std::string& op_type, const Expressions& inputs,
                    const AttributeList& attributes = {});
// An If. Whatever of its branches the model has not computed by then is computed inside them.
Expression Branch(const Expression& condition, const Expression& then, const Expression& otherwise);

// A constant of rank 0.
Expression Number(ElementType type, double value);

// An operand of arithmetic. A number takes the type of the other operand.
struct Operand {
  Operand(const Expression& expression) : expression(expression) {}
  Operand(const Tensor& constant) : expression(constant) {}
  Operand(double number) : number(number) {}

  Expression expression;
  double number = 0;
};

Expression Arithmetic(const std::string& op_type, const Operand& a, const Operand& b,
                      const AttributeList& attributes = {});
Expression operator+(const Operand& a, const Operand& b);
Expression operator-(const Operand& a, const Operand& b);
Expression operator*(const Operand& a, const Operand& b);
Expression operator/(const Operand& a, const Operand& b);
Expression operator|(const Operand& a, const Operand& b);
Expression ShiftedLeft(const Operand& a, const Operand& b);
Expression ShiftedRight(const Operand& a, const Operand& b);
Expression Power(const Operand& a, const Operand& b);
Expression As(ElementType type, const Expression& x);
Expression Of(const std::string& op_type, const Expression& x);
Expression Turned(const Expression& x, const Ints& permutation);
Expression Product(const Expression& a, const Expression& b);
Expression Mean(const Expression& x, const Ints& axes = {-1}, int keep_dims = 1);

struct WrittenModel {
  ModelWriter model;
  Expressions inputs;

  Tensors Samples() const;
};
// Unless `ranked`, the inputs declare only their types.
WrittenModel Write(const Expressions& outputs, bool ranked = true);

// One line for each value, to read when a test fails.
std::string Listing(const Expressions& outputs);

}  // namespace sanderling

#endif  // SANDERLING_SUPPORT_EXPRESSION_H_
