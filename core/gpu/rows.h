// What the GPU can do with each operator. A family's rows are in gpu/kernels/.
#ifndef SANDERLING_GPU_ROWS_H_
#define SANDERLING_GPU_ROWS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <typeinfo>

#include "gpu/estimates.h"
#include "graph/builder.h"

namespace sanderling::gpu {

class Term;

// What it takes to compute an operator inside another one's shader.
struct Price {
  // Instructions for one element, about. A load is 4, and a division of integers 10.
  float cost = 2;
  // How often it reads each element of an operand, besides broadcasting.
  float taps = 1;
  // Each takes a binding.
  bool has_table = false;
  bool may_fault = false;
};

struct Row {
  const std::type_info* op;
  // Whether it is worth a trip to the GPU by itself.
  bool is_heavy = false;
  // The inputs that broadcast to the output, and of which an element of the output reads one each.
  uint32_t pointwise = 0;

  // Why this node cannot run on the GPU, or null. Types and ranks have been checked.
  const char* (*refuse)(const Node&) = nullptr;
  // Simpler nodes that do the same, or none if it is to stay.
  Wires (*expand)(Builder&, const Node&, const Estimates&) = nullptr;
  // In a decoder: replaces the node and its neighbours by fewer that need fewer dispatches.
  void (*absorb)(const Node&, Patch&) = nullptr;
  Price (*price)(const Node&) = nullptr;

  // A node that stays has one of these two. The first gives what Term::At does, or for a width of 4
  // it may give nothing. The second writes a skeleton: see Shader.
  std::string (*read)(Term&, int width) = nullptr;
  void (*drive)(Term&) = nullptr;
  // A skeleton that writes only where the result differs from operand 0, whose memory it then has.
  void (*update)(Term&) = nullptr;
};

using Rows = std::span<const Row>;

Rows AttentionRows();
Rows BlockWeightRows();
Rows CacheRows();
Rows ContractionRows();
Rows ElementwiseRows();
Rows IndexingRows();
Rows IntegerRows();
Rows LinearAttentionRows();
Rows MovementRows();
Rows ProductRows();
Rows ReductionRows();
Rows VisionRows();

// Null if it has no kernel on the GPU.
const Row* RowOf(const Op& op);

// Whether, in every run, element `i` of the output reads element `i` of this input and no other.
bool ReadsSameIndex(const Op& op, const Inputs& in, size_t input, const Fact& out);

// Whether its outputs follow from the sizes of its inputs, which may then be anywhere.
bool ReadsOnlySizes(const Node& node);

// An operator that only expansion makes, and that exists only inside shaders.
class ShaderOnlyOp : public Op {
 public:
  explicit ShaderOnlyOp(std::string_view name, uint32_t parameters = 0)
      : Op(name, {.parameters = parameters, .on_device = true}) {}

  Kernel Prepare(const Inputs& in, const Facts& out) const final;
};

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_ROWS_H_
