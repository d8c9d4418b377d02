#ifndef SANDERLING_GRAPH_FACT_H_
#define SANDERLING_GRAPH_FACT_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/dim.h"
#include "tensor/value.h"

namespace sanderling {

// What is known of a value before it is computed. At load that may be little more than its type.
// When a plan is made, the fact of every tensor input has integer sizes.
class Fact {
 public:
  // Integer tensors of at most this many elements may carry symbolic contents.
  static constexpr size_t kMaxContents = 64;

  // Of an omitted input or an empty optional.
  Fact();
  // Fails on a negative size, or a rank past the limit.
  Fact(ElementType type, Dims dims);
  Fact(const Fact&);
  Fact(Fact&&) noexcept;
  Fact& operator=(const Fact&);
  Fact& operator=(Fact&&) noexcept;
  ~Fact();

  static Fact Unranked(ElementType type);
  // With `rank` unknown sizes.
  static Fact OfRank(ElementType type, size_t rank);
  static Fact Constant(Tensor tensor);
  // Of an int32, int64 or bool tensor whose elements are known as Dims. It is a constant if they
  // are all integers.
  static Fact WithContents(ElementType type, const Shape& shape, Dims contents);
  // Of a sequence of tensors, or of maps, with elements of `type`.
  static Fact Sequence(ElementType type);
  // Of a map with values of `type`.
  static Fact Map(ElementType type);
  // The kind, type and shape of `value`, without its contents.
  static Fact Of(const Value& value);

  ValueKind kind() const { return kind_; }
  bool is_none() const { return kind_ == ValueKind::kNone; }
  bool is_tensor() const { return kind_ == ValueKind::kTensor; }
  // Whether the value may turn out to be an empty optional. Never so when a plan is made.
  bool is_optional() const { return optional_; }
  ElementType type() const { return type_; }

  bool has_rank() const { return has_rank_; }
  // These three need a rank.
  size_t rank() const { return dims_.size(); }
  const Dims& dims() const { return dims_; }
  // A negative `axis` counts from the back. Fails if it is out of range.
  Dim dim(int64_t axis) const;
  // The number of elements; unknown without a rank.
  Dim count() const;

  // Whether this is a tensor whose sizes are all integers.
  bool is_concrete() const;
  // Only if concrete.
  Shape shape() const;

  // The elements, if they are the same in every run that this fact covers; else null.
  const Tensor* constant() const { return constant_.get(); }
  // The elements of a small integer or bool tensor, constant or symbolic; some may be unknown.
  std::optional<Dims> contents() const;

  // The same kind and shape, without contents.
  Fact Like() const { return Like(type_); }
  Fact Like(ElementType type) const;
  // The same elements in the same order, and so the same contents, under other sizes.
  Fact Reshaped(Dims dims) const;
  Fact AsOptional(bool optional = true) const;

  // Whether both say the same. Large constants are compared by address.
  friend bool operator==(const Fact& a, const Fact& b);

 private:
  ValueKind kind_ = ValueKind::kNone;
  ElementType type_ = ElementType::kUndefined;
  bool optional_ = false;
  bool has_rank_ = false;
  Dims dims_;
  Dims contents_;
  std::shared_ptr<const Tensor> constant_;
};

using Facts = std::vector<Fact>;

// What holds of a value that may be either.
Fact Either(const Fact& a, const Fact& b);

// As `float32[batch,3]`.
std::string ToString(const Fact& fact);

}  // namespace sanderling

#endif  // SANDERLING_GRAPH_FACT_H_
