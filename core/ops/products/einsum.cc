#include "ops/products/einsum.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "ops/elementwise/elementwise.h"
#include "ops/movement/concat.h"
#include "ops/movement/expand.h"
#include "ops/movement/slice.h"
#include "ops/movement/transpose.h"
#include "ops/movement/views.h"
#include "ops/products/matmul.h"
#include "ops/reduction/reduce.h"
#include "ops/shapes/shape_queries.h"

namespace sanderling {
namespace {

// One character for each axis: a letter, or for an ellipsis a number that counts from its end, so
// that its axes line up as in broadcasting.
using Labels = std::string;

constexpr std::string_view kEllipsis = "...";

struct Term {
  Wire wire;
  Labels labels;
};

bool Has(const Labels& labels, char label) { return labels.find(label) != Labels::npos; }

// Those of `labels` that are among `others`, or that are not.
Labels Filter(const Labels& labels, const Labels& others, bool among) {
  Labels chosen;
  for (const char label : labels) {
    if (Has(others, label) == among) chosen += label;
  }
  return chosen;
}

Labels Parse(std::string_view text, size_t ellipsis_axes) {
  const size_t ellipsis = text.find(kEllipsis);
  Labels labels;
  for (size_t i = 0; i < text.size(); ++i) {
    if (i == ellipsis) {
      for (size_t axis = ellipsis_axes; axis > 0; --axis) labels += static_cast<char>(axis);
      i += kEllipsis.size() - 1;
    } else {
      Require((text[i] | 0x20) >= 'a' && (text[i] | 0x20) <= 'z',
              "the term \"{}\" may hold only letters and one ellipsis", text);
      labels += text[i];
    }
  }
  CheckRank(labels.size());
  return labels;
}

struct Equation {
  std::vector<std::string> terms;
  std::optional<std::string> result;
};

Equation ParseEquation(std::string_view text) {
  Equation equation{.terms = {""}};
  std::string compact(text);
  std::erase(compact, ' ');
  const size_t arrow = compact.find("->");
  if (arrow != std::string::npos) equation.result = compact.substr(arrow + 2);
  for (const char character : compact.substr(0, arrow)) {
    character == ',' ? equation.terms.push_back("") : equation.terms.back().push_back(character);
  }
  return equation;
}

bool HasEllipsis(std::string_view term) { return term.find(kEllipsis) != std::string_view::npos; }

class Contraction {
 public:
  explicit Contraction(Builder& builder) : builder_(builder) {}

  // In an operand of unknown rank, an ellipsis stands for one axis.
  Wire Run(const Equation& equation, const Wires& operands) {
    for (size_t i = 0; i < operands.size(); ++i) ReadTerm(equation.terms[i], operands[i]);
    const Labels result = equation.result ? StatedResult(*equation.result) : ImpliedResult();
    DropBroadcastAxes();
    Term total = terms_[0];
    for (size_t next = 1; next < terms_.size(); ++next) {
      const Labels needed = result + LabelsFrom(next + 1);
      total = Multiply(SumDownTo(total, needed + terms_[next].labels),
                       SumDownTo(terms_[next], needed + total.labels), needed);
    }
    return Arrange(SumDownTo(total, result), result);
  }

 private:
  void ReadTerm(std::string_view term, Wire operand) {
    const size_t letters = Parse(term, 0).size();
    const size_t rank =
        operand->fact.has_rank() ? operand->fact.rank() : letters + HasEllipsis(term);
    const size_t spare = std::max(rank, letters) - letters;
    const Labels labels = Parse(term, spare);
    Require(labels.size() == rank, "the term \"{}\" does not fit an input with {} axes", term,
            rank);
    ellipsis_axes_ = std::max(ellipsis_axes_, spare);
    mentions_ += labels;
    terms_.push_back(Diagonals({operand, labels}));
  }

  Labels ImpliedResult() const {
    Labels labels = Parse(kEllipsis, ellipsis_axes_);
    for (char letter = 'A'; letter <= 'z'; ++letter) {
      if (std::ranges::count(mentions_, letter) == 1) labels += letter;
    }
    return labels;
  }

