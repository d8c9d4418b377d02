// The families of rules, one for each file of this folder. optimize.cc puts them in order.
#ifndef SANDERLING_OPTIMIZE_RULES_FAMILIES_H_
#define SANDERLING_OPTIMIZE_RULES_FAMILIES_H_

#include "optimize/rule.h"

namespace sanderling {

Rules NibbleRules();
Rules BranchRules();
Rules CastRules();
Rules MovementRules();
Rules ShapeRules();
Rules AlgebraRules();
Rules ShiftRules();
Rules SparseMergeRules();
Rules ActivationRules();
Rules NormalizationRules();
Rules AttentionRules();
Rules BlockWeightRules();
Rules ByteRules();
Rules QuantizedProductRules();
Rules RescalingRules();
Rules LayoutRules();
Rules ProductRules();
Rules RowRules();
Rules DeadChannelRules();
Rules EpilogueRules();
Rules ChainRules();

}  // namespace sanderling

#endif  // SANDERLING_OPTIMIZE_RULES_FAMILIES_H_
