#include "gpu/estimates.h"

#include <algorithm>
#include <optional>

#include "optimize/rule.h"

namespace sanderling::gpu {
namespace {

// In a browser a batch is one item. Any other open size is a count of tokens or the side of a
// picture.
constexpr int64_t kBatch = 1;
constexpr int64_t kOpenSize = 256;

}  // namespace

Estimates::Estimates(const Graph& graph, bool is_decoder) : is_decoder_(is_decoder) {
  for (const Wire input : graph.inputs()) {
    const Dims& dims = input->fact.dims();
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (dims[axis].is_integer()) continue;
      symbols_.emplace_back(dims[axis], axis == 0 && dims.size() > 1 ? kBatch : kOpenSize);
    }
  }
}

int64_t Estimates::Of(Dim size) const {
  if (size.is_integer()) return size.value();
  Succeeds([&] {
    size = Substitute(size, [&](Dim part) -> std::optional<Dim> {
      for (const auto& [symbol, guess] : symbols_) {
        if (symbol == part) return guess;
      }
      return std::nullopt;
    });
  });
  return size.is_integer() && size.value() > 0 ? size.value() : kOpenSize;
}

double Estimates::CountOf(Wire wire) const {
  double count = 1;
  if (wire == nullptr) return count;
  for (const Dim size : wire->fact.dims()) count *= static_cast<double>(Of(size));
  return count;
}

double Estimates::WorkOf(const Node& node) const {
  const std::vector<const Fact*> facts = node.InputFacts();
  Dim multiply_adds = 0;
  Succeeds(
      [&] { multiply_adds = node.op->Count(Inputs(facts), node.OutputFacts()).multiply_adds; });
  return std::max(static_cast<double>(Of(multiply_adds)), CountOf(node.output()));
}

}  // namespace sanderling::gpu
