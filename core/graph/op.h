#ifndef SANDERLING_GRAPH_OP_H_
#define SANDERLING_GRAPH_OP_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "graph/fact.h"
#include "graph/kernel.h"

namespace sanderling {

class Graph;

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

struct OpTraits {
  // Inputs whose elements decide the output shapes or the kernel, like Reshape's target. When a
  // plan is made their facts are constants, and other elements there make another plan.
  uint32_t parameters = 0;
  // Whether two executions may differ, so that the node is neither folded nor merged with another.
  bool random = false;
  // Inputs that the kernel can read with spare rows (see Tensor). Others are made contiguous first.
  uint32_t spaced = 0;
  // Whether it turns quantised weights into floats. Folding it early would hide them from the rules
  // that keep an operator in 8 bits.
  bool dequantizes = false;
  // Inputs that a target packs for its kernel, if they are constant.
  uint32_t weights = 0;
};

// An operator with its attributes: an immutable value, free of ONNX's versions.
class Op {
 public:
  // `name` is a literal.
  explicit Op(std::string_view name, OpTraits traits = {});
  virtual ~Op();

  std::string_view name() const { return name_; }
  bool is_random() const { return traits_.random; }
  bool dequantizes() const { return traits_.dequantizes; }
  bool is_parameter(size_t input) const {
    return input < 32 && ((traits_.parameters >> input) & 1) != 0;
  }

  bool is_weight(size_t input) const { return input < 32 && ((traits_.weights >> input) & 1) != 0; }
  bool reads_spaced(size_t input) const {
    return input < 32 && ((traits_.spaced >> input) & 1) != 0;
  }

  // The facts of the outputs. It does all validation, and runs twice: at load, where sizes may be
  // symbolic and ranks unknown, and for each plan, where tensors are concrete. An output that it
  // cannot make concrete even then is allocated by the kernel.
  virtual Facts Infer(const Inputs& in) const = 0;

  // The kernel for concrete inputs, given what Infer made of them. It is not called if Infer gave
  // only constants, or only empty tensors.
  virtual Kernel Prepare(const Inputs& in, const Facts& out) const = 0;

  // Defaults to none, as for operators that only move data. Facts may be symbolic or unranked.
  virtual Cost Count(const Inputs& in, const Facts& out) const;

  // The attributes as text, such that two operators with one name and one text are interchangeable.
  // Without it, which is the default, equal nodes are not merged.
  virtual std::optional<std::string> Attributes() const;

 private:
  std::string_view name_;
  OpTraits traits_;
};

using OpPtr = std::shared_ptr<const Op>;

// Takes ownership. One control block for all operators is smaller than one for each class.
OpPtr AdoptOp(const Op* op);

template <class T, class... Arguments>
OpPtr MakeOp(Arguments&&... arguments) {
  return AdoptOp(new T(std::forward<Arguments>(arguments)...));
}

}  // namespace sanderling

#endif  // SANDERLING_GRAPH_OP_H_
