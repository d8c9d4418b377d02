// Casts that change nothing, and the pairs that the importer puts around float16 arithmetic.

#include "ops/elementwise/cast.h"
#include "optimize/queries.h"
#include "optimize/rules/families.h"

namespace sanderling {
namespace {

constexpr Capture x{0};
constexpr Capture inner{1};

// Binary digits of the largest integer up to which `type` holds all; 0 for the narrowest floats.
int Digits(ElementType type) {
  using enum ElementType;
  if (IsInteger(type)) return BitWidth(type) - (IsSignedInteger(type) ? 1 : 0);
  if (type == kFloat64) return 53;
  if (type == kFloat32) return 24;
  if (type == kFloat16) return 11;
  return type == kBfloat16 ? 8 : type == kBool ? 1 : 0;
}

// Whether `wide` has every value of `narrow`.
bool Includes(ElementType wide, ElementType narrow) {
  if (Digits(narrow) == 0 || Digits(wide) < Digits(narrow)) return false;
  if (IsFloat(narrow)) return IsFloat(wide) && BitWidth(wide) > BitWidth(narrow);
  return IsFloat(wide) || IsSignedInteger(wide) || !IsSignedInteger(narrow);
}

// To a float of 8 bits a Cast may saturate, even from that same type.
Wire SameType(Match& m) {
  const ElementType type = m[x]->fact.type();
  return m.op<Cast>().to() == type && (!IsFloat(type) || BitWidth(type) > 8) ? m[x] : Decline();
}

Wire SkipWidening(Match& m) {
  const ElementType from = m[x]->fact.type();
  const ElementType between = m[inner]->fact.type();
  const ElementType to = m.op<Cast>().to();
  if (!Includes(between, from) || Digits(to) == 0) return Decline();
  // Out of range, an integer wraps around and a float does not.
  if (IsInteger(from) && IsFloat(between) && IsInteger(to) && !Includes(to, from)) return Decline();
  return m.Add(m.node().op, {m[x]});
}

bool IsImplicitNarrowing(Wire wire) {
  const Cast* cast = wire->MadeBy<Cast>();
  return cast != nullptr && cast->is_implicit() && HoldsFloats(wire) &&
         BitWidth(cast->to()) == 16 && HoldsFloat32(wire->producer->input(0));
}

// Delays a narrowing past an operator that only selects elements, so that it meets the next
// widening.
void NarrowLater(const Node& node, Patch& patch) {
  bool narrows = false;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    narrows |= node.op->selects_from(i) && IsImplicitNarrowing(node.inputs[i]);
  }
  if (!narrows) return;
  Wires inputs = node.inputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!node.op->selects_from(i)) continue;
    Wire& input = inputs[i];
    if (IsImplicitNarrowing(input)) {
      input = input->producer->input(0);
    } else if (IsConstant(input)) {
      input = ImplicitCastTo(patch, input, ElementType::kFloat32);
    } else {
      return;
    }
  }
  const Wires wide = patch.AddNode(node.op, inputs);
  for (size_t i = 0; i < wide.size(); ++i) {
    patch.Replace(node.outputs[i], ImplicitCastTo(patch, wide[i], node.output()->fact.type()));
  }
}

}  // namespace

Rules CastRules() {
  const Pattern cast = MadeBy<Cast>(x).Shared();
  return {
      {"needless-cast", Exactness::kExact, cast, SameType},
      {"chained-casts", Exactness::kExact, MadeBy<Cast>(cast.As(inner)), SkipWidening},
      {"stay-in-float32", Exactness::kRounding,
       MadeBy<Cast>(cast.If(IsImplicitNarrowing)).If(HoldsFloat32), [](Match& m) { return m[x]; }},
      // It keeps every bit, but pays only together with the rule above.
      {"narrow-later", Exactness::kRounding, NarrowLater},
  };
}

}  // namespace sanderling
