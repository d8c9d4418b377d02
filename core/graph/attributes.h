// An operator's attributes as text, derived from the arguments of its constructor.
#ifndef SANDERLING_GRAPH_ATTRIBUTES_H_
#define SANDERLING_GRAPH_ATTRIBUTES_H_

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>

#include "graph/fact.h"

namespace sanderling {

class OpAttributes;
class Op;

// A reference to a value that OpAttributes can write. It is type-erased to keep call sites small.
class OpAttribute {
 public:
  template <class T>
  OpAttribute(const T& value) : value_(&value), write_(&Write<T>) {}

 private:
  friend class OpAttributes;

  template <class T>
  static void Write(const void* value, OpAttributes& to);

  const void* value_;
  void (*write_)(const void*, OpAttributes&);
};

// As `(([3,3],[],1),0x3f800000)`: structs are in parentheses, lists in brackets, and floats are
// given by their bits. A type that cannot be written is a compile error.
class OpAttributes {
 public:
  // Not complete.
  OpAttributes() = default;
  explicit OpAttributes(std::initializer_list<OpAttribute> values);

  const std::string& text() const { return text_; }
  // Whether equal texts mean equal values. Not so if a large table was left out, as `...`.
  bool is_complete() const { return is_complete_; }

 private:
  friend class OpAttribute;

  // Lists of axes, sizes and steps fit. Writing out a model's tables would slow its load.
  static constexpr size_t kMaxItems = 64;

  template <class T>
  void Add(const T& value);
  template <class T>
  void Add(const std::optional<T>& value) {
    value ? AddGroup({*value}) : AddGroup({});
  }
  void Add(std::nullopt_t /*none*/) { AddGroup({}); }
  void Add(Dim dim);
  void Add(const Tensor& tensor);
  void Add(const Fact& /*fact*/) { LeaveOut(); }
  void Add(const std::shared_ptr<const Op>& op);
  void Add(const OpAttributes& other);

  template <class T>
  void AddFields(const T& value);
  void AddGroup(std::initializer_list<OpAttribute> values);
  void AddInteger(int64_t value);
  void AddBits(const void* data, size_t size);
  void AddText(std::string_view text);
  void LeaveOut();
  // Starts a value, after a comma if one is due.
  void Begin(std::string_view text);

  std::string text_;
  bool is_complete_ = false;
};

template <class T>
void OpAttribute::Write(const void* value, OpAttributes& to) {
  to.Add(*static_cast<const T*>(value));
}

template <class T>
void OpAttributes::Add(const T& value) {
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    AddInteger(static_cast<int64_t>(value));
  } else if constexpr (std::is_floating_point_v<T> ||
                       std::is_function_v<std::remove_pointer_t<T>>) {
    AddBits(static_cast<const void*>(&value), sizeof value);
  } else if constexpr (std::convertible_to<const T&, std::string_view>) {
    AddText(value);
  } else if constexpr (std::is_pointer_v<T>) {
    value == nullptr ? AddGroup({}) : LeaveOut();
  } else if constexpr (std::ranges::sized_range<const T>) {
    if (std::ranges::size(value) > kMaxItems) return LeaveOut();
    Begin("[");
    for (const auto& item : value) Add(item);
    text_ += ']';
  } else {
    static_assert(std::is_aggregate_v<T>, "an operator's argument must be plain data");
    AddFields(value);
  }
}

// The longest initialiser that is valid tells the number of fields. If it misleads, the binding
// does not compile, so no field is ever skipped.
template <class T>
void OpAttributes::AddFields(const T& value) {
  // NOLINTBEGIN(bugprone-invalid-enum-default-initialization): these are never evaluated.
  // clang-format off
  if constexpr (requires { T{{}, {}, {}, {}, {}, {}, {}, {}}; }) {
    const auto& [a, b, c, d, e, f, g, h] = value; AddGroup({a, b, c, d, e, f, g, h});
  } else if constexpr (requires { T{{}, {}, {}, {}, {}, {}, {}}; }) {
    const auto& [a, b, c, d, e, f, g] = value; AddGroup({a, b, c, d, e, f, g});
  } else if constexpr (requires { T{{}, {}, {}, {}, {}, {}}; }) {
    const auto& [a, b, c, d, e, f] = value; AddGroup({a, b, c, d, e, f});
  } else if constexpr (requires { T{{}, {}, {}, {}, {}}; }) {
    const auto& [a, b, c, d, e] = value; AddGroup({a, b, c, d, e});
  } else if constexpr (requires { T{{}, {}, {}, {}}; }) {
    const auto& [a, b, c, d] = value; AddGroup({a, b, c, d});
  } else if constexpr (requires { T{{}, {}, {}}; }) {
    const auto& [a, b, c] = value; AddGroup({a, b, c});
  } else if constexpr (requires { T{{}, {}}; }) {
    const auto& [a, b] = value; AddGroup({a, b});
  } else {
    const auto& [a] = value; AddGroup({a});
  }
  // clang-format on
  // NOLINTEND(bugprone-invalid-enum-default-initialization)
}

}  // namespace sanderling

#endif  // SANDERLING_GRAPH_ATTRIBUTES_H_
