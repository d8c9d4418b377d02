// Numbers as decimal text, and back.
#ifndef SANDERLING_OPS_TEXT_NUMBER_TEXT_H_
#define SANDERLING_OPS_TEXT_NUMBER_TEXT_H_

#include <string>

#include "tensor/tensor.h"

namespace sanderling {

// The fewest digits that read back as `value`; or "NaN", "INF" or "-INF".
std::string ShortestText(float value);
std::string ShortestText(double value);

// `numbers` is float32, float64, int32, int64 or uint64, and `texts` has as many strings.
void PrintNumbers(const Tensor& numbers, const Tensor& texts);
// Fails on a text that is no number. An integer may be written with a fraction, which is dropped.
void ParseNumbers(const Tensor& texts, const Tensor& numbers);

}  // namespace sanderling

#endif  // SANDERLING_OPS_TEXT_NUMBER_TEXT_H_
