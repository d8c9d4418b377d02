#include "mutate_data.h"

#include <algorithm>
#include <string>

#include "mutate.h"
#include "tensor/element_type.h"

namespace sanderling {
namespace {

using onnx::AttributeProto;
using onnx::TensorProto;

constexpr int kMaxRefill = 600;

const char* DrawWord(Dice& dice) {
  static constexpr const char* kWords[] = {"",
                                           "\xff\xc3",
                                           "1e999",
                                           "-1",
                                           "(a*)*b{9,}|[^\\d]",
                                           "...ij,j...->i",
                                           "ii,ij,k",
                                           " ",
                                           "SAME_UPPER",
                                           "SAME_LOWER",
                                           "VALID",
                                           "NOTSET",
                                           "constant",
                                           "reflect",
                                           "edge",
                                           "wrap",
                                           "nearest",
                                           "linear",
                                           "cubic",
                                           "align_corners",
                                           "asymmetric",
                                           "tf_crop_and_resize",
                                           "not_larger",
                                           "not_smaller",
                                           "ceil",
                                           "floor",
                                           "border",
                                           "reflection",
                                           "none",
                                           "add",
                                           "mul",
                                           "max",
                                           "min",
                                           "mean",
                                           "sum",
                                           "avg",
                                           "reverse",
                                           "bidirectional",
                                           "CRD",
                                           "LEFT",
                                           "circular",
                                           "Relu",
                                           "Affine",
                                           "LEAF",
                                           "BRANCH_LEQ",
                                           "SOFTMAX",
                                           "PROBIT",
                                           "RBF",
                                           "TFIDF",
                                           "UPPER"};
  return kWords[dice.Below(std::size(kWords))];
}

// 0 for a type without raw data.
int BitsOf(int type) {
  const bool is_complex = type == TensorProto::COMPLEX64 || type == TensorProto::COMPLEX128;
  if (type < 1 || type > TensorProto::INT2 || type == TensorProto::STRING || is_complex) return 0;
  return BitWidth(static_cast<ElementType>(type));
}

template <class T>
std::string BytesOf(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// Little-endian, so that its first bytes serve a narrower type.
std::string DrawElement(int type, bool is_tame, Dice& dice) {
  const float real = is_tame ? static_cast<float>(dice.Below(3)) : dice.Real();
  if (type == TensorProto::FLOAT) return BytesOf(real);
  if (type == TensorProto::DOUBLE) return BytesOf<double>(real);
  return BytesOf(is_tame ? dice.Below(3) : dice.Integer()).substr(0, (BitsOf(type) + 7) / 8);
}

void ChangeElement(TensorProto& tensor, Dice& dice) {
  const std::string element = DrawElement(tensor.data_type(), false, dice);
  if (element.empty() || tensor.raw_data().size() < element.size()) return Refill(tensor, dice);
  const size_t index = dice.Below(static_cast<int>(tensor.raw_data().size() / element.size()));
  tensor.mutable_raw_data()->replace(index * element.size(), element.size(), element);
}

void MoveOutside(TensorProto& tensor, Dice& dice) {
  tensor.clear_raw_data();
  tensor.set_data_location(TensorProto::EXTERNAL);
  for (const char* key : {"location", dice.Pick({"offset", "length", "checksum"})}) {
    onnx::StringStringEntryProto& entry = *tensor.add_external_data();
    entry.set_key(key);
    entry.set_value(std::to_string(dice.Integer()));
  }
}

}  // namespace

int DrawType(Dice& dice) {
  return dice.OneIn(2) ? dice.Below(28) : dice.Pick({1, 1, 6, 7, 7, 9, 10, 11});
}

void Refill(TensorProto& tensor, Dice& dice) {
  double count = 1;
  for (const int64_t size : tensor.dims()) count *= static_cast<double>(size);
  if (!(count >= 0 && count <= kMaxRefill)) return;
  TensorProto fresh;
  fresh.set_name(tensor.name());
  fresh.set_data_type(tensor.data_type());
  *fresh.mutable_dims() = tensor.dims();
  const bool is_tame = !dice.OneIn(3);
  for (int i = 0; i < count; ++i) {
    if (tensor.data_type() == TensorProto::STRING) {
      fresh.add_string_data(DrawWord(dice));
    } else {
      *fresh.mutable_raw_data() += DrawElement(tensor.data_type(), is_tame, dice);
    }
  }
  if (const size_t bits = BitsOf(tensor.data_type()); bits != 0) {
    fresh.mutable_raw_data()->resize((static_cast<size_t>(count) * bits + 7) / 8);
  }
  tensor.Swap(&fresh);
}

void Mutate(TensorProto& tensor, Dice& dice) {
  if (dice.OneIn(40)) return MoveOutside(tensor, dice);
  if (dice.OneIn(2)) return ChangeElement(tensor, dice);
  if (dice.OneIn(5)) {
    tensor.set_data_type(DrawType(dice));
  } else {
    MutateList(*tensor.mutable_dims(), dice.OneIn(4) ? 0 : dice.Integer(), dice);
    // An empty tensor is the cheap way to bring a huge size to an operator.
    const auto is_huge = [](int64_t size) { return size > kMaxRefill; };
    if (std::ranges::any_of(tensor.dims(), is_huge)) MutateList(*tensor.mutable_dims(), 0, dice);
  }
  if (!dice.OneIn(20)) Refill(tensor, dice);
}

void Mutate(onnx::TypeProto& type, Dice& dice) {
  if (dice.OneIn(12)) {
    const onnx::TypeProto inner = type;
    *(dice.OneIn(2) ? type.mutable_sequence_type()->mutable_elem_type()
                    : type.mutable_optional_type()->mutable_elem_type()) = inner;
    return;
  }
  onnx::TypeProto::Tensor& tensor = *type.mutable_tensor_type();
  if (dice.OneIn(5)) return tensor.set_elem_type(DrawType(dice));
  if (dice.OneIn(4)) return tensor.clear_shape();
  onnx::TensorShapeProto::Dimension dimension;
  if (dice.OneIn(2)) {
    dimension.set_dim_param(std::string(kNameMark) + "n");
  } else {
    dimension.set_dim_value(dice.Integer());
  }
  MutateList(*tensor.mutable_shape()->mutable_dim(), dimension, dice);
}

void Mutate(AttributeProto& attribute, Dice& dice) {
  if (dice.OneIn(40)) attribute.set_type(AttributeProto::AttributeType(dice.Below(15)));
  switch (attribute.type()) {
    case AttributeProto::INT:
      return attribute.set_i(dice.Integer());
    case AttributeProto::FLOAT:
      return attribute.set_f(dice.Real());
    case AttributeProto::STRING:
      if (attribute.s().empty() || dice.OneIn(2)) return attribute.set_s(DrawWord(dice));
      attribute.mutable_s()->replace(dice.Below(static_cast<int>(attribute.s().size())),
                                     dice.Below(2), 1, static_cast<char>(' ' + dice.Below(96)));
      return;
    case AttributeProto::INTS:
      return MutateList(*attribute.mutable_ints(), dice.Integer(), dice);
    case AttributeProto::FLOATS:
      return MutateList(*attribute.mutable_floats(), dice.Real(), dice);
    case AttributeProto::STRINGS:
      return MutateList(*attribute.mutable_strings(), DrawWord(dice), dice);
    case AttributeProto::TENSOR:
      return Mutate(*attribute.mutable_t(), dice);
    case AttributeProto::SPARSE_TENSOR: {
      onnx::SparseTensorProto& sparse = *attribute.mutable_sparse_tensor();
      if (dice.OneIn(3)) return MutateList(*sparse.mutable_dims(), dice.Integer(), dice);
      return Mutate(dice.OneIn(2) ? *sparse.mutable_values() : *sparse.mutable_indices(), dice);
    }
    case AttributeProto::TYPE_PROTO:
      return Mutate(*attribute.mutable_tp(), dice);
    default:
      return;
  }
}

}  // namespace sanderling
