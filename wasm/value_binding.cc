// How values cross between JavaScript and the engine: on a stack, a tensor at a time, so that a
// call passes only numbers. js/engine/value_stack.ts is the other end.
#include "value_binding.h"

#include <emscripten/bind.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "base/limits.h"
#include "guard.h"
#include "session/session.h"
#include "tensor/bit_packing.h"

namespace sanderling {
namespace {

// Describes one value. JavaScript reads and writes it as 32-bit words.
struct Header {
  uint32_t kind;
  uint32_t type;
  uint32_t address;
  uint32_t length;  // Bytes of a tensor or a string, or items of a sequence.
  uint32_t rank;
  std::array<uint32_t, kMaxRank> sizes;
};

Header header;
std::vector<Value> stack;

uintptr_t Address(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

uintptr_t HeaderAddress() { return Address(&header); }

// Pushes a tensor of the header's type and shape, and returns where its packed elements go.
uintptr_t PushTensor(Session* session) {
  CheckRank(header.rank);
  Shape shape;
  for (size_t axis = 0; axis < header.rank; ++axis) shape.push_back(header.sizes[axis]);
  PushValue(session->NewTensor(ElementTypeFromCode(header.type), shape));
  return Address(stack.back().tensor().data());
}

void Unpack() { UnpackInPlace(stack.back().tensor()); }

void SetString(size_t index) {
  const std::span<const std::byte> text = StagedBytes();
  stack.back().tensor().SetString(index, {reinterpret_cast<const char*>(text.data()), text.size()});
}

void PushNone() { PushValue({}); }

void GatherSequence(int type, size_t count) {
  std::vector<Value> items(stack.end() - static_cast<ptrdiff_t>(count), stack.end());
  stack.resize(stack.size() - count);
  PushValue(Value::Sequence(static_cast<ElementType>(type), std::move(items)));
}

void GatherMap() {
  const Value values = PopValue();
  const Value keys = PopValue();
  PushValue(Value::Map(keys.tensor(), values.tensor()));
}

// The value that was last opened, which the header points into.
Value opened;

// Pops a value and describes it. The parts of a sequence or a map are pushed, the first on top.
void Open() {
  opened = PopValue();
  header.kind = static_cast<uint32_t>(opened.kind());
  header.type = static_cast<uint32_t>(opened.type());
  if (opened.is_tensor()) {
    Tensor& tensor = opened.tensor();
    header.rank = tensor.rank();
    std::ranges::copy(tensor.shape(), header.sizes.begin());
    header.length = PackedSize(tensor.type(), tensor.count());
    tensor = tensor.Contiguous();
    if (BitWidth(tensor.type()) < 8) tensor = Packed(tensor);
    header.address = Address(tensor.data());
  } else if (opened.kind() == ValueKind::kMap) {
    PushValue(opened.map_values());
    PushValue(opened.map_keys());
  } else {
    header.length = opened.items().size();
    stack.insert(stack.end(), opened.items().rbegin(), opened.items().rend());
  }
}

// Points the header at one element of the opened tensor.
void OpenString(size_t index) {
  const std::string_view text = opened.tensor().StringAt(index);
  header.address = Address(text.data());  // NOLINT(bugprone-suspicious-stringview-data-usage)
  header.length = text.size();
}

// Pops a value that then lives until JavaScript deletes it.
Value* Keep() { return new Value(PopValue().Owned()); }

void PushKept(Value* value) { PushValue(*value); }

std::vector<std::byte> staged;

uintptr_t Stage(size_t size) {
  staged.resize(size);
  return Address(staged.data());
}

void ClearStack() {
  stack.clear();
  opened = {};
}

}  // namespace

void PushValue(Value value) { stack.push_back(std::move(value)); }

Value PopValue() {
  Value value = std::move(stack.back());
  stack.pop_back();
  return value;
}

std::span<const std::byte> StagedBytes() { return staged; }

EMSCRIPTEN_BINDINGS(values) {
  using emscripten::function;
  emscripten::class_<Value>("KeptValue");
  function("headerAddress", &HeaderAddress);
  Bind<Stage>("stage");
  Bind<PushTensor>("pushTensor");
  function("unpack", &Unpack);
  Bind<SetString>("setString");
  Bind<PushNone>("pushNone");
  Bind<GatherSequence>("gatherSequence");
  Bind<GatherMap>("gatherMap");
  Bind<Open>("open");
  function("openString", &OpenString);
  Bind<Keep>("keep");
  Bind<PushKept>("pushKept");
  function("clearStack", &ClearStack);
}

}  // namespace sanderling
