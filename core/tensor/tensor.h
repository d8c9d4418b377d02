#ifndef SANDERLING_TENSOR_TENSOR_H_
#define SANDERLING_TENSOR_TENSOR_H_

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "tensor/buffer.h"
#include "tensor/element_type.h"
#include "tensor/shape.h"

namespace sanderling {

// A handle to contiguous row-major elements. Copies share the elements, and `const` applies to the
// handle alone. A tensor without a buffer borrows its memory, from the arena.
class Tensor {
 public:
  Tensor();
  // With new, uninitialised elements; strings start empty.
  Tensor(ElementType type, const Shape& shape);
  // Over existing memory, which `buffer` owns unless it is null.
  Tensor(ElementType type, const Shape& shape, std::shared_ptr<Buffer> buffer, std::byte* data);
  Tensor(const Tensor&);
  Tensor(Tensor&&) noexcept;
  Tensor& operator=(const Tensor&);
  Tensor& operator=(Tensor&&) noexcept;
  ~Tensor();

  static Tensor Zeros(ElementType type, const Shape& shape);
  static Tensor Copy(ElementType type, const Shape& shape, const void* elements);
  template <class T>
  static Tensor Scalar(T value) {
    return Copy(ElementTypeOf<T>(), {}, &value);
  }
  template <class T>
  static Tensor Vector(const std::vector<T>& values) {
    return Copy(ElementTypeOf<T>(), {std::ssize(values)}, values.data());
  }

  ElementType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  size_t rank() const { return shape_.size(); }
  size_t count() const { return count_; }
  size_t byte_size() const { return count_ * ByteWidth(type_); }
  const std::shared_ptr<Buffer>& buffer() const { return buffer_; }

  // Whether its elements lie in a GPU's memory. It then has no data.
  bool is_on_device() const { return buffer_ != nullptr && buffer_->data() == nullptr; }

  template <class T = std::byte>
  T* data() const {
    return reinterpret_cast<T*>(data_);
  }
  template <class T>
  std::span<T> span() const {
    return {data<T>(), count_};
  }

  // One element of an integer or bool tensor. Fails for other types.
  int64_t IntAt(size_t index) const;
  // One element of a float32, float64, integer or bool tensor. Fails for other types.
  double NumberAt(size_t index) const;
  // Every element, as by IntAt.
  Ints ToInts() const;

  std::string_view StringAt(size_t index) const;
  void SetString(size_t index, std::string_view text) const;
  // Copies in the strings that the elements point to, after handles were moved from another tensor.
  void AdoptStrings() const;

  // The same elements under another shape with as many.
  Tensor Reshaped(const Shape& shape) const;
  // Entry `index` along the first axis, sharing the elements.
  Tensor Row(size_t index) const;
  Tensor Clone() const;

  // Only a Cache makes a tensor that is not. It reaches the inputs that an operator declares
  // `spaced`, and the outputs of a session.
  bool is_contiguous() const { return spare_rows_ == 0; }
  // This tensor, or else a copy that is.
  Tensor Contiguous() const;

  // Points this handle at other memory, keeping its type and shape.
  void Rebind(std::shared_ptr<Buffer> buffer, std::byte* data);

 private:
  friend class Cache;

  ElementType type_ = ElementType::kUndefined;
  size_t count_ = 0;
  size_t spare_rows_ = 0;
  std::byte* data_ = nullptr;
  std::shared_ptr<Buffer> buffer_;
  Shape shape_;
};

// Whether type, shape and every bit (or string) agree.
bool Identical(const Tensor& a, const Tensor& b);

}  // namespace sanderling

#endif  // SANDERLING_TENSOR_TENSOR_H_
