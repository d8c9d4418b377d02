#ifndef SANDERLING_GRAPH_DIM_H_
#define SANDERLING_GRAPH_DIM_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "tensor/shape.h"

namespace sanderling {

struct DimExpression;

// The size of an axis, or an element of a small integer tensor: an integer, an expression over the
// sizes of the model's inputs, or unknown. Expressions are interned in a canonical form, so equal
// ones compare equal; there is no prover beyond that. Arithmetic on integers fails on overflow and
// on division by zero, and anything with an unknown is unknown.
class Dim {
 public:
  constexpr Dim(int64_t value = 0) : value_(value) {}
  static Dim Unknown();
  // A size that is at least 0. Symbols differ if their `id`s do, even when they share a `name`,
  // because input axes that share a name may still arrive with different sizes.
  static Dim Symbol(std::string_view name, int id);

  bool is_integer() const { return expression_ == nullptr; }
  bool is_unknown() const;
  bool is_symbol() const;
  // Only for an integer.
  int64_t value() const { return value_; }

  // Whether the two are equal in every run. An unknown equals nothing, so `a != b` does not say
  // that they differ: see MayEqual.
  friend bool operator==(Dim a, Dim b);

 private:
  friend class DimAlgebra;

  int64_t value_;
  const DimExpression* expression_ = nullptr;
};

using Dims = std::vector<Dim>;

Dim operator+(Dim a, Dim b);
Dim operator-(Dim a, Dim b);
Dim operator-(Dim a);
Dim operator*(Dim a, Dim b);
// Rounds toward zero, like ONNX's Div.
Dim operator/(Dim a, Dim b);
Dim FloorDivide(Dim a, Dim b);
Dim CeilDivide(Dim a, Dim b);
Dim Min(Dim a, Dim b);
Dim Max(Dim a, Dim b);

// The size to which two sizes broadcast. Fails if they cannot.
Dim Broadcast(Dim a, Dim b);

// False only if the two differ in every run: what validation asks.
bool MayEqual(Dim a, Dim b);
// The better known of two sizes that a valid run has equal.
Dim Unify(Dim a, Dim b);
// True only if `dim >= 0` in every run.
bool IsNonNegative(Dim dim);

// `dim` with every part that `lookup` knows replaced. It is asked about the whole first, and then
// about ever smaller parts. A symbol that it does not know becomes unknown.
Dim Substitute(Dim dim, FunctionRef<std::optional<Dim>(Dim)> lookup);

Dim Product(std::span<const Dim> dims);
// NumPy's broadcasting. Fails if the shapes do not fit.
Dims Broadcast(std::span<const Dim> a, std::span<const Dim> b);
Dims ToDims(std::span<const int64_t> sizes);
bool AllIntegers(std::span<const Dim> dims);

// As `2*tokens+1`; an unknown is `?`.
std::string ToString(Dim dim);
// As `[batch,3,224]`.
std::string ToString(std::span<const Dim> dims);

}  // namespace sanderling

#endif  // SANDERLING_GRAPH_DIM_H_