  Labels StatedResult(std::string_view text) const {
    Labels labels = Parse(text, ellipsis_axes_);
    for (const char label : labels) {
      Require(Has(mentions_, label) && std::ranges::count(labels, label) == 1,
              "each letter of the result \"{}\" must be there once, and in an input", text);
    }
    return labels;
  }

  Labels LabelsFrom(size_t first) const {
    Labels labels;
    for (size_t i = first; i < terms_.size(); ++i)
      labels += Filter(terms_[i].labels, labels, false);
    return labels;
  }

  static Dim SizeOf(const Term& term, char label) {
    const Fact& fact = term.wire->fact;
    return fact.has_rank() ? fact.dims()[term.labels.find(label)] : Dim::Unknown();
  }

  // An axis of size 1 is as good as none while another term has its label.
  void DropBroadcastAxes() {
    for (const char label : LabelsFrom(0)) {
      Dim size = 1;
      for (const Term& term : terms_) {
        if (Has(term.labels, label)) size = Broadcast(size, SizeOf(term, label));
      }
      for (Term& term : terms_) {
        if (size == 1 || !Has(term.labels, label) || SizeOf(term, label) != 1) continue;
        const size_t axis = term.labels.find(label);
        term.wire = Squeezed(builder_, term.wire, {static_cast<int64_t>(axis)});
        term.labels.erase(axis, 1);
      }
    }
  }

  // Repeated labels take their axes in turn.
  Wire Arrange(Term term, const Labels& order) {
    Shape permutation;
    for (const char label : order) {
      const size_t axis = term.labels.find(label);
      permutation.push_back(static_cast<int64_t>(axis));
      term.labels[axis] = 0;
    }
    return Permute(builder_, term.wire, permutation);
  }

  // The diagonal of a square of side n is every (n + 1)th of its elements.
  Term Diagonals(Term term) {
    for (size_t axis = 0; axis < term.labels.size(); ++axis) {
      const char label = term.labels[axis];
      const size_t twin = term.labels.find(label, axis + 1);
      if (twin == Labels::npos) continue;
      Labels rest = term.labels;
      rest.erase(twin, 1).erase(axis, 1);
      const Wire square = Arrange(term, rest + label + label);
      const Wire side = SizeOfAxis(builder_, square, -1);
      const Wire area = Apply(builder_, BinaryKind::kMul, side, side);
      const Wire flat = Reshaped(builder_, square,
                                 Concatenated(builder_, {SizesOf(builder_, square, 0, -2), area}));
      const Wire step = Apply(builder_, BinaryKind::kAdd, side, ScalarLike(builder_, side, 1));
      const Wire diagonal = builder_.Add<Slice>(
          {flat, builder_.Constant(Ints{0}), area, builder_.Constant(Ints{-1}), step});
      return Diagonals({diagonal, rest + label});
    }
    return term;
  }

  Term SumDownTo(const Term& term, const Labels& kept) {
    Ints axes;
    for (const char label : Filter(term.labels, kept, false)) {
      axes.push_back(static_cast<int64_t>(term.labels.find(label)));
    }
    if (axes.empty()) return term;
    return {ReduceAlong(builder_, ReduceKind::kSum, term.wire, axes, false),
            Filter(term.labels, kept, true)};
  }

  Wire SizeOfLabel(const Term& term, char label) {
    return SizeOfAxis(builder_, term.wire, static_cast<int64_t>(term.labels.find(label)));
  }

  Wire AsMatrices(const Term& term, const Labels& batch, const Labels& rows,
                  const Labels& columns) {
    const Wire arranged = Arrange(term, batch + rows + columns);
    if (rows.size() == 1 && columns.size() == 1) return arranged;
    Wires sizes{SizesOf(builder_, arranged, 0, std::ssize(batch))};
    for (const Labels* group : {&rows, &columns}) {
      Wire product = builder_.Constant(Ints{1});
      for (const char label : *group) {
        product = Apply(builder_, BinaryKind::kMul, product, SizeOfLabel(term, label));
      }
      sizes.push_back(product);
    }
    return Reshaped(builder_, arranged, Concatenated(builder_, sizes));
  }

