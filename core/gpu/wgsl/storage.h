#ifndef SANDERLING_GPU_WGSL_STORAGE_H_
#define SANDERLING_GPU_WGSL_STORAGE_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "gpu/capabilities.h"
#include "gpu/launch.h"
#include "gpu/wgsl/source.h"

namespace sanderling::gpu {

// The storage buffers of one shader, and the functions that read and write their elements. These
// lie as they do in a typed array.
class Storage {
 public:
  // It fills in the bindings of `program`.
  Storage(Source& source, Program& program, const Capabilities& capabilities)
      : source_(source), program_(program), capabilities_(capabilities) {}

  // Adds an operand of the program, and gives its number.
  size_t Bind(size_t input, const Tensor& constant, size_t bytes);
  void BindOutput(size_t bytes);

  // The name of `fn(i: u32) -> T`, or nothing if there is no load of this width.
  std::string Reader(size_t operand, ElementType type, int width);
  // The name of `fn(i: u32, value: T)`. A shader has one writer, or else uses OnOutputWord.
  std::string Writer(ElementType type, int width);
  // `statement`, in which `$element` is the atomic word `n` of the output.
  std::string OnOutputWord(std::string_view statement);

  // Adds the variables.
  void Declare();

 private:
  // Gives the parts of a tensor. It fails if they are too many, before any text is written for
  // them.
  size_t TakeBindings(size_t bytes);
  // `statement` for `$element`, the `n`th unit of `unit_bytes`, in whichever part that lies.
  std::string OnElement(const std::string& variable, size_t parts, size_t unit_bytes,
                        std::string_view statement);

  Source& source_;
  Program& program_;
  const Capabilities& capabilities_;
  size_t bindings_ = 0;
  const char* output_unit_ = "atomic<u32>";
};

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_WGSL_STORAGE_H_
