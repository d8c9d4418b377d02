#include "onnx/foreign_format.h"

#include <algorithm>

namespace sanderling {
namespace {

using namespace std::string_view_literals;

struct Signature {
  size_t offset;
  std::string_view magic;
  std::string_view verdict;
};

// None of these can begin a ModelProto.
constexpr Signature kSignatures[] = {
    {4, "TFL3", "a TensorFlow Lite model; convert it to ONNX"},
    {4, "ORTM", "a model in onnxruntime's .ort format; use the .onnx file that it was made from"},
    {4, "\0\0\0\0{"sv, "a safetensors file, which holds weights only; export the model to ONNX"},
    {0, "GGUF", "a GGUF model; export the model to ONNX"},
    {0, "\x89HDF", "an HDF5 file, such as a Keras model; convert it to ONNX"},
    {0, "\x93NUMPY", "a NumPy array"},
    {0, "\x80\x02", "a Python pickle, such as a PyTorch checkpoint; export the model to ONNX"},
    {0, "\x80\x04\x95", "a Python pickle, such as a PyTorch checkpoint; export the model to ONNX"},
    {0, "PK\x03\x04", "a zip archive or a PyTorch checkpoint; unpack it, or export it to ONNX"},
    {0, "\x1f\x8b", "a gzip archive; unpack it, or serve it with Content-Encoding: gzip"},
    {0, "\x28\xb5\x2f\xfd", "a Zstandard archive; unpack it"},
    {0,
     "\xfd"
     "7zXZ",
     "an xz archive; unpack it"},
    {257, "ustar\00000"sv, "a tar archive; unpack it"},
    {257, "ustar  \0"sv, "a tar archive; unpack it"},
    {0, "BZh", "a bzip2 archive; unpack it"},
    {0, "\0asm"sv, "a WebAssembly binary; check the address"},
    {0, "version https://git-lfs", "a Git LFS pointer; fetch the file itself with `git lfs pull`"},
};

}  // namespace

std::string_view ForeignFormat(std::string_view head) {
  for (const auto& [offset, magic, verdict] : kSignatures) {
    if (head.size() >= offset && head.substr(offset).starts_with(magic)) return verdict;
  }
  // A model has control characters in its first few bytes.
  const auto is_text = [](unsigned char c) {
    return c >= ' ' || c == '\t' || c == '\n' || c == '\r';
  };
  if (!std::ranges::all_of(head, is_text)) return {};
  const size_t first = head.find_first_not_of(" \t\r\n\xef\xbb\xbf");
  const char opening = first < head.size() ? head[first] : ' ';
  if (opening == '<')
    return "an HTML page, which servers send for a wrong address; check the address";
  if (opening == '{' || opening == '[') return "JSON; check the address";
  return "plain text; check the address";
}

}  // namespace sanderling
