#ifndef SANDERLING_RUNTIME_ARENA_LAYOUT_H_
#define SANDERLING_RUNTIME_ARENA_LAYOUT_H_

#include <cstddef>
#include <cstdint>
#include <vector>

namespace sanderling {

// Gives offsets to blocks that are taken and given back in the order of a run.
class ArenaLayout {
 public:
  // The offset of a block, aligned like a Buffer. Fails if the arena would be too large for one.
  size_t Take(size_t bytes);
  void Give(size_t offset, size_t bytes);

  // The size of an arena that holds every block so far.
  size_t size() const { return size_; }

 private:
  struct Gap {
    size_t offset;
    size_t bytes;
  };

  std::vector<Gap> gaps_;  // In order, none touching another or the top.
  size_t top_ = 0;
  size_t size_ = 0;
};

}  // namespace sanderling

#endif  // SANDERLING_RUNTIME_ARENA_LAYOUT_H_
