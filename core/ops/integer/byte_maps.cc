#include "ops/integer/byte_maps.h"

#include "ops/elementwise/broadcasting.h"
#include "ops/integer/quantize.h"

namespace sanderling {
namespace {

// Null for a function that has no kernel on bytes.
const char* NameOf(BinaryKind kind) {
  // clang-format off
  switch (kind) {
    case BinaryKind::kAdd: return "QuantizedAdd";
    case BinaryKind::kSub: return "QuantizedSub";
    case BinaryKind::kMul: return "QuantizedMul";
    case BinaryKind::kDiv: return "QuantizedDiv";
    default: return nullptr;
  }
  // clang-format on
}

}  // namespace

ByteTable::ByteTable() : Op("ByteTable", {.aligned = InputSet(0)}) {}

Facts ByteTable::Infer(const Inputs& in) const {
  Require(IsByte(in[0].type()) && IsByte(in[1].type()) && in[1].count() == 256,
          "it takes bytes and a table of 256 bytes");
  return {in[0].Like(in[1].type())};
}

Kernel ByteTable::Prepare(const Inputs& /*in*/, const Facts& /*out*/) const {
  return Kernel([](const Call& call) {
           LookUpBytes(call.in<uint8_t>(1), call.in<uint8_t>(0), call.input(0).count(),
                       call.out<uint8_t>());
         })
      .InPlace();
}

std::optional<Commuted> ByteTable::Commute(const Inputs& /*in*/,
                                           const Shape& /*permutation*/) const {
  return Commuted();
}

QuantizedBinary::QuantizedBinary(const ByteArithmetic& arithmetic)
    : Op(NameOf(arithmetic.kind), {.elementwise = true}), arithmetic_(arithmetic) {}

bool QuantizedBinary::Covers(BinaryKind kind) { return NameOf(kind) != nullptr; }

Facts QuantizedBinary::Infer(const Inputs& in) const {
  Require(IsByte(in[0].type()) && IsByte(in[1].type()), "it takes int8 or uint8");
  return {
      BroadcastFact(in, arithmetic_.result.is_signed ? ElementType::kInt8 : ElementType::kUint8)};
}

Kernel QuantizedBinary::Prepare(const Inputs& in, const Facts& out) const {
  return Kernel([this, plan = PlanBroadcast(in, out[0], kMaxElements, 8)](const Call& call) {
           RunBroadcast(plan, call, [&](const Tile& tile) {
             CombineBytes(arithmetic_, tile);
             return Fault::kNone;
           });
         })
      .InPlace(InputSet(0, 1));
}

Cost QuantizedBinary::Count(const Inputs& /*in*/, const Facts& out) const {
  return {.multiply_adds = out[0].count()};
}

}  // namespace sanderling
