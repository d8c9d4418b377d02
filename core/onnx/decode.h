// From the messages of a skeleton to tensors and facts.
#ifndef SANDERLING_ONNX_DECODE_H_
#define SANDERLING_ONNX_DECODE_H_

#include <cstddef>
#include <optional>
#include <string>

#include "base/function_ref.h"
#include "graph/fact.h"
#include "onnx/model_stream.h"
#include "onnx/onnx-ml.pb.h"

namespace sanderling {

// The bytes that the elements of a tensor take in a file.
size_t StoredSize(const onnx::TensorProto& proto);

// It shares the tensor's payload where the elements fill their bytes.
Tensor DecodeTensor(const onnx::TensorProto& proto, const Payloads& payloads);
Tensor DecodeTensor(const onnx::SparseTensorProto& proto, const Payloads& payloads);

// The payload of a valid 4-bit tensor whose rows fill whole bytes, as uint8 of half the length.
std::optional<Tensor> PackedNibbles(const onnx::TensorProto& proto, const Payloads& payloads);

// `free_size` gives the Dim for an axis without a fixed size, from its name, which may be empty.
Fact DecodeType(const onnx::TypeProto& proto, FunctionRef<Dim(const std::string&)> free_size);

// The key type of a map, or of the maps in a sequence; else kUndefined.
ElementType DecodeKeyType(const onnx::TypeProto& proto);

}  // namespace sanderling

#endif  // SANDERLING_ONNX_DECODE_H_
