#include "tensor/bit_packing.h"

#include <cstdint>

#include "base/checked.h"

namespace sanderling {

size_t PackedSize(ElementType type, size_t count) {
  return CheckedBytes({CeilDivide<uint64_t>(uint64_t{count} * BitWidth(type), 8)});
}

void UnpackInPlace(const Tensor& tensor) {
  auto* bytes = tensor.data<uint8_t>();
  if (tensor.type() == ElementType::kBool) {
    for (uint8_t& byte : tensor.span<uint8_t>()) byte = byte != 0 ? 1 : 0;
  }
  const int bits = BitWidth(tensor.type());
  if (bits >= 8) return;
  const size_t per_byte = 8 / bits;
  const int sign = IsSignedInteger(tensor.type()) ? 1 << (bits - 1) : 0;
  // Backwards, so that no packed byte is overwritten before it is read.
  for (size_t i = tensor.count(); i-- > 0;) {
    const int field = (bytes[i / per_byte] >> (i % per_byte * bits)) & ((1 << bits) - 1);
    bytes[i] = static_cast<uint8_t>((field ^ sign) - sign);
  }
}

Tensor Packed(const Tensor& tensor) {
  const int bits = BitWidth(tensor.type());
  if (bits >= 8) return tensor;
  const size_t per_byte = 8 / bits;
  const auto size = static_cast<int64_t>(PackedSize(tensor.type(), tensor.count()));
  Tensor packed = Tensor::Zeros(ElementType::kUint8, {size});
  for (size_t i = 0; i < tensor.count(); ++i) {
    const int field = tensor.data<uint8_t>()[i] & ((1 << bits) - 1);
    packed.data<uint8_t>()[i / per_byte] |= field << (i % per_byte * bits);
  }
  return packed;
}

}  // namespace sanderling
