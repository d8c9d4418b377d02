// Operators on string tensors.
#ifndef SANDERLING_OPS_TEXT_TEXT_H_
#define SANDERLING_OPS_TEXT_TEXT_H_

#include <cstdint>
#include <string>
#include <unordered_set>
#include <vector>

#include "graph/op.h"
#include "ops/text/regex.h"

namespace sanderling {

// Joins each element of one input to its counterpart in the other. The two broadcast.
class StringConcat final : public Op {
 public:
  StringConcat();

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
};

// Outputs: the pieces of each element along a new last axis, padded with empty strings, and their
// number.
class StringSplit final : public Op {
 public:
  // An empty `delimiter` stands for any run of white space, and a negative `max_splits` for no
  // limit.
  StringSplit(std::string delimiter, int64_t max_splits);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  std::string delimiter_;
  int64_t max_splits_;
};

// Drops the stop words of a row of words, and changes the case of the rest. If none is left, the
// result is one empty string.
class StringNormalizer final : public Op {
 public:
  enum class Case : uint8_t { kUnchanged, kLower, kUpper };

  StringNormalizer(Case result_case, const std::vector<std::string>& stop_words,
                   bool is_case_sensitive);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  Case result_case_;
  Case comparison_case_;
  std::unordered_set<std::string> stop_words_;
};

class RegexFullMatch final : public Op {
 public:
  explicit RegexFullMatch(const std::string& pattern);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  Regex regex_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_TEXT_TEXT_H_
