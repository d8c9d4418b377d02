/** Why a call failed. The codes are stable; docs/errors.md explains each. */
export type ErrorCode =
  | 'NOT_A_MODEL'
  | 'INVALID_MODEL'
  | 'UNSUPPORTED'
  | 'INVALID_INPUT'
  | 'OPERATOR_FAILED'
  | 'LIMIT_EXCEEDED'
  | 'OUT_OF_MEMORY'
  | 'READ_FAILED'
  | 'RELEASED'
  | 'ENGINE_UNAVAILABLE'
  | 'ENGINE_STOPPED'
  | 'INTERNAL';

/** Every failure of the package. Its message is a sentence that names the cause. */
export class SanderlingError extends Error {
  override readonly name = 'SanderlingError';
  readonly code: ErrorCode;

  /** A `message` that is only a clause gets its capital and its full stop. */
  constructor(code: ErrorCode, message: string, options?: { cause?: unknown }) {
    const stop = /[.?]$/.test(message) ? '' : '.';
    super(message.charAt(0).toUpperCase() + message.slice(1) + stop, options);
    this.code = code;
  }
}
