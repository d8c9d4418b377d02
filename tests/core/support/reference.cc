#include "support/reference.h"

#include <cmath>
#include <map>
#include <vector>

#include "graph/dim.h"
#include "ops/elementwise/cast.h"

namespace sanderling {
namespace {

// Holds every int64 and every uint64.
using Integer = __int128;

template <class T>
using Formulas = std::map<std::string, T (*)(T, T)>;

const Formulas<double> kReal = {
    {"Add", [](double a, double b) { return a + b; }},
    {"Sub", [](double a, double b) { return a - b; }},
    {"Mul", [](double a, double b) { return a * b; }},
    {"Div", [](double a, double b) { return a / b; }},
    {"Pow", [](double a, double b) { return std::pow(a, b); }},
    {"Sqrt", [](double a, double) { return std::sqrt(a); }},
    {"Reciprocal", [](double a, double) { return 1 / a; }},
};

const Formulas<Integer> kInteger = {
    {"Add", [](Integer a, Integer b) { return a + b; }},
    {"Sub", [](Integer a, Integer b) { return a - b; }},
    {"Mul", [](Integer a, Integer b) -> Integer { return uint64_t(a) * uint64_t(b); }},
    {"Div", [](Integer a, Integer b) { return a / b; }},
    {"BitwiseOr", [](Integer a, Integer b) { return a | b; }},
};

// The element of `operand` that broadcasts to element `index` of `shape`.
size_t SourceIndex(const Shape& operand, const Shape& shape, size_t index) {
  size_t source = 0;
  size_t stride = 1;
  for (size_t back = 1; back <= operand.size(); ++back) {
    const auto size = static_cast<size_t>(operand[operand.size() - back]);
    source += index % size * stride;
    stride *= size;
    index /= shape[shape.size() - back];
  }
  return source;
}

// `Stored` is the 64-bit type that has every value of the operands.
template <class Stored, class T>
Tensor Broadcasting(T (*formula)(T, T), const Tensor& a, const Tensor& b) {
  Shape shape;
  for (const Dim dim : Broadcast(ToDims(a.shape()), ToDims(b.shape())))
    shape.push_back(dim.value());
  const Tensor left = Convert(a, ElementTypeOf<Stored>());
  const Tensor right = Convert(b, ElementTypeOf<Stored>());
  std::vector<Stored> result(shape.Count());
  for (size_t i = 0; i < result.size(); ++i) {
    result[i] =
        static_cast<Stored>(formula(left.data<Stored>()[SourceIndex(a.shape(), shape, i)],
                                    right.data<Stored>()[SourceIndex(b.shape(), shape, i)]));
  }
  return Convert(TensorOf(shape, result), a.type());
}

// Sizes, axes and indices are constants, so that those that do not fit fail even on empty data.
Tensor RunAlone(const std::string& op_type, const Tensors& inputs,
                const AttributeList& attributes) {
  ModelWriter model;
  ValueNames names;
  Tensors feeds;
  for (const Tensor& input : inputs) {
    if (input.type() == ElementType::kUndefined) {
      names.emplace_back();
    } else if (input.type() == ElementType::kInt64 && !names.empty()) {
      names.push_back(model.Constant(input));
    } else {
      names.push_back(model.InputLike(input));
      feeds.push_back(input);
    }
  }
  model.Output(model.Add(op_type, names, attributes));
  return Run(model, feeds, OptimizationLevel::kDisabled)[0];
}

}  // namespace

Tensor Reference(const std::string& op_type, const Tensors& inputs,
                 const AttributeList& attributes) {
  const Tensor& a = inputs.front();
  const Tensor& b = inputs.back();
  if (IsFloat(a.type()) && kReal.contains(op_type)) {
    return Broadcasting<double>(kReal.at(op_type), a, b);
  }
  if (IsInteger(a.type()) && kInteger.contains(op_type)) {
    // The operator fails on a quotient that does not exist or does not fit.
    if (op_type == "Div") RunAlone(op_type, inputs, attributes);
    return IsSignedInteger(a.type()) ? Broadcasting<int64_t>(kInteger.at(op_type), a, b)
                                     : Broadcasting<uint64_t>(kInteger.at(op_type), a, b);
  }
  return RunAlone(op_type, inputs, attributes);
}

}  // namespace sanderling
