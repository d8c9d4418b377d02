#ifndef SANDERLING_RUNTIME_BUFFER_POOL_H_
#define SANDERLING_RUNTIME_BUFFER_POOL_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "tensor/tensor.h"

namespace sanderling {

// Memory for the tensors that cannot live in the arena: feeds, outputs, and values that pass from
// one plan to the next. A buffer is used again once nobody else holds it, so a repeated run
// allocates nothing, and a tensor that the caller keeps stays valid.
class BufferPool {
 public:
  // With uninitialised elements.
  Tensor NewTensor(ElementType type, const Shape& shape);

  // Whether nothing uses the buffer of `tensor` but the tensor itself.
  bool IsSoleUser(const Tensor& tensor) const;

  // Lets go of the buffers that recent runs have not needed.
  void EndRun();
  // Lets go of every buffer that nobody else holds.
  void DropIdle();

 private:
  struct Entry {
    std::shared_ptr<Buffer> buffer;
    uint32_t last_run;
  };

  std::vector<Entry> entries_;
  uint32_t run_ = 0;
};

}  // namespace sanderling

#endif  // SANDERLING_RUNTIME_BUFFER_POOL_H_
