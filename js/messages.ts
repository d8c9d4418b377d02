/** The pieces that error messages are made of. */

import { SanderlingError } from './errors.js';

export function invalidInput(message: string): SanderlingError {
  return new SanderlingError('INVALID_INPUT', message);
}

/** What `error` says, without its full stop. */
export function reasonOf(error: unknown): string {
  return (error instanceof Error ? error.message : String(error)).replace(/\.$/, '');
}

export function quote(name: string): string {
  return JSON.stringify(name);
}

/** As `"a", "b" and 3 more`. */
export function quoteAll(names: readonly string[]): string {
  const shown = names.slice(0, 12).map(quote);
  const rest = names.length - shown.length;
  return rest > 0 ? `${shown.join(', ')} and ${rest} more` : shown.join(', ') || 'none';
}

/** What sort of thing a caller passed, as `a Float64Array` or `undefined`. */
export function describe(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  const name = typeof value === 'object' ? (value.constructor?.name ?? 'Object') : typeof value;
  return `${/^[aeio]/i.test(name) ? 'an' : 'a'} ${name}`;
}
