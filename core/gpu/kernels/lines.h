// The skeleton of reductions and norms. The elements that are reduced together form a line, and
// several invocations, its lanes, share each line.
#ifndef SANDERLING_GPU_KERNELS_LINES_H_
#define SANDERLING_GPU_KERNELS_LINES_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "gpu/kernels/layout.h"
#include "gpu/shader.h"

namespace sanderling::gpu {

// A reduction as WGSL expressions. It must not matter in which order states are combined.
struct Fold {
  std::string_view state;  // Its type.
  std::string_view identity;
  std::string_view lift;     // The state of the element `x`, which is the `at`th of its line.
  std::string_view combine;  // Of the states `a` and `b`.
};

class Lines {
 public:
  // Over `axes` of operand 0, which has a bit for each. Each line is cut into `parts`, which count
  // as lines of their own: all the first parts, then all the second, and so on.
  Lines(Term& term, uint32_t axes, int64_t parts = 1);

  const Extent& length() const { return length_; }

  // An expression for the result of `fold` over the line. Its `lift` may use the f32 `known`.
  std::string Folded(const Fold& fold, std::string_view known = "0");

  // Each of these ends the shader. After `statements`, `value` is the result for the line.
  void StoreForLine(std::string_view statements, std::string_view value);
  // Likewise for its element or elements `x`.
  void StoreForElements(std::string_view statements, std::string_view value);

 private:
  void Finish(std::string_view statements, std::string_view stores);

  Term& term_;
  int64_t parts_;
  Layout starts_;
  Layout along_;
  Extent length_;
  std::string offsets_;
  int width_;
  int lanes_;
};

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_KERNELS_LINES_H_
