// WGSL promises little of its own functions: a sine may be off by 2^-11, a hyperbolic tangent may
// overflow, and a comparison may ignore NaN. These are good to a few units in the last place.
#include "gpu/wgsl/library.h"

#include <string_view>

namespace sanderling::gpu {
namespace {

// A function calls only those after it.
constexpr std::string_view kFunctions[] = {
    // An index from the front or the back of an axis. One that is out of range is reported.
    R"(fn position(index: vec2u, size: u32, site: u32) -> u32 {
  let at = index.x + select(0, size, i32(index.x) < 0);
  if (at < size && is_short(index)) { return at; }
  fault(site, 0, index, size);
  return 0;
})",
    // The first fault of a run wins. FaultReport reads these words.
    R"(fn fault(site: u32, kind: u32, index: vec2u, size: u32) {
  if (atomicOr(&faults[0], 1) != 0) { return; }
  atomicStore(&faults[1], site);
  atomicStore(&faults[2], kind);
  atomicStore(&faults[3], size);
  atomicStore(&faults[4], index.x);
  atomicStore(&faults[5], index.y);
})",

    R"(fn window(input: vec3i, output: vec3i, kernel: vec3i, stride: vec3i, dilation: vec3i,
          before: vec3i, after: vec3i) -> Window {
  return Window(input, output, kernel, stride, dilation, before, after);
}
struct Window {
  input: vec3i, output: vec3i, kernel: vec3i, stride: vec3i, dilation: vec3i,
  before: vec3i, after: vec3i,
})",
    // Positions in up to three spatial axes. `w` is what is left of the index.
    R"(fn unravel(i: u32, sizes: vec3i) -> vec4i {
  let n = vec3u(sizes);
  let line = i / n.z;
  let plane = line / n.y;
  return vec4i(vec4u(plane % n.x, line % n.y, i % n.z, plane / n.x));
})",
    R"(fn ravel(at: vec3i, rest: i32, sizes: vec3i) -> u32 {
  return u32(((rest * sizes.x + at.x) * sizes.y + at.y) * sizes.z + at.z);
})",
    R"(fn inside(at: vec3i, sizes: vec3i) -> bool { return all(vec3u(at) < vec3u(sizes)); })",

    // In this order it is four fused multiply-adds for each element.
    R"(fn add_product(sum: vec4f, a: vec4f, b: mat4x4f) -> vec4f {
  return sum + a.x * b[0] + a.y * b[1] + a.z * b[2] + a.w * b[3];
})",

    // Remainders with the sign of the divisor.
    R"(fn float_modulo(a: f32, b: f32) -> f32 {
  let rest = fmod(a, b);
  if (rest == 0) { return with_sign(0, b); }
  return select(rest, rest + b, (rest < 0) != (b < 0));
})",
    R"(fn int_modulo(a: i32, b: i32) -> i32 {
  let rest = a - a / b * b;
  return select(rest, rest + b, rest != 0 && (rest ^ b) < 0);
})",
    R"(fn long_modulo(a: vec2u, b: vec2u) -> vec2u {
  let rest = long_remainder(a, b);
  return select(rest, long_add(rest, b), any(rest != vec2u()) && i32(rest.y ^ b.y) < 0);
})",

    // The largest exponent, and the sum of the other exponentials relative to it. Leaving out its 1
    // keeps the digits of a small sum.
    R"(fn add_exponentials(a: vec2f, b: vec2f) -> vec2f {
  let high = select(b, a, a.x >= b.x || is_nan(a.x));
  let low = select(a, b, a.x >= b.x || is_nan(a.x));
  return vec2(high.x, high.y + (1 + low.y) * select(exp(low.x - high.x), 1, low.x == high.x));
})",

    // An int64 is a vec2u, with the low word first.
    R"(fn long_remainder(a: vec2u, b: vec2u) -> vec2u {
  return long_add(a, long_negate(long_multiply(long_divide(a, b), b)));
})",
    R"(fn long_of_float(x: f32) -> vec2u {
  if (abs(x) >= 0x1p63) { return select(vec2u(~0u, ~0u >> 1), vec2u(0, 1u << 31), x < 0); }
  let high = floor(abs(x) * 0x1p-32);
  let size = vec2u(u32(abs(x) - high * 0x1p32), u32(high));
  return select(select(size, long_negate(size), x < 0), vec2u(), is_nan(x));
})",
    R"(fn float_of_long(a: vec2u) -> f32 {
  let size = long_abs(a);
  let x = f32(size.y) * 0x1p32 + f32(size.x);
  return select(x, -x, i32(a.y) < 0);
})",
    // It rounds toward zero.
    R"(fn long_divide(a: vec2u, b: vec2u) -> vec2u {
  var rest = long_abs(a);
  let divisor = long_abs(b);
  var quotient = vec2u(rest.x / divisor.x, 0);
  if ((rest.y | divisor.y) != 0) {
    quotient = rest;
    rest = vec2u();
    for (var bit = 0; bit < 64; bit++) {
      rest = long_add(rest, rest) | vec2u(quotient.y >> 31, 0);
      quotient = long_add(quotient, quotient);
      if (select(rest.y > divisor.y, rest.x >= divisor.x, rest.y == divisor.y)) {
        rest = long_add(rest, long_negate(divisor));
        quotient.x |= 1;
      }
    }
  }
  return select(quotient, long_negate(quotient), i32(a.y ^ b.y) < 0);
})",
    R"(fn long_multiply(a: vec2u, b: vec2u) -> vec2u {
  let p = vec2u(a.x & 0xffff, a.x >> 16).xxyy * vec2u(b.x & 0xffff, b.x >> 16).xyxy;
  let carry = ((p.x >> 16) + (p.y & 0xffff) + (p.z & 0xffff)) >> 16;
  return vec2u(a.x * b.x, p.w + (p.y >> 16) + (p.z >> 16) + carry + a.x * b.y + a.y * b.x);
})",
    R"(fn long_abs(a: vec2u) -> vec2u { return select(a, long_negate(a), i32(a.y) < 0); })",
    R"(fn long_negate(a: vec2u) -> vec2u { return long_add(~a, vec2u(1, 0)); })",
    R"(fn long_add(a: vec2u, b: vec2u) -> vec2u {
  let sum = a + b;
  return sum + vec2u(0, u32(sum.x < a.x));
})",
    R"(fn long_less(a: vec2u, b: vec2u) -> bool {
  return select(i32(a.y) < i32(b.y), a.x < b.x, a.y == b.y);
})",
    R"(fn is_short(a: vec2u) -> bool { return all(a == long_of(i32(a.x))); })",
    R"(fn long_of(a: i32) -> vec2u { return vec2u(vec2i(a, a >> 31)); })",
    R"(fn or_zero(a: i32, low: i32, high: i32) -> i32 { return select(0, a, a >= low && a <= high); })",
    R"(fn int_of_float(x: f32) -> i32 {
  return select(select(i32(x), 0x7fffffff, x >= 0x1p31), 0, is_nan(x));
})",

    // To the nearest float16, and halves to even. WGSL's own conversions may round either way.
    R"(fn half_bits(x: f32) -> u32 {
  let size = bitcast<u32>(x) & 0x7fffffff;
  var bits = min((size - 0x38000000 + 0xfff + (size >> 13) % 2) >> 13, 0x7c00);
  if (size < 0x38800000) { bits = u32(round(abs(x) * 0x1p24)); }
  return select(bits, 0x7e00, is_nan(x)) | ((bitcast<u32>(x) >> 16) & 0x8000);
})",

    R"(fn power(a: f32, b: f32) -> f32 {
  if (b == 0 || a == 1) { return 1; }
  let is_whole = floor(b) == b;
  var size = exp2(b * log2(abs(a)));
  if (a == 0) { size = select(infinity(), 0, b > 0); }
  if (abs(a) == 1) { size = 1; }
  if (is_whole && abs(b) <= 64) {
    size = 1;
    var factor = select(abs(a), 1 / abs(a), b < 0);
    for (var n = u32(abs(b)); n != 0; n /= 2) {
      size *= select(1, factor, n % 2 == 1);
      factor *= factor;
    }
  }
  if (is_nan(a) || is_nan(b) || (a < 0 && !is_whole && !is_infinite(a))) { return nan(); }
  return select(size, -size, bitcast<i32>(a) < 0 && is_whole && fract(b / 2) == 0.5);
})",
    // Exact, as C's is.
    R"(fn fmod(a: f32, b: f32) -> f32 {
  if (b == 0 || is_nan(a) || is_nan(b) || is_infinite(a)) { return nan(); }
  if (is_infinite(b)) { return a; }
  var rest = abs(a);
  let divisor = frexp(abs(b));
  for (var e = frexp(rest).exp; e >= divisor.exp; e--) {
    let part = ldexp(divisor.fract * 2, e - 1);
    if (rest >= part) { rest -= part; }
  }
  return with_sign(rest, a);
})",

    // The sine of x + quarters * pi / 2. The three terms of pi / 2 keep the remainder exact.
    R"(fn sine(x: f32, quarters: i32) -> f32 {
  let n = round(x * 0.636619772);
  let r = fma(n, -7.54978995e-8, fma(n, -4.83751297e-4, fma(n, -1.5703125, x)));
  let s = r * r;
  let odd = r + r * s * (-1. / 6 + s * (1. / 120 + s * (-1. / 5040 + s / 362880)));
  let even = 1 + s * (-0.5 + s * (1. / 24 + s * (-1. / 720 + s / 40320)));
  let turn = i32(n - 4 * floor(n / 4)) + quarters;
  let y = clamp(select(odd, even, (turn & 1) != 0), -1, 1);
  return select(select(y, -y, (turn & 2) != 0), nan(), is_nan(x) || is_infinite(x));
})",
    // Each of two halvings of the angle shortens the series.
    R"(fn arc_tangent(x: f32) -> f32 {
  var t = smaller(abs(x), 1e18);
  t /= 1 + sqrt(1 + t * t);
  t /= 1 + sqrt(1 + t * t);
  let s = t * t;
  let high = 1. / 9 + s * (-1. / 11 + s * (1. / 13 - s / 15));
  return with_sign(4 * t * (1 + s * (-1. / 3 + s * (0.2 + s * (-1. / 7 + s * high)))), x);
})",
    R"(fn erf(x: f32) -> f32 {
  let s = x * x;
  let series = 1 + s * (-1. / 3 + s * (0.1 + s * (-1. / 42 + s * (1. / 216 - s / 1320))));
  return select(with_sign(1 - erfc(abs(x)), x), 1.12837917 * x * series, abs(x) < 0.5);
})",
    // A minimax fit of the relative error, which is 4e-7.
    R"(fn erfc(x: f32) -> f32 {
  let t = 1 / (1 + 0.4 * abs(x));
  let high = -0.196005731 + t * (0.507087788 + t * (-0.299201786 + t * 0.0528954308));
  let low = 0.225436782 + t * (0.230011655 + t * (0.174910274 + t * (0.304865208 + t * high)));
  let y = t * low * exp(-x * x);
  return select(y, 2 - y, x < 0);
})",
    R"(fn hyperbolic_tangent(x: f32) -> f32 {
  let t = expm1(2 * limit(x, -10, 10));
  return t / (t + 2);
})",
    R"(fn softplus(x: f32) -> f32 { return relu(x) + log1p(exp(-abs(x))); })",
    R"(fn sigmoid(x: f32) -> f32 { return select(1 / (1 + exp(-x)), 0, x < -87); })",
    R"(fn logarithm(x: f32) -> f32 { return select(log(x), log1p(x - 1), abs(x - 1) < 0.25); })",
    R"(fn log1p(x: f32) -> f32 {
  let t = x / (2 + x);
  let s = t * t;
  return select(log(1 + x), t * (2 + s * (2. / 3 + s * (0.4 + s * (2. / 7)))), abs(x) < 0.25);
})",
    R"(fn expm1(x: f32) -> f32 {
  let series = 1 + x * (0.5 + x * (1. / 6 + x * (1. / 24 + x * (1. / 120 + x / 720))));
  return select(exp(x) - 1, x * series, abs(x) < 0.25);
})",

    // These pass NaN on.
    R"(fn relu(x: f32) -> f32 { return select(x, 0, x < 0); })",
    R"(fn limit(x: f32, low: f32, high: f32) -> f32 {
  let raised = select(x, low, x < low);
  return select(raised, high, raised > high);
})",
    R"(fn smaller(a: f32, b: f32) -> f32 { return select(b, a, a <= b || is_nan(a)); })",
    R"(fn larger(a: f32, b: f32) -> f32 { return select(b, a, a >= b || is_nan(a)); })",

    // The same number, but not to a compiler, which would make 0 of `x - x` even for an infinity.
    // The uniform counts the workgroups, so its top bit is clear.
    R"(fn opaque(x: f32) -> f32 { return bitcast<f32>(bitcast<u32>(x) ^ (u.end1 >> 31)); })",
    R"(fn with_sign(size: f32, x: f32) -> f32 {
  return bitcast<f32>(bitcast<u32>(size) | (bitcast<u32>(x) & 0x80000000));
})",
    R"(fn is_nan(x: f32) -> bool { return (bitcast<u32>(x) & 0x7fffffff) > 0x7f800000; })",
    R"(fn is_infinite(x: f32) -> bool { return (bitcast<u32>(x) & 0x7fffffff) == 0x7f800000; })",
    // Neither may be a constant expression.
    R"(fn infinity() -> f32 { let bits = 0x7f800000u; return bitcast<f32>(bits); })",
    R"(fn nan() -> f32 { let bits = 0x7fc00000u; return bitcast<f32>(bits); })",
};

}  // namespace

std::string WithLibrary(std::string code) {
  constexpr size_t kNameStart = std::string_view("fn ").size();
  for (const std::string_view function : kFunctions) {
    const std::string_view call = function.substr(kNameStart, function.find('(') + 1 - kNameStart);
    if (code.find(call) != std::string::npos) code.append(function).append("\n");
  }
  return code;
}

}  // namespace sanderling::gpu
