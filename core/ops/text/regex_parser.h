#ifndef SANDERLING_OPS_TEXT_REGEX_PARSER_H_
#define SANDERLING_OPS_TEXT_REGEX_PARSER_H_

#include <string_view>
#include <vector>

#include "ops/text/regex.h"

namespace sanderling {

// The program for `pattern`. The character sets that it refers to are appended to `sets`.
Regex::Program ParseRegex(std::string_view pattern, std::vector<Regex::CharacterSet>& sets);

}  // namespace sanderling

#endif  // SANDERLING_OPS_TEXT_REGEX_PARSER_H_
