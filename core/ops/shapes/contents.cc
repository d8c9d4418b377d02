#include "ops/shapes/contents.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "graph/evaluate.h"

namespace sanderling {

namespace {

bool IsSmall(const Fact& fact) {
  if (!fact.is_concrete()) return false;
  // A product of doubles cannot overflow, whatever sizes a model declares.
  double count = 1;
  for (const Dim size : fact.dims()) count *= static_cast<double>(size.value());
  return count <= Fact::kMaxContents;
}

bool HasSymbolicData(const Inputs& in, size_t data_inputs) {
  bool any_contents = false;
  bool all_constant = true;
  for (size_t i = 0; i < data_inputs; ++i) {
    if (!IsSmall(in[i])) return false;
    any_contents |= in[i].contents().has_value();
    all_constant &= in[i].constant() != nullptr;
  }
  return any_contents && !all_constant;
}

}  // namespace

std::optional<Dims> ListedDims(const Fact& list) {
  Require(IsInteger(list.type()) || list.type() == ElementType::kBool,
          "integers are needed, but the type is {}", list.type());
  if (list.constant() != nullptr) return ToDims(list.constant()->ToInts());
  if (!IsSmall(list)) return std::nullopt;
  if (auto contents = list.contents()) return contents;
  return Dims(list.shape().Count(), Dim::Unknown());
}

std::optional<Ints> ListedInts(const Fact& list) {
  const std::optional<Dims> dims = ListedDims(list);
  if (!dims || !AllIntegers(*dims)) return std::nullopt;
  return ToInts(*dims);
}

Dim OnlyElement(const Fact& fact) {
  const std::optional<Dims> elements = ListedDims(fact);
  return elements ? elements->front() : Dim::Unknown();
}

Ints ToInts(std::span<const Dim> dims) {
  Ints values(dims.size());
  std::ranges::transform(dims, values.begin(), &Dim::value);
  return values;
}

Ints ResolveAxes(std::span<const int64_t> axes, size_t rank) {
  Ints resolved;
  for (const int64_t axis : axes) {
    const auto index = static_cast<int64_t>(ResolveAxis(axis, rank));
    Require(std::ranges::count(resolved, index) == 0, "axis {} is listed twice in {}", index, axes);
    resolved.push_back(index);
  }
  return resolved;
}

std::optional<Ints> ListedAxes(const Fact& list, size_t rank, size_t default_count) {
  std::optional<Ints> axes = list.is_none() ? Ints(default_count) : ListedInts(list);
  if (!axes) return std::nullopt;
  if (list.is_none()) std::iota(axes->begin(), axes->end(), 0);
  return ResolveAxes(*axes, rank);
}

// The operator's own kernel is run on the elements' serial numbers, which shows where each goes.
Facts CarryContents(const Op& op, const Inputs& in, Facts out, size_t data_inputs) {
  if (IsFloat(in[0].type()) || !std::ranges::all_of(out, IsSmall)) return out;
  if (!HasSymbolicData(in, data_inputs)) return out;

  Dims elements;
  std::vector<Value> operands(in.size());
  for (size_t i = 0; i < in.size(); ++i) {
    if (i < data_inputs) {
      const Tensor serials(ElementType::kInt64, in[i].shape());
      std::iota(serials.data<int64_t>(), serials.data<int64_t>() + serials.count(),
                std::ssize(elements));
      const Dims contents = *ListedDims(in[i]);
      for (const Dim element : contents) elements.push_back(element);
      operands[i] = serials;
    } else if (in[i].constant() != nullptr) {
      operands[i] = *in[i].constant();
    } else if (in.has(i)) {
      return out;
    }
  }

  const std::vector<Value> results = Evaluate(op, operands);
  for (size_t i = 0; i < out.size(); ++i) {
    const Tensor& serials = results[i].tensor();
    Dims contents;
    for (const int64_t serial : serials.span<int64_t>()) contents.push_back(elements[serial]);
    out[i] = Fact::WithContents(out[i].type(), serials.shape(), std::move(contents));
  }
  return out;
}

}  // namespace sanderling
