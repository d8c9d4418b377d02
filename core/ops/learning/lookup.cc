#include "ops/learning/lookup.h"

#include <cmath>
#include <cstddef>
#include <string>

#include "kernels/learning/tree_ensemble.h"

namespace sanderling {
namespace {

// Bytes that are equal for equal elements. Those of a number are put in `number`.
std::string_view KeyAt(const Tensor& tensor, size_t index, int64_t& number) {
  if (tensor.type() == ElementType::kString) return tensor.StringAt(index);
  if (tensor.type() == ElementType::kInt64) {
    number = tensor.data<int64_t>()[index];
  } else {
    const double value = tensor.data<double>()[index];
    number = std::isnan(value) ? INT64_MAX : OrderedKey(value);
  }
  return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

}  // namespace

Lookup::Lookup(const Tensor& keys, bool must_find)
    : Op("Lookup"), keys_(keys), numbers_(keys.count()), must_find_(must_find) {
  for (size_t i = 0; i < keys_.count(); ++i) {
    positions_[KeyAt(keys_, i, numbers_[i])] = static_cast<int64_t>(i);
  }
}

Facts Lookup::Infer(const Inputs& in) const {
  Require(in[0].type() == keys_.type(), "the keys are {} but the input is {}", keys_.type(),
          in[0].type());
  return {in[0].Like(ElementType::kInt64)};
}

Kernel Lookup::Prepare(const Inputs& /*in*/, const Facts& /*out*/) const {
  return [this](const Call& call) {
    const Tensor& x = call.input(0);
    for (size_t i = 0; i < x.count(); ++i) {
      int64_t number = 0;
      const std::string_view key = KeyAt(x, i, number);
      const auto found = positions_.find(key);
      if (must_find_ && found == positions_.end()) {
        Fail(ErrorCode::kOperatorFailed, "there is no category \"{}\"",
             x.type() == ElementType::kString ? std::string(key) : ToString(number));
      }
      call.out<int64_t>()[i] = found != positions_.end() ? found->second : std::ssize(numbers_);
    }
  };
}

}  // namespace sanderling
