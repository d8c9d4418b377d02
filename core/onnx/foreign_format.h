#ifndef SANDERLING_ONNX_FOREIGN_FORMAT_H_
#define SANDERLING_ONNX_FOREIGN_FORMAT_H_

#include <cstddef>
#include <string_view>

namespace sanderling {

// The bytes that ForeignFormat needs, unless the file is shorter.
inline constexpr size_t kFileHeadBytes = 265;

// What a file that begins with `head` looks like, and what to do about it. Empty if it may be ONNX.
std::string_view ForeignFormat(std::string_view head);

}  // namespace sanderling

#endif  // SANDERLING_ONNX_FOREIGN_FORMAT_H_
