// Shapes of subgraphs, written as expressions: `x * Apply(UnaryKind::kSigmoid, x)`.
#ifndef SANDERLING_OPTIMIZE_PATTERN_H_
#define SANDERLING_OPTIMIZE_PATTERN_H_

#include <array>
#include <cstddef>
#include <initializer_list>
#include <typeinfo>

#include "base/function_ref.h"
#include "graph/builder.h"
#include "kernels/elementwise/functions.h"

namespace sanderling {

// A name for a wire of a pattern: `constexpr Capture x{0}, scale{1};`. By itself it matches any
// wire. Where it appears twice it matches the same wire, or an identical constant.
struct Capture {
  static constexpr size_t kSlots = 12;
  size_t slot;
};

struct PatternTerm;

// A handle to a term that lives for good, so make patterns once and not for each node.
class Pattern {
 public:
  Pattern(Capture capture);
  explicit Pattern(const PatternTerm& term);

  // This pattern, with the wire that it matches named `capture`.
  Pattern As(Capture capture) const;
  // This pattern, where `condition` holds of the wire.
  Pattern If(bool (*condition)(Wire)) const;
  // This pattern, whose nodes may have other users. Without it, they must die with the rewrite.
  Pattern Shared() const;

  const PatternTerm& term() const { return *term_; }

 private:
  const PatternTerm* term_;
};

// Any wire, or an omitted input.
Pattern Anything();
Pattern Const(Capture capture);
// A constant with `value` in every element. As an operand of a Binary it must not broadcast the
// other operand to a larger shape. Both zeros match 0.
Pattern Splat(double value);
// Likewise within a relative `tolerance`. The default admits a constant printed with five digits.
Pattern Near(double value, double tolerance = 1e-4);
// Likewise with any one value: read it with SplatValue.
Pattern Splat(Capture capture);

Pattern Apply(UnaryKind kind, Pattern operand);
// The operands of a commutative function match in either order.
Pattern Apply(BinaryKind kind, Pattern left, Pattern right);
Pattern operator+(Pattern left, Pattern right);
Pattern operator-(Pattern left, Pattern right);
Pattern operator*(Pattern left, Pattern right);
Pattern operator/(Pattern left, Pattern right);
// The first alternative that leads to a rewrite.
Pattern OneOf(std::initializer_list<Pattern> alternatives);

Pattern MadeBy(const std::type_info& op, std::initializer_list<Pattern> inputs);
// Output 0 of any operator with `property`, which its class and its name must decide.
Pattern MadeBy(bool (Op::*property)() const, std::initializer_list<Pattern> inputs);
// Output 0 of a `T` whose first inputs match `inputs`. It may have more.
template <class T, class... Operands>
Pattern MadeBy(Operands... inputs) {
  return MadeBy(typeid(T), {Pattern(inputs)...});
}

// One way in which a pattern fits the graph, and the patch in which to build its replacement. The
// inner nodes of the pattern are consumed already.
class Match : public Patch {
 public:
  using Captures = std::array<Wire, Capture::kSlots>;

  Match(const Node& node, const Captures& captures) : node_(node), captures_(captures) {}

  const Node& node() const { return node_; }
  Wire root() const { return node_.output(); }
  // Null if the capture lies in an alternative that was not taken.
  Wire operator[](Capture capture) const { return captures_[capture.slot]; }

  // The operator at the root, or that of a captured wire. The pattern must say that it is a `T`.
  template <class T>
  const T& op() const {
    return static_cast<const T&>(*node_.op);
  }
  template <class T>
  const T& op(Capture capture) const {
    return static_cast<const T&>(*(*this)[capture]->producer->op);
  }

 private:
  const Node& node_;
  Captures captures_;
};

// False if `pattern` fits no node with the operator of `node`.
bool MayMatch(Pattern pattern, const Node& node);

// Offers each way in which `pattern` fits output 0 of `node`, until `accept` returns true.
bool ForEachMatch(Pattern pattern, const Node& node, FunctionRef<bool(Match&)> accept);

}  // namespace sanderling

#endif  // SANDERLING_OPTIMIZE_PATTERN_H_
