#include "ops/signal/time_warping.h"

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "base/checked.h"

namespace sanderling {
namespace {

// The least cost of reaching each element, after a row and a column that stand for the outside.
class Totals {
 public:
  Totals(const float* costs, size_t rows, size_t columns, float* totals)
      : totals_(totals), width_(columns + 1) {
    std::fill_n(totals, (rows + 1) * width_, INFINITY);
    totals[0] = 0;
    for (size_t row = 1; row <= rows; ++row) {
      for (size_t place = row * width_ + 1; place < (row + 1) * width_; ++place) {
        totals[place] = totals[Before(place)] + *costs++;
      }
    }
  }

  // Calls `visit(row, column)` along the path that ends at `place`, backward.
  void Trace(size_t place, FunctionRef<void(size_t, size_t)> visit) const {
    for (; place > width_ && place % width_ != 0; place = Before(place)) {
      visit(place / width_ - 1, place % width_ - 1);
    }
  }

 private:
  // As in Whisper, any tie for the least goes to the previous column.
  size_t Before(size_t place) const {
    const float diagonal = totals_[place - width_ - 1];
    const float above = totals_[place - width_];
    const float left = totals_[place - 1];
    if (diagonal < above && diagonal < left) return place - width_ - 1;
    return above < diagonal && above < left ? place - width_ : place - 1;
  }

  const float* totals_;
  size_t width_;
};

}  // namespace

DynamicTimeWarping::DynamicTimeWarping() : Op("DynamicTimeWarping") {}

Facts DynamicTimeWarping::Infer(const Inputs& in) const {
  const Fact& x = in[0];
  Require(!x.has_rank() || x.rank() == 2 || (x.rank() == 3 && MayEqual(x.dim(0), 1)),
          "the costs must be one matrix");
  return {Fact(ElementType::kInt32, {2, Dim::Unknown()})};
}

Kernel DynamicTimeWarping::Prepare(const Inputs& in, const Facts& /*out*/) const {
  const size_t rows = in[0].dim(-2).value();
  const size_t columns = in[0].dim(-1).value();
  return Kernel([rows, columns](const Call& call) {
           const Totals totals(call.in<float>(0), rows, columns, call.scratch<float>());
           const size_t end = (rows + 1) * (columns + 1) - 1;
           int64_t steps = 0;
           totals.Trace(end, [&](size_t /*row*/, size_t /*column*/) { ++steps; });
           auto* next = call.Allocate(0, ElementType::kInt32, {2, steps}).data<uint32_t>() + steps;
           totals.Trace(end, [&](size_t row, size_t column) {
             *--next = row;
             next[steps] = column;
           });
         })
      .WithScratch(CheckedBytes({rows + 1, columns + 1, sizeof(float)}));
}

}  // namespace sanderling
