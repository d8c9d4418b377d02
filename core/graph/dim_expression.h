// What a symbolic Dim points to. Only the dim*.cc files include this.
#ifndef SANDERLING_GRAPH_DIM_EXPRESSION_H_
#define SANDERLING_GRAPH_DIM_EXPRESSION_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "graph/dim.h"

namespace sanderling {

// The least and the greatest value that a Dim can take. Doubles cannot overflow, and are exact for
// any size that a tensor can have.
struct Bounds {
  double low;
  double high;
};

// A sum of products of atoms, where an atom is any other kind of expression.
struct DimExpression {
  enum class Kind : uint8_t {
    kUnknown,
    kSymbol,   // The one operand is its id.
    kSum,      // Of two or more terms, with the integer last.
    kProduct,  // The first operand is the integer factor.
    kFloorDivide,
    kDivide,
    kMin,
    kMax,
    kBroadcast,  // Of two or more sizes.
  };

  Kind kind;
  Dims operands;
  std::string name;
  Bounds bounds;
  size_t weight = 1;  // The number of nodes in its tree.
  size_t serial = 0;  // Orders expressions.
};

class DimAlgebra {
 public:
  // Null for an integer.
  static const DimExpression* Of(Dim dim) { return dim.expression_; }
  static bool Is(Dim dim, DimExpression::Kind kind);
  static Bounds BoundsOf(Dim dim);
  // An arbitrary but fixed order, with integers last.
  static bool Before(Dim a, Dim b);

  // The one expression with these parts, which must be in canonical form. It is unknown if an
  // operand is, or if it has grown too large to be of use.
  static Dim Intern(DimExpression::Kind kind, Dims operands, std::string_view name = {});
};

}  // namespace sanderling

#endif  // SANDERLING_GRAPH_DIM_EXPRESSION_H_
