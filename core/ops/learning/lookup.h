#ifndef SANDERLING_OPS_LEARNING_LOOKUP_H_
#define SANDERLING_OPS_LEARNING_LOOKUP_H_

#include <cstdint>
#include <string_view>
#include <unordered_map>

#include "graph/op.h"

namespace sanderling {

// The position of each element among `keys`, as int64; the last, if a key is repeated. The elements
// have the type of the keys: string, int64 or float64. NaN finds NaN.
class Lookup final : public Op {
 public:
  // An element that is no key gives the number of keys, or fails if it `must_find`.
  Lookup(const Tensor& keys, bool must_find);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  Tensor keys_;
  Ints numbers_;
  std::unordered_map<std::string_view, int64_t> positions_;
  bool must_find_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_LEARNING_LOOKUP_H_
