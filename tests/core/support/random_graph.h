#ifndef SANDERLING_SUPPORT_RANDOM_GRAPH_H_
#define SANDERLING_SUPPORT_RANDOM_GRAPH_H_

#include <cstdint>
#include <string>
#include <vector>

#include "support/expression.h"

namespace sanderling {

struct Drawn {
  Expression expression;
  // How far rounding may move any element of the sample's value. It is 0 only if no rule may change
  // a bit.
  double error = 0;
};

// The outputs of a valid graph of about twenty nodes, the same for one seed on every platform.
std::vector<Drawn> RandomGraph(uint32_t seed);

// One line for each value, to read when a test fails.
std::string Listing(const Expressions& outputs);

}  // namespace sanderling

#endif  // SANDERLING_SUPPORT_RANDOM_GRAPH_H_
