// The mutations of what a graph holds: tensors, declared types and attributes.
#ifndef SANDERLING_FUZZ_MUTATE_DATA_H_
#define SANDERLING_FUZZ_MUTATE_DATA_H_

#include "dice.h"
#include "onnx/onnx-ml.pb.h"

namespace sanderling {

// A TensorProto::DataType, mostly a common one.
int DrawType(Dice& dice);

// Gives `tensor` as many new elements as its type and shape ask for, unless those are too many.
void Refill(onnx::TensorProto& tensor, Dice& dice);

void Mutate(onnx::TensorProto& tensor, Dice& dice);
void Mutate(onnx::TypeProto& type, Dice& dice);
void Mutate(onnx::AttributeProto& attribute, Dice& dice);

// Changes one entry of a repeated field to `value`, or the number of entries.
template <class List, class T>
void MutateList(List& list, T value, Dice& dice) {
  if (list.empty() || dice.OneIn(6)) {
    *list.Add() = value;
  } else if (dice.OneIn(6)) {
    list.erase(list.begin() + dice.Below(list.size()));
  } else if (dice.OneIn(6)) {
    for (auto& entry : list) entry = value;
  } else {
    list[dice.Below(list.size())] = value;
  }
}

}  // namespace sanderling

#endif  // SANDERLING_FUZZ_MUTATE_DATA_H_
