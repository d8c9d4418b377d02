#ifndef SANDERLING_GRAPH_KERNEL_H_
#define SANDERLING_GRAPH_KERNEL_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "tensor/value.h"

namespace sanderling {

// The operands of one execution of a kernel. An output whose fact is concrete is there already,
// uninitialised, to be filled. Any other output is the kernel's to `Allocate` or `Set`.
class Call {
 public:
  Call(std::span<const Value* const> inputs, std::span<Value* const> outputs, std::byte* scratch,
       std::span<Value* const> expiring = {})
      : inputs_(inputs), outputs_(outputs), scratch_(scratch), expiring_(expiring) {}

  size_t input_count() const { return inputs_.size(); }
  size_t output_count() const { return outputs_.size(); }
  // False for an omitted input, an empty optional, or an index past the last input.
  bool has(size_t input) const {
    return input < inputs_.size() && inputs_[input]->kind() != ValueKind::kNone;
  }

  const Value& value(size_t input) const { return *inputs_[input]; }
  const Tensor& input(size_t index) const { return inputs_[index]->tensor(); }
  const Tensor& output(size_t index) const { return outputs_[index]->tensor(); }

  // Whether the run drops an input after this call, and no other input is the same. If nothing else
  // holds its buffer either, the kernel may change it and `Set` it as an output.
  bool is_last_use(size_t input) const;
  // The value of an input, which is moved out of its place if this is its last use.
  Value Take(size_t input) const;

  // The elements of an input, or null if there is no such input.
  template <class T = std::byte>
  const T* in(size_t index) const {
    return has(index) ? input(index).data<T>() : nullptr;
  }
  template <class T = std::byte>
  T* out(size_t index = 0) const {
    return output(index).data<T>();
  }
  template <class T = std::byte>
  T* scratch() const {
    return reinterpret_cast<T*>(scratch_);
  }

  // A call with the same outputs.
  Call With(std::span<const Value* const> inputs, std::byte* scratch) const {
    return {inputs, outputs_, scratch};
  }

  const Tensor& Allocate(size_t output, ElementType type, const Shape& shape) const;
  // Makes `value` an output. If that output is concrete, the elements are copied into it.
  void Set(size_t output, const Value& value) const;

 private:
  std::span<const Value* const> inputs_;
  std::span<Value* const> outputs_;
  std::byte* scratch_;
  std::span<Value* const> expiring_;
};

// The kernel of an operator that calls graphs. It asks the executor to run one of its node's bodies
// and is resumed with the results, so that a run can pause, or be dropped, inside a loop.
class Controller {
 public:
  // The index of the body to run next, or nothing once the outputs are written.
  using Next = std::optional<size_t>;

  virtual ~Controller();

  // Starts afresh. `values` is empty, and takes the body's arguments; the executor adds the
  // captures.
  virtual Next Start(const Call& call, std::vector<Value>& values) = 0;
  // `values` holds the body's results, and takes the arguments of the next.
  virtual Next Resume(const Call& call, std::vector<Value>& values) = 0;
};

// What to run for one node at one set of shapes. It may refer to its operator, which outlives it,
// but not to the facts that it was prepared from.
class Kernel {
 public:
  Kernel();
  // From a callable `void(const Call&) const`. It is not called when every output is empty.
  template <class F>
    requires std::is_invocable_v<const F&, const Call&>
  Kernel(F run)
      : state_(new F(std::move(run)), [](void* state) { delete static_cast<F*>(state); }),
        run_([](const void* state, const Call& call) { (*static_cast<const F*>(state))(call); }) {}
  Kernel(Kernel&&) noexcept;
  Kernel& operator=(Kernel&&) noexcept;
  ~Kernel();

  // Runs nothing: output `i` is the memory of input 0 from `byte_offsets[i]` on.
  static Kernel View(std::vector<size_t> byte_offsets = {0});
  static Kernel Controlled(std::unique_ptr<Controller> controller);

  // Asks for uninitialised memory, aligned like a Buffer, that lasts for one call.
  Kernel WithScratch(size_t bytes) &&;
  // Lets output 0 take the memory of one of `inputs` (a bit for each) that has the same size in
  // bytes and no later user. The kernel must be right whether that happens or not.
  Kernel InPlace(uint32_t inputs = 1) &&;
  // InPlace, for a kernel whose output is input 0 with a few elements changed. It then saves a
  // copy, so the executor also looks for the chance outside the arena.
  Kernel Updating() &&;
  // Leaves the outputs to the kernel's `Set`, even where their shapes are known.
  Kernel SettingOutputs() &&;
  // Lets a run pause inside the kernel (see base/time_slice.h). What it does outside ParallelFor,
  // up to its last loop, must bear being repeated.
  Kernel Pausable() &&;
  // Ends the slice of time after the call: its outputs are there only once a GPU has delivered
  // them.
  Kernel Waiting() &&;

  void operator()(const Call& call) const { run_(state_.get(), call); }

  bool is_view() const { return !view_offsets_.empty(); }
  size_t view_offset(size_t output) const { return view_offsets_[output]; }
  Controller* controller() const { return controller_.get(); }
  bool updates() const { return updates_; }
  bool sets_outputs() const { return sets_outputs_; }
  bool is_pausable() const { return is_pausable_; }
  bool waits() const { return waits_; }
  size_t scratch_bytes() const { return scratch_bytes_; }
  uint32_t in_place_inputs() const { return in_place_inputs_; }

 private:
  std::unique_ptr<void, void (*)(void*)> state_{nullptr, nullptr};
  void (*run_)(const void*, const Call&) = nullptr;
  std::unique_ptr<Controller> controller_{};
  std::vector<size_t> view_offsets_{};
  size_t scratch_bytes_ = 0;
  uint32_t in_place_inputs_ = 0;
  bool updates_ = false;
  bool sets_outputs_ = false;
  bool is_pausable_ = false;
  bool waits_ = false;
};

}  // namespace sanderling

#endif  // SANDERLING_GRAPH_KERNEL_H_
