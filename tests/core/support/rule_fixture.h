// The test of a rule is one line:
//
//   ExpectFires("times-zero", Input<int32_t>({2, "n"}) * 0);
//   ExpectDeclines("times-zero", Input<float>({2, "n"}) * 0);
//
// The model runs at every level. Unoptimised it must be close to the plain reference; at kBasic it
// must give the same bits as unoptimised, and at kAll nearly. No run may change its inputs.
#ifndef SANDERLING_SUPPORT_RULE_FIXTURE_H_
#define SANDERLING_SUPPORT_RULE_FIXTURE_H_

#include <memory>
#include <source_location>
#include <string_view>

#include "support/expression.h"

namespace sanderling {

// One expression, or several in braces.
struct Outputs {
  Outputs(const Expression& output) : list{output} {}
  Outputs(std::initializer_list<Expression> outputs) : list(outputs) {}

  Expressions list;
};

// `times` counts the firings at kAll. Both give the session of that level.
std::unique_ptr<Session> ExpectFires(std::string_view rule, const Outputs& outputs, int times = 1,
                                     std::source_location line = std::source_location::current());
std::unique_ptr<Session> ExpectDeclines(
    std::string_view rule, const Outputs& outputs,
    std::source_location line = std::source_location::current());

// The value of `x`, by way of a branch whose condition is an input.
Expression InBranch(const Expression& x);

}  // namespace sanderling

#endif  // SANDERLING_SUPPORT_RULE_FIXTURE_H_
