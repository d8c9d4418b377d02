#include "optimize/queries.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "ops/elementwise/cast.h"

namespace sanderling {

bool IsConstant(Wire wire) { return wire != nullptr && wire->fact.constant() != nullptr; }

bool HoldsFloats(Wire wire) { return IsFloat(wire->fact.type()); }

bool HoldsFloat32(Wire wire) { return wire->fact.type() == ElementType::kFloat32; }

bool HoldsIntegers(Wire wire) { return IsInteger(wire->fact.type()); }

bool HasOneUse(Wire wire) { return wire->uses.size() == 1; }

std::optional<double> SplatValue(Wire wire) {
  if (!IsConstant(wire)) return std::nullopt;
  const Tensor& tensor = *wire->fact.constant();
  if (tensor.count() == 0 || tensor.type() == ElementType::kString) return std::nullopt;
  const size_t width = ByteWidth(tensor.type());
  if (std::memcmp(tensor.data(), tensor.data() + width, tensor.byte_size() - width) != 0) {
    return std::nullopt;
  }
  double value = 0;
  ConvertElements(tensor.type(), tensor.data(), ElementType::kFloat64, &value, 1);
  if (std::isnan(value) || (HoldsIntegers(wire) && std::abs(value) >= 0x1p53)) return std::nullopt;
  return value;
}

bool SameShape(const Fact& a, const Fact& b) {
  return a.has_rank() && b.has_rank() && a.dims() == b.dims();
}

bool BroadcastsInto(const Fact& operand, const Fact& target) {
  if (!operand.has_rank()) return false;
  if (operand.rank() == 0) return true;
  return target.has_rank() && operand.rank() <= target.rank() &&
         std::equal(operand.dims().rbegin(), operand.dims().rend(), target.dims().rbegin(),
                    [](Dim own, Dim other) { return own == 1 || own == other; });
}

}  // namespace sanderling
