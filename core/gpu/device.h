#ifndef SANDERLING_GPU_DEVICE_H_
#define SANDERLING_GPU_DEVICE_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "gpu/capabilities.h"
#include "gpu/commands.h"
#include "gpu/faults.h"
#include "gpu/memory.h"
#include "graph/op.h"

namespace sanderling::gpu {

// A GPU as one session sees it. It must outlive its tensors and the operators that use it.
class Device {
 public:
  // Multiply-adds in one submit. A weak integrated GPU does them in half a second, which is well
  // within the two seconds after which Windows resets it.
  static constexpr double kWorkPerSubmit = 0x1p35;

  explicit Device(const Capabilities& capabilities);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  const Capabilities& capabilities() const { return capabilities_; }
  Commands& commands() { return commands_; }
  FaultReport& faults() { return faults_; }

  // None of these tensors may be empty.

  // Uninitialised, for a value of the current run.
  Tensor NewTensor(ElementType type, const Shape& shape);
  // A copy of a tensor of the host, likewise.
  Tensor Upload(const Tensor& tensor);
  // A copy that has memory of its own, for weights.
  Tensor Store(const Tensor& tensor);
  // `target` has the elements once the device has been awaited.
  void Download(const Tensor& source, const Tensor& target);
  // Copies from or to a buffer that JavaScript made.
  Tensor Import(ElementType type, const Shape& shape, Id foreign);
  void Export(const Tensor& tensor, Id foreign);

  // Whether the run may update caches in place, and no other tensor has this one's memory.
  bool MayUpdate(const Tensor& tensor) const;
  // Frees the buffers that no tensor has.
  void DropIdle() { pool_.DropIdle(0); }

  // Starts to compile `code`, with the functions of the library that it calls, unless it has.
  Id Pipeline(const std::string& code, std::string_view label, size_t reads, size_t writes);
  // Comes before each dispatch, and starts another batch if this one has enough to do.
  void Announce(const Op& op, double work);

  // `left_outputs` tells for each output of the model whether it is to stay on the device.
  void BeginRun(bool profile, std::vector<bool> left_outputs = {}, bool owns_caches = false);
  bool leaves_output(size_t index) const {
    return index < left_outputs_.size() && left_outputs_[index];
  }
  // Submits all work. The run must then stop until JavaScript has replayed the commands.
  void Await();
  bool is_waiting() const { return is_waiting_; }
  // Takes in what the replay has delivered. Fails if a shader reported a fault.
  void Resume();
  void EndRun();

  // The time that the dispatches of `op` took in the last profiled run.
  double MillisecondsOf(const Op& op) const;

 private:
  struct Timings {
    std::vector<const Op*> ops;
    std::vector<double> milliseconds;
  };

  Tensor Fill(std::shared_ptr<Memory> memory, const Tensor& source);
  // Calls `visit` with each part's buffer, and the offset and the length of the tensor's bytes in
  // it.
  void ForEachPart(const Tensor& tensor, FunctionRef<void(Id, size_t, size_t)> visit) const;
  void Submit();

  Capabilities capabilities_;
  Commands commands_;
  MemoryPool pool_;
  FaultReport faults_;
  std::unordered_map<std::string, Id> pipelines_;
  std::vector<bool> left_outputs_;
  bool owns_caches_ = false;
  double batch_work_ = 0;
  bool is_waiting_ = false;

  // In a profiled run, one for each batch since the last wait. Else empty.
  std::vector<Timings> timings_;
  std::map<const Op*, double> milliseconds_;
};

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_DEVICE_H_
