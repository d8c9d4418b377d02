#ifndef SANDERLING_GRAPH_OP_H_
#define SANDERLING_GRAPH_OP_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/error.h"
#include "graph/attributes.h"
#include "graph/fact.h"
#include "graph/kernel.h"

namespace sanderling {

class Graph;
class Op;

using OpPtr = std::shared_ptr<const Op>;

// The facts of a node's inputs, and the graphs that it owns.
class Inputs {
 public:
  explicit Inputs(std::span<const Fact* const> facts,
                  std::span<const std::unique_ptr<Graph>> bodies = {})
      : facts_(facts), bodies_(bodies) {}

  size_t size() const { return facts_.size(); }
  // An omitted input, or one past the last, has a fact that `is_none`.
  const Fact& operator[](size_t index) const;
  bool has(size_t index) const { return !(*this)[index].is_none(); }
  // Whether every input that is there has a rank.
  bool all_ranked() const;

  const Graph& body(size_t index) const { return *bodies_[index]; }

 private:
  std::span<const Fact* const> facts_;
  std::span<const std::unique_ptr<Graph>> bodies_;
};

// The arithmetic that one execution of a node does.
struct Cost {
  Dim multiply_adds = 0;
  Dim divisions = 0;
};

// A set of inputs: `InputSet(1, 2)`.
template <class... Indices>
constexpr uint32_t InputSet(Indices... indices) {
  return ((uint32_t{1} << indices) | ... | 0);
}

inline constexpr uint32_t kAllInputs = UINT32_MAX;

// What an operator declares about itself. Rules ask for these, and hold no lists of operators.
struct OpTraits {
  // Inputs whose elements decide the output shapes or the kernel, like Reshape's target. When a
  // plan is made their facts are constants, and other elements there make another plan.
  uint32_t parameters = 0;
  // Whether two executions may differ, so that the node is neither folded nor merged with another.
  bool random = false;
  // Inputs that the kernel can read with spare rows (see Cache). Others are made contiguous first.
  uint32_t spaced = 0;
  // Whether it turns quantised weights into floats. Folding it early would hide them from the rules
  // that keep an operator in 8 bits.
  bool dequantizes = false;
  // Inputs that a target packs for its kernel, if they are constant.
  uint32_t weights = 0;
  // Whether its operands or results lie in a GPU's memory, so that it is never evaluated at load or
  // while a plan is made.
  bool on_device = false;

  // Whether output 0 is input 0 under other sizes. It implies `selects`.
  bool is_view = false;
  // Inputs of which every output element is a copy, chosen by its place or by how it compares. So a
  // function that keeps the order of numbers may be applied before the operator or after it.
  uint32_t selects = 0;
  // Whether each output element follows from the elements at the same place in the inputs, which
  // broadcast. It implies `aligned`.
  bool elementwise = false;
  // Inputs whose axes are those of the outputs, so that a Transpose may pass: see Op::Commute.
  uint32_t aligned = 0;
  // Whether it adds elements in an order that follows their layout, so that another layout rounds
  // differently.
  bool sums = false;
  // Whether its outputs are far smaller than its input, and so always the cheaper to transpose.
  bool reduces = false;
  // Whether it takes and gives channels-last tensors, so that Transposes should cancel around it.
  bool channels_last = false;
  // Whether it is a FusingOp that, before its epilogue, is linear in the weights at input 1 and
  // adds input 2, an optional bias with an element for each channel.
  bool affine = false;
  // Whether each row of its result, along the last axis but one, follows from that row of input 0
  // alone, as long as its other inputs are matrices of weights or belong to the columns.
  bool rowwise = false;
};

// What a node becomes when the Transpose of its aligned inputs moves to its outputs.
struct Commuted {
  OpPtr op;  // Null for the same operator.
  // An input that lists axes, and its new elements.
  std::optional<size_t> axes_input;
  Ints axes;
  // Axes of size 1 that `op` keeps, but the node's outputs do not have.
  Ints squeezed;
};

// An operator with its attributes: an immutable value, free of ONNX's versions. The arguments of
// its constructor determine it fully.
class Op {
 public:
  // `name` is a literal.
  explicit Op(std::string_view name, OpTraits traits = {});
  virtual ~Op();

