#include "graph/blame.h"

#include <algorithm>

namespace sanderling {

Error Blame(const Error& error, const Origin& origin, std::span<const Fact* const> inputs) {
  constexpr size_t kMaxListed = 8;
  std::string list;
  for (const Fact* input : inputs.first(std::min(inputs.size(), kMaxListed))) {
    if (input != nullptr && !input->is_none()) AppendItem(list, ToString(*input));
  }
  if (inputs.size() > kMaxListed) AppendItem(list, "...");
  std::string message = Format("{}: {}", origin, error.what());
  if (!list.empty()) message += Format(" ({} {})", inputs.size() == 1 ? "input" : "inputs", list);
  return {error.code(), message};
}

}  // namespace sanderling
