#include "optimize/pattern.h"

#include <algorithm>
#include <cmath>
#include <forward_list>
#include <optional>
#include <span>
#include <vector>

#include "ops/elementwise/elementwise.h"
#include "optimize/queries.h"

namespace sanderling {

struct PatternTerm {
  enum class Form : uint8_t { kAny, kSplat, kNode, kOneOf, kCapture, kIf, kShared };

  Form form = Form::kAny;
  std::vector<Pattern> parts;
  size_t slot = 0;                    // For kCapture.
  bool (*condition)(Wire) = nullptr;  // For kIf.
  const std::type_info* op = nullptr;
  bool (Op::*property)() const = nullptr;  // In place of `op`.
  std::optional<UnaryKind> unary;
  std::optional<BinaryKind> binary;
  std::optional<double> value;  // For kSplat.
  double tolerance = 0;
};

namespace {

using Form = PatternTerm::Form;

PatternTerm& NewTerm(Form form, std::initializer_list<Pattern> parts = {}) {
  static auto* const terms = new std::forward_list<PatternTerm>;
  PatternTerm& term = terms->emplace_front();
  term.form = form;
  term.parts = parts;
  return term;
}

bool Interchangeable(Wire a, Wire b) {
  return a == b ||
         (IsConstant(a) && IsConstant(b) && Identical(*a->fact.constant(), *b->fact.constant()));
}

bool HasOperator(const Node& node, const PatternTerm& term) {
  const Op& op = *node.op;
  if (term.property != nullptr) return (op.*term.property)();
  return typeid(op) == *term.op &&
         (!term.unary || node.As<Unary>()->function().kind == *term.unary) &&
         (!term.binary || node.As<Binary>()->kind() == *term.binary);
}

// A wire, and how the pattern came to it.
struct Place {
  Wire wire;
  Wire sibling = nullptr;  // The other operand of a Binary.
  bool shared = false;
};

bool IsSplat(const PatternTerm& term, Place place) {
  const std::optional<double> value = SplatValue(place.wire);
  if (!value) return false;
  if (place.sibling != nullptr && !BroadcastsInto(place.wire->fact, place.sibling->fact)) {
    return false;
  }
  return !term.value || *value == *term.value ||
         std::abs(*value - *term.value) <= term.tolerance * std::abs(*term.value);
}

// A search with backtracking: each step calls `rest` for every way in which its own part fits.
class Matcher {
 public:
  using Rest = FunctionRef<bool()>;

  explicit Matcher(const Node& root) : root_(root) {}

  bool Fit(Pattern pattern, Place place, Rest rest) {
    const PatternTerm& term = pattern.term();
    if (term.form == Form::kAny) return rest();
    if (term.form == Form::kOneOf) {
      return std::ranges::any_of(term.parts, [&](Pattern part) { return Fit(part, place, rest); });
    }
    if (place.wire == nullptr) return false;
    switch (term.form) {
      case Form::kSplat:
        return IsSplat(term, place) && rest();
      case Form::kIf:
        return Fit(term.parts[0], place, [&] { return term.condition(place.wire) && rest(); });
      case Form::kShared:
        place.shared = true;
        return Fit(term.parts[0], place, rest);
      case Form::kCapture:
        return Fit(term.parts[0], place, [&] { return Bind(term.slot, place.wire, rest); });
      default:
        return FitNode(term, place, rest);
    }
  }

  bool Offer(FunctionRef<bool(Match&)> accept) const {
    Match match(root_, captures_);
    for (const Node* node : inner_) match.Consume(*node);
    return accept(match);
  }

 private:
  bool Bind(size_t slot, Wire wire, Rest rest) {
    Wire& bound = captures_[slot];
    if (bound != nullptr) return Interchangeable(bound, wire) && rest();
    bound = wire;
    const bool accepted = rest();
    bound = nullptr;
    return accepted;
  }

