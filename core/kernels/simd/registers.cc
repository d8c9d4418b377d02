#include "kernels/simd/registers.h"

#include <cmath>
#include <limits>

#include "kernels/simd/simd.h"

namespace sanderling {
namespace {

// WebAssembly does not name its processor, but leaves the sign of a new NaN to it. x86 sets that
// sign. Of the others only 32-bit Arm has 16 registers, and its vectors flush subnormals to zero.
Registers Probe() {
  const volatile float infinity = std::numeric_limits<float>::infinity();
  const volatile float zero = 0;
  const volatile float least_normal = std::numeric_limits<float>::min();
  F32x4 results[] = {Splat(infinity) * Splat(zero), Splat(least_normal) * Splat(0.5F)};
  // Or the compiler would work out the first lanes alone, without vectors.
  for (F32x4& result : results) SANDERLING_PIN(result);
  const float nan = hn::GetLane(results[0]);
  const float subnormal = hn::GetLane(results[1]);
  return std::signbit(nan) || subnormal == 0 ? Registers::k16 : Registers::k32;
}

}  // namespace

Registers HostRegisters() {
  static const Registers registers = Probe();
  return registers;
}

}  // namespace sanderling
