#include "tensor/bit_packing.h"

#include <cstdint>
#include <span>

#include "base/checked.h"

namespace sanderling {
namespace {

// Where a packed element starts. One of six bits may go on in the next byte.
struct Place {
  size_t byte;
  int shift;
  bool straddles;
};

Place PlaceOf(uint64_t index, int bits) {
  const auto shift = static_cast<int>(index * bits % 8);
  return {static_cast<size_t>(index * bits / 8), shift, shift + bits > 8};
}

void MakeZeroOrOne(std::span<uint8_t> bools) {
  // They nearly always are, which a cache line at a time is quick to see.
  using Line = uint64_t __attribute__((vector_size(64), aligned(1), may_alias));
  Line seen{};
  size_t checked = 0;
  for (; checked + sizeof(Line) <= bools.size(); checked += sizeof(Line)) {
    seen |= *reinterpret_cast<const Line*>(bools.data() + checked);
  }
  if ((__builtin_reduce_or(seen) & ~uint64_t{0x0101010101010101}) != 0) checked = 0;
  for (uint8_t& byte : bools.subspan(checked)) byte = byte != 0 ? 1 : 0;
}

}  // namespace

size_t PackedSize(ElementType type, size_t count) {
  return CheckedBytes({CeilDivide<uint64_t>(uint64_t{count} * BitWidth(type), 8)});
}

void UnpackInPlace(const Tensor& tensor) {
  auto* bytes = tensor.data<uint8_t>();
  if (tensor.type() == ElementType::kBool) MakeZeroOrOne(tensor.span<uint8_t>());
  const int bits = BitWidth(tensor.type());
  if (bits >= 8) return;
  const int sign = IsSignedInteger(tensor.type()) ? 1 << (bits - 1) : 0;
  // Backwards, so that no packed byte is overwritten before it is read.
  for (size_t i = tensor.count(); i-- > 0;) {
    const auto [byte, shift, straddles] = PlaceOf(i, bits);
    const int pair = bytes[byte] | (straddles ? bytes[byte + 1] << 8 : 0);
    const int field = (pair >> shift) & ((1 << bits) - 1);
    bytes[i] = static_cast<uint8_t>((field ^ sign) - sign);
  }
}

Tensor Packed(const Tensor& tensor) {
  const int bits = BitWidth(tensor.type());
  if (bits >= 8) return tensor;
  const auto size = static_cast<int64_t>(PackedSize(tensor.type(), tensor.count()));
  Tensor packed = Tensor::Zeros(ElementType::kUint8, {size});
  for (size_t i = 0; i < tensor.count(); ++i) {
    const int field = tensor.data<uint8_t>()[i] & ((1 << bits) - 1);
    const auto [byte, shift, straddles] = PlaceOf(i, bits);
    packed.data<uint8_t>()[byte] |= field << shift;
    if (straddles) packed.data<uint8_t>()[byte + 1] |= field >> (8 - shift);
  }
  return packed;
}

}  // namespace sanderling