  Term Multiply(const Term& a, const Term& b, const Labels& needed) {
    const Labels shared = Filter(a.labels, b.labels, true);
    const Labels batch = Filter(shared, needed, true);
    const Labels depth = Filter(shared, needed, false);
    const Labels rows = Filter(a.labels, shared, false);
    const Labels columns = Filter(b.labels, shared, false);
    const Wire left = AsMatrices(a, batch, rows, depth);
    const Wire right = AsMatrices(b, batch, depth, columns);
    const Wire product = depth.empty() ? Apply(builder_, BinaryKind::kMul, left, right)
                                       : MatrixProduct(builder_, left, right);
    const Labels labels = batch + rows + columns;
    if (rows.size() == 1 && columns.size() == 1) return {product, labels};
    Wires sizes{SizesOf(builder_, product, 0, std::ssize(batch))};
    for (const char label : rows) sizes.push_back(SizeOfLabel(a, label));
    for (const char label : columns) sizes.push_back(SizeOfLabel(b, label));
    return {Reshaped(builder_, product, Concatenated(builder_, sizes)), labels};
  }

  Builder& builder_;
  std::vector<Term> terms_;
  Labels mentions_;
  size_t ellipsis_axes_ = 0;
};

// The sizes of an operand, cut around the ellipsis of its term.
struct CutSizes {
  CutSizes(Builder& builder, Wire x, std::string_view term) {
    const auto start = static_cast<int64_t>(term.find(kEllipsis));
    const int64_t later = std::ssize(term) - start - std::ssize(kEllipsis);
    const int64_t end = later == 0 ? INT64_MAX : -later;
    before = SizesOf(builder, x, 0, start);
    ellipsis = SizesOf(builder, x, start, end);
    after = SizesOf(builder, x, end);
  }

  Wire With(Builder& builder, Wire sizes) const {
    return Concatenated(builder, {before, sizes, after});
  }

  Wire before;
  Wire ellipsis;
  Wire after;
};

// `x` with the axes of its ellipsis broadcast to the sizes `common`.
Wire BroadcastTo(Builder& builder, Wire x, const CutSizes& sizes, Wire common) {
  const Wire missing =
      Apply(builder, BinaryKind::kSub, SizesOf(builder, common), SizesOf(builder, sizes.ellipsis));
  const Wire ones = builder.Add<ConstantOfShape>({missing}, Tensor::Scalar<int64_t>(1));
  const Wire aligned = sizes.With(builder, Concatenated(builder, {ones, sizes.ellipsis}));
  return builder.Add<Expand>({Reshaped(builder, x, aligned), sizes.With(builder, common)});
}

// For ellipses whose lengths show only in a run: they broadcast, and then are merged into one axis.
Wire WithMergedEllipses(Builder& builder, const Equation& equation, Wires operands) {
  Wire common = nullptr;
  size_t ellipses = 0;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!HasEllipsis(equation.terms[i])) continue;
    const Wire own = CutSizes(builder, operands[i], equation.terms[i]).ellipsis;
    common = ellipses++ == 0
                 ? own
                 : SizesOf(builder, builder.Add<Expand>(
                                        {ZerosOfShape(builder, ElementType::kBool, common), own}));
  }
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!HasEllipsis(equation.terms[i])) continue;
    const CutSizes sizes(builder, operands[i], equation.terms[i]);
    if (ellipses > 1) operands[i] = BroadcastTo(builder, operands[i], sizes, common);
    operands[i] = Reshaped(builder, operands[i], sizes.With(builder, ProductOf(builder, common)));
  }
  const Wire merged = Contraction(builder).Run(equation, operands);
  // An implied result starts with its ellipsis.
  const size_t place = equation.result ? equation.result->find(kEllipsis) : 0;
  if (place == std::string::npos) return merged;
  const auto axis = static_cast<int64_t>(place);
  return Reshaped(builder, merged,
                  Concatenated(builder, {SizesOf(builder, merged, 0, axis), common,
                                         SizesOf(builder, merged, axis + 1)}));
}

}  // namespace

Wire Einsum(Builder& builder, std::string_view text, const Wires& operands) {
  const Equation equation = ParseEquation(text);
  Require(equation.terms.size() == operands.size(),
          "the equation must have one term for each of the {} inputs", operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    if (HasEllipsis(equation.terms[i]) && !operands[i]->fact.has_rank()) {
      return WithMergedEllipses(builder, equation, operands);
    }
  }
  return Contraction(builder).Run(equation, operands);
}

}  // namespace sanderling
