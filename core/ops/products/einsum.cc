#include "ops/products/einsum.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "ops/elementwise/elementwise.h"
#include "ops/movement/concat.h"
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

class Contraction {
 public:
  explicit Contraction(Builder& builder) : builder_(builder) {}

  Wire Run(std::string_view equation, const Wires& operands) {
    std::string text(equation);
    std::erase(text, ' ');
    const size_t arrow = text.find("->");
    ReadTerms(std::string_view(text).substr(0, arrow), operands);
    const Labels result = arrow == std::string::npos
                              ? ImpliedResult()
                              : StatedResult(std::string_view(text).substr(arrow + 2));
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
  void ReadTerms(std::string_view text, const Wires& operands) {
    Require(std::ranges::count(text, ',') + 1 == std::ssize(operands),
            "the equation must have one term for each of the {} inputs", operands.size());
    for (const Wire operand : operands) {
      const std::string_view term = text.substr(0, text.find(','));
      text.remove_prefix(std::min(term.size() + 1, text.size()));
      const Fact& fact = operand->fact;
      const size_t letters = Parse(term, 0).size();
      if (!fact.has_rank() && letters != term.size()) {
        Fail(ErrorCode::kUnsupported, "the rank of the input for \"{}\" is not known at load",
             term);
      }
      const size_t rank = fact.has_rank() ? fact.rank() : letters;
      const size_t spare = std::max(rank, letters) - letters;
      const Labels labels = Parse(term, spare);
      Require(labels.size() == rank, "the term \"{}\" does not fit an input with {} axes", term,
              rank);
      ellipsis_axes_ = std::max(ellipsis_axes_, spare);
      mentions_ += labels;
      terms_.push_back(Diagonals({operand, labels}));
    }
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

}  // namespace

Wire Einsum(Builder& builder, std::string_view equation, const Wires& operands) {
  return Contraction(builder).Run(equation, operands);
}

}  // namespace sanderling
