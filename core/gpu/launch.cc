#include "gpu/launch.h"

#include <algorithm>
#include <utility>

#include "base/checked.h"

namespace sanderling::gpu {
namespace {

// A node gets other buffers in each of the plans that share its kernel, and in the turns of a loop.
constexpr size_t kBindGroupsPerPiece = 8;

}  // namespace

Launch::Launch(Device& device, const Op& op, Program program, double work)
    : device_(device),
      op_(op),
      program_(std::move(program)),
      fault_sites_(std::make_shared<std::vector<FaultSite>>(std::move(program_.fault_sites))),
      work_per_group_(work / program_.pass_ends.back()) {
  size_t reads = 0;
  for (const Program::Operand& operand : program_.operands) reads += operand.parts;
  const size_t writes = program_.output_parts + (fault_sites_->empty() ? 0 : 1);
  pipeline_ = device.Pipeline(std::exchange(program_.code, {}), op.name(), reads, writes);

  const auto most =
      static_cast<uint32_t>(std::clamp(Device::kWorkPerSubmit / work_per_group_, 1.0, 0x1p30));
  uint32_t first = 0;
  for (const uint32_t end : program_.pass_ends) {
    for (; first < end; first = pieces_.back().end) {
      pieces_.push_back({first, first + std::min(most, end - first)});
    }
  }
}

Launch::~Launch() {
  for (const BindGroup& group : groups_) device_.commands().DropBindGroup(group.id);
  for (const Piece& piece : pieces_) {
    if (piece.uniforms != 0) device_.commands().DestroyBuffer(piece.uniforms);
  }
}

void Launch::Run(const Call& call, const Tensor& output) {
  std::vector<Id> buffers;
  const auto bind = [&](const Tensor& tensor, size_t parts) {
    for (const Id part : MemoryOf(tensor).Use().first(parts)) buffers.push_back(part);
  };
  for (Piece& piece : pieces_) {
    const uint32_t count = piece.end - piece.first;
    device_.Announce(op_, work_per_group_ * count);
    buffers.assign(1, UniformsOf(piece));
    for (auto& [input, constant, parts] : program_.operands) {
      if (constant.count() > 0 && !constant.is_on_device()) constant = device_.Store(constant);
      bind(constant.count() > 0 ? constant : call.input(input), parts);
    }
    bind(output, program_.output_parts);
    if (!fault_sites_->empty()) buffers.push_back(device_.faults().Watch(fault_sites_));
    device_.commands().Dispatch(pipeline_, BindGroupOf(buffers),
                                std::min(count, Program::kGridWidth),
                                CeilDivide(count, Program::kGridWidth));
  }
}

Id Launch::UniformsOf(Piece& piece) {
  if (piece.uniforms != 0) return piece.uniforms;
  std::vector<uint32_t> words = program_.uniforms;
  words[0] = piece.first;
  words[1] = piece.end;
  const Id buffer = device_.commands().CreateBuffer(4 * words.size(), /*is_uniform=*/true);
  device_.commands().Write(buffer, std::move(words));
  return piece.uniforms = buffer;
}

Id Launch::BindGroupOf(const std::vector<Id>& buffers) {
  const auto found = std::ranges::find(groups_, buffers, &BindGroup::buffers);
  if (found != groups_.end()) return found->id;
  if (groups_.size() == kBindGroupsPerPiece * pieces_.size()) {
    device_.commands().DropBindGroup(groups_.front().id);
    groups_.erase(groups_.begin());
  }
  groups_.push_back({buffers, device_.commands().CreateBindGroup(pipeline_, buffers)});
  return groups_.back().id;
}

}  // namespace sanderling::gpu
