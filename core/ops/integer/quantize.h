// Between float32 and quantised elements, where `q` stands for `(q - zero) * scale`.
#ifndef SANDERLING_OPS_INTEGER_QUANTIZE_H_
#define SANDERLING_OPS_INTEGER_QUANTIZE_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>

#include "graph/builder.h"
#include "kernels/integer/quantize.h"

namespace sanderling {

// Inputs: data, float32 scales, and optionally zero points of the quantised type. One scale covers
// the whole tensor, and a vector has one for each position along `axis`. With a block size the
// scales have the shape of the data, but one position along `axis` for each block.
class LinearQuantization : public Op {
 public:
  int64_t axis() const { return axis_; }
  int64_t block_size() const { return block_size_; }

  // This operator along another axis.
  virtual OpPtr Along(int64_t axis) const = 0;
  std::optional<Commuted> Commute(const Inputs& in, const Shape& permutation) const override;

 protected:
  LinearQuantization(std::string_view name, int64_t axis, int64_t block_size, bool dequantizes);

  void CheckParameters(const Inputs& in, ElementType quantized) const;
  // Without the pointers to the parameters.
  QuantizedLayout Layout(const Inputs& in, ElementType quantized) const;

 private:
  int64_t axis_;
  int64_t block_size_;
};

// The result is float32.
class DequantizeLinear final : public LinearQuantization {
 public:
  DequantizeLinear(int64_t axis, int64_t block_size);
  static constexpr std::tuple kDefaults{int64_t{1}, int64_t{0}};

  OpPtr Along(int64_t axis) const override;
  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
};

struct QuantizeOptions {
  ElementType to;
  int64_t axis = 1;
  int64_t block_size = 0;
  // Of the division: float32, float16 or bfloat16.
  ElementType precision = ElementType::kFloat32;
  // Only a float8 can do otherwise.
  bool saturate = true;
};

// The data is float32.
class QuantizeLinear final : public LinearQuantization {
 public:
  explicit QuantizeLinear(const QuantizeOptions& options);

  const QuantizeOptions& options() const { return options_; }

  OpPtr Along(int64_t axis) const override;
  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  QuantizeOptions options_;
};

// The scale and the uint8 zero point that span the elements of a float32 tensor, and 0.
class QuantizationRange final : public Op {
 public:
  QuantizationRange();

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
};

// Whether `type` is int8 or uint8.
bool IsByte(ElementType type);

// `x` in the type of `zero`, or in `type` if that is null.
Wire Quantized(Builder& builder, Wire x, Wire scale, Wire zero,
               ElementType type = ElementType::kUint8);

// ONNX's DynamicQuantizeLinear: the bytes, the scale and the zero point.
Wires DynamicallyQuantized(Builder& builder, Wire x);

}  // namespace sanderling

#endif  // SANDERLING_OPS_INTEGER_QUANTIZE_H_
