#include "optimize/node_key.h"

#include <cstddef>
#include <typeinfo>

#include "optimize/queries.h"

namespace sanderling {
namespace {

// Exporters repeat scalars, axes and shapes; those fit, and weights are never read.
constexpr size_t kMaxComparedBytes = 256;

void Append(std::string& key, uint64_t word) {
  key.append(reinterpret_cast<const char*>(&word), sizeof word);
}

}  // namespace

std::string NodeKey(const Node& node, FunctionRef<uint64_t(const Buffer&)> identify) {
  const Op& op = *node.op;
  if (op.is_random() || !node.bodies.empty() || !op.attributes().is_complete()) return {};
  std::string key;
  Append(key, reinterpret_cast<uintptr_t>(&typeid(op)));
  Append(key, op.attributes().text().size());
  key += op.attributes().text();
  Append(key, node.outputs.size());
  for (const Wire input : node.inputs) {
    if (!IsConstant(input)) {
      key += 'w';
      Append(key, reinterpret_cast<uintptr_t>(input));
      continue;
    }
    const Tensor& tensor = *input->fact.constant();
    key += {'c', static_cast<char>(tensor.type()), static_cast<char>(tensor.rank())};
    for (const int64_t size : tensor.shape()) Append(key, size);
    if (tensor.byte_size() <= kMaxComparedBytes && tensor.type() != ElementType::kString) {
      key.append(tensor.data<char>(), tensor.byte_size());
    } else if (const Buffer* buffer = tensor.buffer().get()) {
      Append(key, identify(*buffer));
      Append(key, tensor.data() - buffer->data());
    } else {
      return {};
    }
  }
  return key;
}

}  // namespace sanderling
