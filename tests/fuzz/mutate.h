// Changes to a model that leave it a well-formed message, so that they get past the parser.
#ifndef SANDERLING_FUZZ_MUTATE_H_
#define SANDERLING_FUZZ_MUTATE_H_

#include <string>
#include <string_view>

#include "dice.h"

namespace sanderling {

// Every name in a model has this in it, so that a search can tell if one has got into a shader.
// write_seeds.py marks those of the seeds.
inline constexpr std::string_view kNameMark = "qzx";

// `file` with a few changes to its operators, attributes, types, shapes, constants, wiring or
// opsets.
std::string Mutate(std::string_view file, Dice& dice);

// `file` with the graph of `donor` attached to some of its values.
std::string Graft(std::string_view file, std::string_view donor, Dice& dice);

}  // namespace sanderling

#endif  // SANDERLING_FUZZ_MUTATE_H_
