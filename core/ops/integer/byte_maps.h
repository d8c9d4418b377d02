// Element-wise operators that stay in 8 bits.
#ifndef SANDERLING_OPS_INTEGER_BYTE_MAPS_H_
#define SANDERLING_OPS_INTEGER_BYTE_MAPS_H_

#include <optional>

#include "graph/op.h"
#include "kernels/integer/byte_maps.h"

namespace sanderling {

// Inputs: bytes, and a vector with the result for each of their 256 patterns of bits.
class ByteTable final : public Op {
 public:
  ByteTable();

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  std::optional<Commuted> Commute(const Inputs& in, const Shape& permutation) const override;
};

// Inputs: two tensors of bytes, which broadcast. Named for its kind, as "QuantizedAdd".
class QuantizedBinary final : public Op {
 public:
  explicit QuantizedBinary(const ByteArithmetic& arithmetic);

  static bool Covers(BinaryKind kind);

  const ByteArithmetic& arithmetic() const { return arithmetic_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  Cost Count(const Inputs& in, const Facts& out) const override;

 private:
  ByteArithmetic arithmetic_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_INTEGER_BYTE_MAPS_H_
