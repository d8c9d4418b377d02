#ifndef SANDERLING_SUPPORT_DRAWING_H_
#define SANDERLING_SUPPORT_DRAWING_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/dice.h"
#include "support/expression.h"

namespace sanderling {

struct Drawn {
  Expression expression;
  // How far rounding may move any element of the sample's value. It is 0 only if no rule may change
  // a bit.
  double error = 0;
};

// The largest finite magnitude among the sample's elements.
double Magnitude(const Expression& x);

// A random graph in the making: the dice, the values so far, and the operators that move data.
// Whatever is drawn may fail with an Error, if its operands do not fit.
class Drawing : protected Dice {
 protected:
  enum MoveKind : uint8_t {
    kReshaping,
    kSqueezing,
    kTransposing,
    kSlicing,
    kPadding,
    kExpanding,
    kJoining,
    kBending
  };

  explicit Drawing(uint32_t seed) : Dice(seed) {}

  const Drawn& AnyValue() { return values_[Below(values_.size())]; }
  // The last value, and up to two that lead to it or nowhere.
  std::vector<Drawn> SomeOutputs();

  MoveKind AnyMove() { return Chance(9) ? kReshaping : static_cast<MoveKind>(Below(kBending + 1)); }
  Expression Move(const Expression& x, MoveKind kind);
  // The size of an axis, as a number or read from the shape of some value that has it.
  Expression SizeLike(const Expression& x, int64_t axis);

  std::vector<Drawn> values_;

 private:
  Expression ComputedTarget(const Expression& x);
};

}  // namespace sanderling

#endif  // SANDERLING_SUPPORT_DRAWING_H_
