// Operators between tensors and the packed bytes that store them.
#ifndef SANDERLING_OPS_INTEGER_PACKED_CODES_H_
#define SANDERLING_OPS_INTEGER_PACKED_CODES_H_

#include <cstdint>
#include <string_view>

#include "graph/op.h"
#include "kernels/integer/gguf_blocks.h"
#include "kernels/integer/packed_codes.h"

namespace sanderling {

// Fails unless such a group fits in 63 bits.
CodeFormat GroupsOfCodes(int64_t radix, int64_t group_size);

// Packs uint8 codes along `axis` into words of uint8 or uint32.
class PackBits final : public Op {
 public:
  PackBits(CodeFormat format, int64_t axis, ElementType word);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  CodeFormat format_;
  int64_t axis_;
  ElementType word_;
};

// Undoes PackBits. Inputs: the words, and the number of codes along `axis`.
class UnpackBits final : public Op {
 public:
  UnpackBits(CodeFormat format, int64_t axis);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  CodeFormat format_;
  int64_t axis_;
};

// The float32 tensor of `shape` that a uint8 vector of GGUF blocks holds.
class DequantizePacked final : public Op {
 public:
  DequantizePacked(std::string_view format, const Shape& shape);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  const GgufFormat* format_;
  Shape shape_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_INTEGER_PACKED_CODES_H_
