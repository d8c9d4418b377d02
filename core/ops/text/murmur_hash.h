#ifndef SANDERLING_OPS_TEXT_MURMUR_HASH_H_
#define SANDERLING_OPS_TEXT_MURMUR_HASH_H_

#include <cstdint>

#include "graph/op.h"

namespace sanderling {

// The 32-bit MurmurHash3 of the bytes of each element, which is a string or has 4 or 8 bytes.
class MurmurHash final : public Op {
 public:
  // `result` is int32 or uint32.
  MurmurHash(uint32_t seed, ElementType result);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  uint32_t seed_;
  ElementType result_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_TEXT_MURMUR_HASH_H_
