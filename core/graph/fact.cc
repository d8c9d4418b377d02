#include "graph/fact.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace sanderling {
namespace {

// Unlike `==`, it takes two unknowns to say the same.
bool SayTheSame(const Dims& a, const Dims& b) {
  return std::ranges::equal(
      a, b, [](Dim x, Dim y) { return x == y || (x.is_unknown() && y.is_unknown()); });
}

bool SameConstant(const Tensor* a, const Tensor* b) {
  if (a == nullptr || b == nullptr) return a == b;
  return a->data() == b->data() || (a->count() <= Fact::kMaxContents && Identical(*a, *b));
}

Tensor TensorOf(ElementType type, const Shape& shape, const Dims& integers) {
  Tensor tensor(type, shape);
  for (size_t i = 0; i < tensor.count(); ++i) {
    const int64_t value = integers[i].value();
    if (type == ElementType::kInt64) {
      tensor.data<int64_t>()[i] = value;
    } else if (type == ElementType::kInt32) {
      tensor.data<int32_t>()[i] = static_cast<int32_t>(value);
    } else {
      tensor.data<uint8_t>()[i] = value != 0 ? 1 : 0;
    }
  }
  return tensor;
}

}  // namespace

Fact::Fact() = default;
Fact::Fact(const Fact&) = default;
Fact::Fact(Fact&&) noexcept = default;
Fact& Fact::operator=(const Fact&) = default;
Fact& Fact::operator=(Fact&&) noexcept = default;
Fact::~Fact() = default;

Fact::Fact(ElementType type, Dims dims)
    : kind_(ValueKind::kTensor), type_(type), has_rank_(true), dims_(std::move(dims)) {
  CheckRank(dims_.size());
  for (const Dim dim : dims_) {
    Require(!dim.is_integer() || dim.value() >= 0, "the shape {} has a negative size", dims_);
  }
}

Fact Fact::Unranked(ElementType type) {
  Fact fact;
  fact.kind_ = ValueKind::kTensor;
  fact.type_ = type;
  return fact;
}

Fact Fact::OfRank(ElementType type, size_t rank) {
  CheckRank(rank);
  return {type, Dims(rank, Dim::Unknown())};
}

Fact Fact::Constant(Tensor tensor) {
  Fact fact(tensor.type(), ToDims(tensor.shape()));
  fact.constant_ = std::make_shared<const Tensor>(std::move(tensor));
  return fact;
}

Fact Fact::WithContents(ElementType type, const Shape& shape, Dims contents) {
  using enum ElementType;
  Fact fact(type, ToDims(shape));
  if ((type != kInt64 && type != kInt32 && type != kBool) || contents.size() != shape.Count()) {
    return fact;
  }
  if (AllIntegers(contents)) return Constant(TensorOf(type, shape, contents));
  if (contents.size() <= kMaxContents) fact.contents_ = std::move(contents);
  return fact;
}

Fact Fact::Sequence(ElementType type) {
  Fact fact = Unranked(type);
  fact.kind_ = ValueKind::kSequence;
  return fact;
}

Fact Fact::Map(ElementType type) {
  Fact fact = Unranked(type);
  fact.kind_ = ValueKind::kMap;
  return fact;
}

Fact Fact::Of(const Value& value) {
  if (value.is_tensor()) return {value.type(), ToDims(value.tensor().shape())};
  Fact fact = Unranked(value.type());
  fact.kind_ = value.kind();
  return fact;
}

Dim Fact::dim(int64_t axis) const { return dims_[ResolveAxis(axis, dims_.size())]; }

Dim Fact::count() const { return has_rank_ ? Product(dims_) : Dim::Unknown(); }

bool Fact::is_concrete() const {
  return is_tensor() && !optional_ && has_rank_ && AllIntegers(dims_);
}

Shape Fact::shape() const {
  Shape shape;
  for (const Dim dim : dims_) shape.push_back(dim.value());
  return shape;
}

std::optional<Dims> Fact::contents() const {
  if (!contents_.empty()) return contents_;
  const bool fits =
      (IsInteger(type_) && type_ != ElementType::kUint64) || type_ == ElementType::kBool;
  if (!constant_ || !fits || constant_->count() > kMaxContents) return std::nullopt;
  return ToDims(constant_->ToInts());
}

Fact Fact::Like(ElementType type) const {
  Fact fact = Unranked(type);
  fact.kind_ = kind_;
  fact.optional_ = optional_;
  fact.has_rank_ = has_rank_;
  fact.dims_ = dims_;
  return fact;
}

Fact Fact::Reshaped(Dims dims) const {
  Fact fact(type_, std::move(dims));
  if (!fact.is_concrete()) return fact;
  if (constant_) return Constant(constant_->Reshaped(fact.shape()));
  if (fact.count() == std::ssize(contents_)) fact.contents_ = contents_;
  return fact;
}

Fact Fact::AsOptional(bool optional) const {
  Fact fact = optional ? Like() : *this;
  fact.optional_ = optional;
  return fact;
}

bool operator==(const Fact& a, const Fact& b) {
  return a.kind_ == b.kind_ && a.type_ == b.type_ && a.optional_ == b.optional_ &&
         a.has_rank_ == b.has_rank_ && SayTheSame(a.dims_, b.dims_) &&
         SayTheSame(a.contents_, b.contents_) && SameConstant(a.constant(), b.constant());
}

Fact Either(const Fact& a, const Fact& b) {
  if (a.is_none() && b.is_none()) return a;
  if (a.is_none() || b.is_none()) return (a.is_none() ? b : a).AsOptional();
  Require(a.kind() == b.kind() && a.type() == b.type(), "a value is either {} or {}", a, b);
  Fact fact = a.is_tensor() ? Fact::Unranked(a.type()) : a.Like();
  if (a.has_rank() && b.has_rank() && a.rank() == b.rank()) {
    Dims dims = a.dims();
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (dims[axis] != b.dims()[axis]) dims[axis] = Dim::Unknown();
    }
    fact = {a.type(), std::move(dims)};
  }
  return fact.AsOptional(a.is_optional() || b.is_optional());
}

std::string ToString(const Fact& fact) {
  std::string text = ToString(fact.type());
  switch (fact.kind()) {
    case ValueKind::kNone:
      return "nothing";
    case ValueKind::kTensor:
      if (fact.has_rank()) text += ToString(fact.dims());
      break;
    case ValueKind::kSequence:
      text = Format("sequence({})", text);
      break;
    case ValueKind::kMap:
      text = Format("map({})", text);
      break;
  }
  return fact.is_optional() ? Format("optional({})", text) : text;
}

}  // namespace sanderling