  bool FitNode(const PatternTerm& term, Place place, Rest rest) {
    const Node* node = place.wire->producer;
    if (node == nullptr || place.wire->index != 0 || !HasOperator(*node, term)) return false;
    const size_t inner_count = inner_.size();
    if (node != &root_ && !place.shared) inner_.push_back(node);
    const auto fit_pair = [&](Wire left, Wire right) {
      return Fit(term.parts[0], {left, right, place.shared},
                 [&] { return Fit(term.parts[1], {right, left, place.shared}, rest); });
    };
    const bool accepted = term.binary ? fit_pair(node->input(0), node->input(1)) ||
                                            (TraitsOf(*term.binary).commutative &&
                                             fit_pair(node->input(1), node->input(0)))
                                      : FitInputs(term, *node, 0, place.shared, rest);
    inner_.resize(inner_count);
    return accepted;
  }

  bool FitInputs(const PatternTerm& term, const Node& node, size_t first, bool shared, Rest rest) {
    if (first == term.parts.size()) return rest();
    return Fit(term.parts[first], {node.input(first), nullptr, shared},
               [&] { return FitInputs(term, node, first + 1, shared, rest); });
  }

  const Node& root_;
  Match::Captures captures_{};
  std::vector<const Node*> inner_;
};

}  // namespace

Pattern::Pattern(Capture capture) : Pattern(Anything().As(capture)) {}

Pattern::Pattern(const PatternTerm& term) : term_(&term) {}

Pattern Pattern::As(Capture capture) const {
  PatternTerm& term = NewTerm(Form::kCapture, {*this});
  term.slot = capture.slot;
  return Pattern(term);
}

Pattern Pattern::If(bool (*condition)(Wire)) const {
  PatternTerm& term = NewTerm(Form::kIf, {*this});
  term.condition = condition;
  return Pattern(term);
}

Pattern Pattern::Shared() const { return Pattern(NewTerm(Form::kShared, {*this})); }

Pattern Anything() { return Pattern(NewTerm(Form::kAny)); }

Pattern Const(Capture capture) { return Pattern(capture).If(IsConstant); }

Pattern Splat(double value) { return Near(value, 0); }

Pattern Near(double value, double tolerance) {
  PatternTerm& term = NewTerm(Form::kSplat);
  term.value = value;
  term.tolerance = tolerance;
  return Pattern(term);
}

Pattern Splat(Capture capture) { return Pattern(NewTerm(Form::kSplat)).As(capture); }

Pattern Apply(UnaryKind kind, Pattern operand) {
  PatternTerm& term = NewTerm(Form::kNode, {operand});
  term.op = &typeid(Unary);
  term.unary = kind;
  return Pattern(term);
}

Pattern Apply(BinaryKind kind, Pattern left, Pattern right) {
  PatternTerm& term = NewTerm(Form::kNode, {left, right});
  term.op = &typeid(Binary);
  term.binary = kind;
  return Pattern(term);
}

Pattern operator+(Pattern left, Pattern right) { return Apply(BinaryKind::kAdd, left, right); }

Pattern operator-(Pattern left, Pattern right) { return Apply(BinaryKind::kSub, left, right); }

Pattern operator*(Pattern left, Pattern right) { return Apply(BinaryKind::kMul, left, right); }

Pattern operator/(Pattern left, Pattern right) { return Apply(BinaryKind::kDiv, left, right); }

Pattern OneOf(std::initializer_list<Pattern> alternatives) {
  return Pattern(NewTerm(Form::kOneOf, alternatives));
}

Pattern MadeBy(const std::type_info& op, std::initializer_list<Pattern> inputs) {
  PatternTerm& term = NewTerm(Form::kNode, inputs);
  term.op = &op;
  return Pattern(term);
}

Pattern MadeBy(bool (Op::*property)() const, std::initializer_list<Pattern> inputs) {
  PatternTerm& term = NewTerm(Form::kNode, inputs);
  term.property = property;
  return Pattern(term);
}

bool MayMatch(Pattern pattern, const Node& node) {
  const PatternTerm& term = pattern.term();
  if (term.form == Form::kNode) return HasOperator(node, term);
  return term.parts.empty() ||
         std::ranges::any_of(term.parts, [&](Pattern part) { return MayMatch(part, node); });
}

bool ForEachMatch(Pattern pattern, const Node& node, FunctionRef<bool(Match&)> accept) {
  Matcher matcher(node);
  return matcher.Fit(pattern, {node.output()}, [&] { return matcher.Offer(accept); });
}

}  // namespace sanderling
