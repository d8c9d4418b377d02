#ifndef SANDERLING_GPU_LAUNCH_H_
#define SANDERLING_GPU_LAUNCH_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "gpu/device.h"
#include "graph/kernel.h"

namespace sanderling::gpu {

// A generated shader, and how to call it at one set of shapes.
struct Program {
  // A dispatch covers the workgroups from the first uniform up to the second, in rows of this many.
  static constexpr uint32_t kGridWidth = 1 << 15;

  // A tensor that it reads: an input of the node, unless `constant` has elements.
  struct Operand {
    size_t input;
    Tensor constant;  // On the device or on the host.
    size_t parts;
  };

  std::string code;
  std::vector<uint32_t> uniforms;
  // In the order of the bindings, which go on with the output and the report of faults.
  std::vector<Operand> operands;
  size_t output_parts = 1;
  std::vector<FaultSite> fault_sites;
  // The workgroups at which its passes end. Each pass sees all that those before it wrote.
  std::vector<uint32_t> pass_ends;
};

// A program with its pipeline, uniforms and bind groups, so that calling it again makes nothing.
class Launch {
 public:
  // `work` is in multiply-adds. Compilation starts at once, and the rest is made when it first
  // runs.
  Launch(Device& device, const Op& op, Program program, double work);
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch();

  void Run(const Call& call, const Tensor& output);

 private:
  struct Piece {
    uint32_t first;
    uint32_t end;
    Id uniforms = 0;
  };
  struct BindGroup {
    std::vector<Id> buffers;
    Id id;
  };

  Id UniformsOf(Piece& piece);
  Id BindGroupOf(const std::vector<Id>& buffers);

  Device& device_;
  const Op& op_;
  Program program_;
  std::shared_ptr<const std::vector<FaultSite>> fault_sites_;
  Id pipeline_;
  double work_per_group_;
  std::vector<Piece> pieces_;
  std::vector<BindGroup> groups_;  // The latest last.
};

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_LAUNCH_H_