  std::string_view name() const { return name_; }
  bool is_random() const { return traits_.random; }
  bool dequantizes() const { return traits_.dequantizes; }
  bool is_on_device() const { return traits_.on_device; }
  bool is_view() const { return traits_.is_view; }
  bool is_elementwise() const { return traits_.elementwise; }
  bool sums() const { return traits_.sums; }
  bool reduces() const { return traits_.reduces; }
  bool is_channels_last() const { return traits_.channels_last; }
  bool is_affine() const { return traits_.affine; }
  bool is_rowwise() const { return traits_.rowwise; }
  bool is_parameter(size_t input) const { return HasInput(traits_.parameters, input); }
  bool reads_spaced(size_t input) const { return HasInput(traits_.spaced, input); }
  bool is_weight(size_t input) const { return HasInput(traits_.weights, input); }
  bool selects_from(size_t input) const { return HasInput(traits_.selects, input); }
  bool is_aligned(size_t input) const { return HasInput(traits_.aligned, input); }

  // What MakeOp recorded. Two operators of one class whose attributes are complete and have one
  // text are interchangeable.
  const OpAttributes& attributes() const { return attributes_; }

  // The facts of the outputs. It does all validation, and runs twice: at load, where sizes may be
  // symbolic and ranks unknown, and for each plan, where tensors are concrete. An output that it
  // cannot make concrete even then is allocated by the kernel.
  virtual Facts Infer(const Inputs& in) const = 0;

  // The kernel for concrete inputs, given what Infer made of them. It is not called if Infer gave
  // only constants, or only empty tensors.
  virtual Kernel Prepare(const Inputs& in, const Facts& out) const = 0;

  // Defaults to none, as for operators that only move data. Facts may be symbolic or unranked.
  virtual Cost Count(const Inputs& in, const Facts& out) const;

  // For aligned inputs that are transposed by `permutation`: what gives the outputs, short of that
  // Transpose, from those inputs without it. Nothing if no operator does. By default an
  // element-wise operator stays as it is, and others have no answer.
  virtual std::optional<Commuted> Commute(const Inputs& in, const Shape& permutation) const;

  // For an operator on packed weights: the one that it was lowered from, whose weights it puts back
  // into `inputs`. Any other gives itself.
  virtual const Op& Unpacked(std::span<const Fact*> inputs) const;

 private:
  friend OpPtr AdoptOp(Op* op, std::initializer_list<OpAttribute> attributes);

  // The last bit stands for all further inputs too.
  static bool HasInput(uint32_t set, size_t input) {
    return ((set >> std::min<size_t>(input, 31)) & 1) != 0;
  }

  std::string_view name_;
  OpTraits traits_;
  OpAttributes attributes_;
};

// As `Concat(1)`.
std::string ToString(const Op& op);

// Takes ownership of `op`, which `attributes` must determine. One control block for all operators
// is smaller than one for each class.
OpPtr AdoptOp(Op* op, std::initializer_list<OpAttribute> attributes);

// Makes an operator, and records the arguments as its attributes. An argument that C++ filled in
// would go unrecorded, so constructors have no defaults. A class may instead list them in a tuple
// `kDefaults`, which has `std::ignore` for each argument that must be given.
template <class T, class... Arguments>
OpPtr MakeOp(const Arguments&... arguments) {
  constexpr size_t kGiven = sizeof...(Arguments);
  if constexpr (requires { requires kGiven < std::tuple_size_v<decltype(T::kDefaults)>; }) {
    return MakeOp<T>(arguments..., std::get<kGiven>(T::kDefaults));
  } else {
    return AdoptOp(new T(arguments...), {arguments...});
  }
}

}  // namespace sanderling

#endif  // SANDERLING_GRAPH_OP_H_
