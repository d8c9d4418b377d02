// The rules of the CPU's lowering, one family for each file. lower.cc puts them in order.
#ifndef SANDERLING_CPU_FAMILIES_H_
#define SANDERLING_CPU_FAMILIES_H_

#include "optimize/rule.h"

namespace sanderling::cpu {

Rules QuantizedWeightRules();
Rules PackingRules();
Rules CacheRules();

}  // namespace sanderling::cpu

#endif  // SANDERLING_CPU_FAMILIES_H_
