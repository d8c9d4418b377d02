// Finding the largest or smallest elements of each line, on all threads.
#ifndef SANDERLING_KERNELS_REDUCTION_SELECTION_H_
#define SANDERLING_KERNELS_REDUCTION_SELECTION_H_

#include <cstddef>
#include <cstdint>

#include "kernels/reduction/axis_view.h"
#include "tensor/element_type.h"

namespace sanderling {

// The types that these take: float32, float64, int32, int64 and uint64.
inline bool IsRankable(ElementType type) {
  return ByteWidth(type) >= 4 && (IsFloat(type) || IsInteger(type)) && type != ElementType::kUint32;
}

struct Extreme {
  bool largest = true;
  bool last = false;  // Which of equal elements wins.
};

// Writes the position of each line's extreme element. A NaN beats every number. No line is empty.
void FindExtremes(Extreme extreme, ElementType type, const AxisView& view, const void* in,
                  int64_t* positions);

struct TopSelection {
  ElementType type;
  AxisView view;
  size_t count;  // In (0, extent].
  bool largest;
};

size_t TopScratchBytes(const TopSelection& selection);

// Writes the best elements of each line in order, the earlier of equal ones first. A NaN is larger
// than every number.
void SelectTop(const TopSelection& selection, const std::byte* in, std::byte* values,
               int64_t* positions, std::byte* scratch);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_REDUCTION_SELECTION_H_
