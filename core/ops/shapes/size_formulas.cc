#include "ops/shapes/size_formulas.h"

#include <algorithm>
#include <utility>

namespace sanderling {

SizeFormulas::SizeFormulas(ElementType type, const Shape& shape, Dims formulas,
                           std::vector<Term> terms)
    : Op("SizeFormulas"),
      type_(type),
      shape_(shape),
      formulas_(std::move(formulas)),
      terms_(std::move(terms)) {}

Facts SizeFormulas::Infer(const Inputs& in) const {
  Dims contents = formulas_;
  for (Dim& element : contents) {
    element = Substitute(element, [&](Dim part) -> std::optional<Dim> {
      for (const Term& term : terms_) {
        if (term.symbol == part) return in[term.input].dim(static_cast<int64_t>(term.axis));
      }
      return std::nullopt;
    });
  }
  return {Fact::WithContents(type_, shape_, std::move(contents))};
}

Kernel SizeFormulas::Prepare(const Inputs& in, const Facts& out) const {
  Fail(ErrorCode::kInternal, "the sizes {} did not come out as integers", formulas_);
}

Wire FromSizesOf(Builder& builder, const Wires& sources, const Fact& fact) {
  std::optional<Dims> formulas = fact.contents();
  if (!formulas) return nullptr;

  Wires inputs;
  std::vector<SizeFormulas::Term> terms;
  // The model's own symbols may share a name, so these are named for their place.
  const auto symbol_of = [&](Dim part) -> std::optional<Dim> {
    for (const Wire source : sources) {
      if (!source->fact.has_rank() || source->fact.is_optional()) continue;
      const Dims& dims = source->fact.dims();
      const size_t axis = std::ranges::find(dims, part) - dims.begin();
      if (axis == dims.size()) continue;
      const size_t input = std::ranges::find(inputs, source) - inputs.begin();
      if (input == inputs.size()) inputs.push_back(source);
      const int id = -1 - static_cast<int>(input * kMaxRank + axis);
      terms.push_back({input, axis, Dim::Symbol(Format("input{}[{}]", input, axis), id)});
      return terms.back().symbol;
    }
    return std::nullopt;
  };
  for (Dim& formula : *formulas) {
    formula = Substitute(formula, symbol_of);
    if (formula.is_unknown()) return nullptr;
  }
  return builder.Add<SizeFormulas>(inputs, fact.type(), fact.shape(), *formulas, terms);
}

}  // namespace sanderling
