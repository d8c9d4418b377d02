#ifndef SANDERLING_FUZZ_MOCK_GPU_H_
#define SANDERLING_FUZZ_MOCK_GPU_H_

#include <cstddef>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "gpu/capabilities.h"
#include "gpu/commands.h"

namespace sanderling {

using ShaderSink = FunctionRef<void(std::string_view code)>;

// Holds a session's commands to the rules of WebGPU, and aborts at one that a device would reject.
// It computes nothing, so every buffer reads as zeros.
class MockGpu {
 public:
  MockGpu(const gpu::Capabilities& capabilities, ShaderSink sink)
      : capabilities_(capabilities), sink_(sink) {}

  // Reads are delivered only to a run that `is_waiting`.
  void Replay(std::span<const gpu::Word> words, bool is_waiting);

 private:
  using Word = gpu::Word;

  struct Buffer {
    size_t bytes;
    bool is_uniform;
  };
  struct Pipeline {
    size_t reads;
    size_t writes;
  };
  struct BindGroup {
    Word pipeline;
    std::vector<Word> buffers;
  };

  Word Next();
  // These take their operands from the list.
  void CreatePipeline();
  void CreateBindGroup();
  void Dispatch();
  void Copy();
  std::span<std::byte> Transfer();

  void CheckRange(Word buffer, size_t offset, size_t bytes);

  gpu::Capabilities capabilities_;
  ShaderSink sink_;
  std::span<const Word> words_;
  std::map<Word, Buffer> buffers_;
  std::map<Word, Pipeline> pipelines_;
  std::map<Word, BindGroup> groups_;
};

}  // namespace sanderling

#endif  // SANDERLING_FUZZ_MOCK_GPU_H_
