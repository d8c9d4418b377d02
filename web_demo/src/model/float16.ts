// Between numbers and the bits of a float16, since not every browser has `Float16Array`.

const SIGN = 0x8000;
const INFINITY = 0x7c00;
const STEPS = 1024;
const LEAST_EXPONENT = -14;

export function fromFloat16(bits: number): number {
  const sign = bits & SIGN ? -1 : 1;
  const [field, fraction] = [(bits & INFINITY) / STEPS, (bits % STEPS) / STEPS];
  if ((bits & INFINITY) === INFINITY) return fraction === 0 ? sign * Infinity : NaN;
  return sign * (field === 0 ? 2 * fraction : 1 + fraction) * 2 ** (field + LEAST_EXPONENT - 1);
}

/** For any number but NaN. */
export function toFloat16(value: number): number {
  const size = Math.min(Math.abs(value), 2 ** 16);
  const exponent = Math.max(LEAST_EXPONENT, Math.floor(Math.log2(size)));
  // The leading one of a normal number carries into the field of the exponent.
  const bits = (exponent - LEAST_EXPONENT) * STEPS + Math.round((size / 2 ** exponent) * STEPS);
  return (value < 0 ? SIGN : 0) | bits;
}
