#include "ops/learning/maps.h"

#include <cstddef>
#include <utility>
#include <vector>

#include "ops/operands.h"

namespace sanderling {

ZipMap::ZipMap(Tensor keys) : Op("ZipMap"), keys_(std::move(keys)) {}

Facts ZipMap::Infer(const Inputs& in) const {
  RequireSizes(in[0], {Dim::Unknown(), keys_.shape()[0]}, "the scores");
  return {Fact::Sequence(in[0].type())};
}

Kernel ZipMap::Prepare(const Inputs& /*in*/, const Facts& /*out*/) const {
  return [this](const Call& call) {
    const Tensor rows = call.input(0).Clone();
    std::vector<Value> maps;
    for (size_t row = 0; row < rows.shape().Count(0, 1); ++row) {
      maps.push_back(Value::Map(keys_, rows.Row(row)));
    }
    call.Set(0, Value::Sequence(rows.type(), std::move(maps)));
  };
}

MapEntries::MapEntries(ElementType key_type) : Op("MapEntries"), key_type_(key_type) {}

Facts MapEntries::Infer(const Inputs& in) const {
  Require(in[0].kind() == ValueKind::kMap, "the input must be a map, not {}", in[0].kind());
  return {Fact::OfRank(key_type_, 1), Fact::OfRank(in[0].type(), 1)};
}

Kernel MapEntries::Prepare(const Inputs& /*in*/, const Facts& /*out*/) const {
  return [this](const Call& call) {
    const Value& map = call.value(0);
    Require(map.map_keys().type() == key_type_, "the keys of the map must be {}, not {}", key_type_,
            map.map_keys().type());
    call.Set(0, map.map_keys());
    call.Set(1, map.map_values());
  };
}

}  // namespace sanderling
