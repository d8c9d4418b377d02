#ifndef SANDERLING_OPS_SHAPES_SIZE_FORMULAS_H_
#define SANDERLING_OPS_SHAPES_SIZE_FORMULAS_H_

#include <cstddef>
#include <vector>

#include "graph/builder.h"

namespace sanderling {

// A small tensor whose elements are formulas over the sizes of the inputs. It stands for a whole
// chain of arithmetic on shapes, and is worked out when a plan is made.
class SizeFormulas final : public Op {
 public:
  // The size of one axis of one input, and its symbol in the formulas.
  struct Term {
    size_t input;
    size_t axis;
    Dim symbol;
  };

  SizeFormulas(ElementType type, const Shape& shape, Dims formulas, std::vector<Term> terms);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  ElementType type_;
  Shape shape_;
  Dims formulas_;
  std::vector<Term> terms_;
};

// A tensor with the contents of `fact`, or null unless those follow from the sizes of `sources`.
Wire FromSizesOf(Builder& builder, const Wires& sources, const Fact& fact);

}  // namespace sanderling

#endif  // SANDERLING_OPS_SHAPES_SIZE_FORMULAS_H_
