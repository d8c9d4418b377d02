#include "ops/random/random.h"

#include <chrono>
#include <cstddef>
#include <utility>

#include "base/checked.h"
#include "ops/operands.h"

namespace sanderling {
namespace {

// A browser's clock is coarse, so a count tells apart the operators of one model.
uint64_t FreshSeed() {
  static uint64_t count = 0;
  return static_cast<uint64_t>(std::chrono::system_clock::now().time_since_epoch().count()) +
         (++count << 44);
}

}  // namespace

RandomOp::RandomOp(std::string_view name, std::optional<uint64_t> seed)
    : Op(name, {.random = true}), stream_(seed ? *seed : FreshSeed()) {}

RandomFill::RandomFill(Distribution distribution, ElementType type, std::optional<uint64_t> seed,
                       Dims sizes)
    : RandomOp("RandomFill", seed),
      distribution_(distribution),
      type_(type),
      sizes_(std::move(sizes)) {}

Facts RandomFill::Infer(const Inputs& in) const {
  return {in.has(0) ? in[0].Like(type_) : Fact(type_, sizes_)};
}

Kernel RandomFill::Prepare(const Inputs& /*in*/, const Facts& /*out*/) const {
  return [this](const Call& call) {
    WithFloatType(type_, [&]<class T>() {
      if (distribution_ == Distribution::kUnitUniform) {
        stream().FillUniform(call.out<T>(), call.output(0).count());
      } else {
        stream().FillNormal(call.out<T>(), call.output(0).count());
      }
    });
  };
}

Multinomial::Multinomial(int64_t samples, std::optional<uint64_t> seed)
    : RandomOp("Multinomial", seed), samples_(samples) {}

Facts Multinomial::Infer(const Inputs& in) const {
  const Fact logits = Ranked(in[0], 2, "the input");
  Require(logits.dim(1) != 0, "there are no classes to draw from");
  return {Fact(ElementType::kInt64, {logits.dim(0), samples_})};
}

Kernel Multinomial::Prepare(const Inputs& in, const Facts& /*out*/) const {
  const size_t classes = in[0].shape().Count(1);
  return Kernel([this, classes](const Call& call) {
           for (size_t row = 0; row < call.input(0).count() / classes; ++row) {
             stream().FillClasses(call.in<double>(0) + row * classes, classes,
                                  call.scratch<double>(), call.out<int64_t>() + row * samples_,
                                  samples_);
           }
         })
      .WithScratch(CheckedBytes({classes, sizeof(double)}));
}

}  // namespace sanderling
