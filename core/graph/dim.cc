#include "graph/dim.h"

#include <algorithm>
#include <utility>

#include "base/checked.h"
#include "base/error.h"
#include "graph/dim_expression.h"

namespace sanderling {
namespace {

using enum DimExpression::Kind;

// An integer times a sorted list of atoms.
struct Term {
  int64_t factor;
  Dims atoms;
};
using Terms = std::vector<Term>;

// `dim` as the list that an expression of `kind` would hold.
Dims PartsOf(Dim dim, DimExpression::Kind kind) {
  return DimAlgebra::Is(dim, kind) ? DimAlgebra::Of(dim)->operands : Dims{dim};
}

void InsertSorted(Dims& dims, Dim dim) {
  dims.insert(std::ranges::upper_bound(dims, dim, DimAlgebra::Before), dim);
}

bool Contains(const Dims& dims, Dim dim) { return std::ranges::find(dims, dim) != dims.end(); }

Terms TermsOf(Dim dim) {
  Terms terms;
  for (const Dim term : PartsOf(dim, kSum)) {
    Dims atoms = PartsOf(term, kProduct);
    int64_t factor = 1;
    if (atoms[0].is_integer()) {
      factor = atoms[0].value();
      atoms.erase(atoms.begin());
    }
    terms.push_back({factor, std::move(atoms)});
  }
  return terms;
}

// Unknown if a factor overflows: at run time the sizes may well be small enough.
Dim SumOf(Terms terms) {
  Dims parts;
  for (size_t i = 0; i < terms.size(); ++i) {
    auto& [factor, atoms] = terms[i];
    for (size_t j = i + 1; j < terms.size(); ++j) {
      if (terms[j].atoms != atoms) continue;
      if (__builtin_add_overflow(factor, std::exchange(terms[j].factor, 0), &factor)) {
        return Dim::Unknown();
      }
    }
    if (factor == 0) continue;
    if (factor != 1 || atoms.size() != 1) atoms.insert(atoms.begin(), factor);
    InsertSorted(parts, atoms.size() == 1 ? atoms[0] : DimAlgebra::Intern(kProduct, atoms));
  }
  if (parts.size() < 2) return parts.empty() ? 0 : parts[0];
  return DimAlgebra::Intern(kSum, std::move(parts));
}

// `a / b`, if `b` is one term that divides every term of `a`.
std::optional<Dim> ExactQuotient(Dim a, Dim b) {
  if (a == b) return 1;
  const Terms divisor = TermsOf(b);
  if (divisor.size() != 1 || divisor[0].factor <= 0) return std::nullopt;
  Terms terms = TermsOf(a);
  for (auto& [factor, atoms] : terms) {
    if (factor % divisor[0].factor != 0) return std::nullopt;
    factor /= divisor[0].factor;
    for (const Dim atom : divisor[0].atoms) {
      const auto found = std::ranges::find(atoms, atom);
      if (found == atoms.end()) return std::nullopt;
      atoms.erase(found);
    }
  }
  return SumOf(std::move(terms));
}

// Keeps what a chain of strided windows makes of a size down to one division.
Dim FloorDivideByPositive(Dim a, int64_t b) {
  Terms whole;
  Terms rest;
  for (Term& term : TermsOf(a)) {
    if (term.atoms.empty() || term.factor % b == 0) {
      whole.push_back({FloorDivide(term.factor, b).value(), term.atoms});
      term.factor = term.factor % b + (term.factor % b < 0 ? b : 0);
    }
    if (term.factor != 0) rest.push_back(std::move(term));
  }
  const Dim quotient = SumOf(std::move(whole));
  const Dim remainder = SumOf(rest);
  if (remainder.is_integer()) return quotient;

  // (x/c + k)/b is (x + k*c)/(b*c).
  const Dim inner = PartsOf(remainder, kSum)[0];
  if (DimAlgebra::Is(inner, kFloorDivide) && (remainder - inner).is_integer()) {
    const Dims& operands = DimAlgebra::Of(inner)->operands;
    const Dim c = operands[1];
    if (c.is_integer() && c.value() > 0 && c.value() <= kMaxElements / b) {
      return quotient + FloorDivide(operands[0] + (remainder - inner) * c, c * b);
    }
  }
  return quotient + DimAlgebra::Intern(kFloorDivide, {remainder, b});
}

// True only if `a <= b` in every run.
bool NeverExceeds(Dim a, Dim b) {
  if (a.is_integer() && b.is_integer()) return a.value() <= b.value();
  return DimAlgebra::BoundsOf(a).high <= DimAlgebra::BoundsOf(b).low || IsNonNegative(b - a) ||
         (DimAlgebra::Is(a, kMin) && Contains(DimAlgebra::Of(a)->operands, b)) ||
         (DimAlgebra::Is(b, kMax) && Contains(DimAlgebra::Of(b)->operands, a));
}

Dim Commuting(DimExpression::Kind kind, Dim a, Dim b) {
  return DimAlgebra::Intern(kind, DimAlgebra::Before(a, b) ? Dims{a, b} : Dims{b, a});
}

// Whether `size` is `min(x, c)`, with `c >= 1` and `x` among `sizes`. It then broadcasts with `x`
// only where the result is `x`. A table of positions sliced to the input's length is the usual
// case.
bool IsCappedCopy(Dim size, const Dims& sizes) {
  if (!DimAlgebra::Is(size, kMin)) return false;
  const Dims& operands = DimAlgebra::Of(size)->operands;
  return DimAlgebra::BoundsOf(operands[1]).low >= 1 &&
         std::ranges::all_of(PartsOf(operands[0], kBroadcast),
                             [&](Dim part) { return Contains(sizes, part); });
}

Dim Combine(DimExpression::Kind kind, Dim a, Dim b) {
  switch (kind) {
    case kSum:
      return a + b;
    case kProduct:
      return a * b;
    case kFloorDivide:
      return FloorDivide(a, b);
    case kDivide:
      return a / b;
    case kMin:
      return Min(a, b);
    case kMax:
      return Max(a, b);
    default:
      return Broadcast(a, b);
  }
}

}  // namespace

Dim Dim::Unknown() {
  static const Dim unknown = DimAlgebra::Intern(kUnknown, {});
  return unknown;
}

Dim Dim::Symbol(std::string_view name, int id) { return DimAlgebra::Intern(kSymbol, {id}, name); }

bool Dim::is_unknown() const { return DimAlgebra::Is(*this, kUnknown); }

bool Dim::is_symbol() const { return DimAlgebra::Is(*this, kSymbol); }

bool operator==(Dim a, Dim b) {
  return a.value_ == b.value_ && a.expression_ == b.expression_ && !a.is_unknown();
}

Dim operator+(Dim a, Dim b) {
  if (a.is_integer() && b.is_integer()) return CheckedAdd(a.value(), b.value());
  if (a == 0 || b == 0) return a == 0 ? b : a;
  if (a.is_unknown() || b.is_unknown()) return Dim::Unknown();
  Terms terms = TermsOf(a);
  for (Term& term : TermsOf(b)) terms.push_back(std::move(term));
  return SumOf(std::move(terms));
}

Dim operator-(Dim a, Dim b) {
  if (a.is_integer() && b.is_integer()) return CheckedSubtract(a.value(), b.value());
  return b == INT64_MIN ? Dim::Unknown() : a + b * -1;
}

Dim operator-(Dim a) { return 0 - a; }

Dim operator*(Dim a, Dim b) {
  if (a.is_integer() && b.is_integer()) return CheckedMultiply(a.value(), b.value());
  if (a == 0 || b == 0) return 0;
  if (a == 1 || b == 1) return a == 1 ? b : a;
  if (a.is_unknown() || b.is_unknown()) return Dim::Unknown();
  Terms terms;
  for (const Term& left : TermsOf(a)) {
    for (Term& term : TermsOf(b)) {
      if (__builtin_mul_overflow(left.factor, term.factor, &term.factor)) return Dim::Unknown();
      for (const Dim atom : left.atoms) InsertSorted(term.atoms, atom);
      terms.push_back(std::move(term));
    }
  }
  return SumOf(std::move(terms));
}

Dim operator/(Dim a, Dim b) {
  Require(b != 0, "a size is divided by zero");
  if (b == -1) return -a;
  if (a.is_integer() && b.is_integer()) return a.value() / b.value();
  if (a.is_unknown() || b.is_unknown()) return Dim::Unknown();
  if (IsNonNegative(a) && IsNonNegative(b)) return FloorDivide(a, b);
  if (const auto quotient = ExactQuotient(a, b)) return *quotient;
  return DimAlgebra::Intern(kDivide, {a, b});
}

Dim FloorDivide(Dim a, Dim b) {
  if (b == 1) return a;
  if (b == 0 || b == -1) return a / b;
  if (a.is_integer() && b.is_integer()) {
    const bool rounded_up = a.value() % b.value() != 0 && (a.value() < 0) != (b.value() < 0);
    return a.value() / b.value() - (rounded_up ? 1 : 0);
  }
  if (a.is_unknown() || b.is_unknown()) return Dim::Unknown();
  if (const auto quotient = ExactQuotient(a, b)) return *quotient;
  if (b.is_integer() && b.value() > 0) return FloorDivideByPositive(a, b.value());
  return DimAlgebra::Intern(kFloorDivide, {a, b});
}

Dim CeilDivide(Dim a, Dim b) {
  if (!a.is_integer() && b.is_integer() && b.value() > 0) return FloorDivide(a + (b - 1), b);
  return -FloorDivide(-a, b);
}

Dim Min(Dim a, Dim b) {
  if (NeverExceeds(a, b)) return a;
  return NeverExceeds(b, a) ? b : Commuting(kMin, a, b);
}

Dim Max(Dim a, Dim b) {
  if (NeverExceeds(a, b)) return b;
  return NeverExceeds(b, a) ? a : Commuting(kMax, a, b);
}

Dim Broadcast(Dim a, Dim b) {
  if (a == b || b == 1) return a;
  if (a == 1) return b;
  Require(!a.is_integer() || !b.is_integer(), "the sizes {} and {} do not broadcast", a, b);
  if (a.is_integer() || b.is_integer()) return a.is_integer() ? a : b;
  if (a.is_unknown() || b.is_unknown()) return Dim::Unknown();
  Dims all = PartsOf(a, kBroadcast);
  for (const Dim size : PartsOf(b, kBroadcast)) {
    if (!Contains(all, size)) InsertSorted(all, size);
  }
  Dims sizes;
  for (const Dim size : all) {
    if (!IsCappedCopy(size, all)) sizes.push_back(size);
  }
  return sizes.size() == 1 ? sizes[0] : DimAlgebra::Intern(kBroadcast, std::move(sizes));
}

bool MayEqual(Dim a, Dim b) {
  if (a.is_integer() && b.is_integer()) return a == b;
  const Bounds difference = DimAlgebra::BoundsOf(a - b);
  return !(difference.low > 0 || difference.high < 0);
}

Dim Unify(Dim a, Dim b) { return b.is_integer() || a.is_unknown() ? b : a; }

bool IsNonNegative(Dim dim) { return DimAlgebra::BoundsOf(dim).low >= 0; }

Dim Substitute(Dim dim, FunctionRef<std::optional<Dim>(Dim)> lookup) {
  if (dim.is_integer() || dim.is_unknown()) return dim;
  if (const std::optional<Dim> known = lookup(dim)) return *known;
  const DimExpression& expression = *DimAlgebra::Of(dim);
  if (expression.kind == kSymbol) return Dim::Unknown();
  Dim result = Substitute(expression.operands[0], lookup);
  for (const Dim operand : std::span(expression.operands).subspan(1)) {
    result = Combine(expression.kind, result, Substitute(operand, lookup));
  }
  return result;
}

Dim Product(std::span<const Dim> dims) {
  Dim product = 1;
  for (const Dim dim : dims) product = product * dim;
  return product;
}

Dims Broadcast(std::span<const Dim> a, std::span<const Dim> b) {
  const auto longer = a.size() >= b.size() ? a : b;
  const auto shorter = a.size() >= b.size() ? b : a;
  Dims dims(longer.begin(), longer.end());
  for (size_t i = 0; i < shorter.size(); ++i) {
    Dim& dim = dims[dims.size() - shorter.size() + i];
    const Dim other = shorter[i];
    Require(!dim.is_integer() || !other.is_integer() || dim == other || dim == 1 || other == 1,
            "the shapes {} and {} do not broadcast", a, b);
    dim = Broadcast(dim, other);
  }
  return dims;
}

Dims ToDims(std::span<const int64_t> sizes) { return {sizes.begin(), sizes.end()}; }

bool AllIntegers(std::span<const Dim> dims) { return std::ranges::all_of(dims, &Dim::is_integer); }

}  // namespace sanderling
