import { SanderlingError } from '../errors.js';
import { reasonOf } from '../messages.js';
import type { Device } from './device.js';

type Finding = Promise<SanderlingError | undefined>;

/**
 * Catches the errors of one user of a device, which WebGPU reports late. Sessions share the
 * device's stack of scopes, so none stays open across an `await`.
 */
export class ErrorScopes {
  /** Set once a write may have been lost, after which no result can be trusted. */
  damage: SanderlingError | undefined;
  readonly #device: Device;
  readonly #refusals: Finding[] = [];
  readonly #faults: Finding[] = [];

  constructor(device: Device) {
    this.#device = device;
  }

  /** Makes the calls of `action`, and notes for `verdict` what they have done wrong. */
  watch<T>(action: () => T): T {
    return this.#scoped(
      action,
      ([invalid, exhausted]) => {
        if (exhausted) {
          const message = `the GPU has run out of memory (${exhausted}): create the session again`;
          return (this.damage ??= new SanderlingError('OUT_OF_MEMORY', message));
        }
        if (invalid)
          return new SanderlingError('INTERNAL', `WebGPU refused a command (${invalid})`);
      },
      this.#faults,
    );
  }

  /** A new buffer. If it turns out to be refused, `onAnswer` hears so before `verdict` ends. */
  allocate(size: number, usage: number, onAnswer: (isGranted: boolean) => void): GPUBuffer {
    const refusal = (reason: string) =>
      new SanderlingError(
        'OUT_OF_MEMORY',
        `the GPU refused a buffer of ${size} bytes (${reason}): ` +
          'use smaller inputs, or release other sessions',
      );
    const create = () => {
      try {
        return this.#device.handle.createBuffer({ size, usage });
      } catch (error) {
        throw refusal(reasonOf(error));
      }
    };
    return this.#scoped(
      create,
      ([invalid, exhausted]) => {
        const reason = exhausted ?? invalid;
        onAnswer(reason === undefined);
        return reason === undefined ? undefined : refusal(reason);
      },
      this.#refusals,
    );
  }

  /** Throws the first error since the last verdict. A refusal comes first, as it causes others. */
  async verdict(): Promise<void> {
    const findings = [...this.#refusals.splice(0), ...this.#faults.splice(0)];
    const error = (await this.#device.until(Promise.all(findings))).find(Boolean);
    if (error) throw error;
  }

  #scoped<T>(
    action: () => T,
    judge: (messages: (string | undefined)[]) => SanderlingError | undefined,
    findings: Finding[],
  ): T {
    const { handle } = this.#device;
    // Some browsers reject once the device is lost, which is reported by itself.
    const pop = () => handle.popErrorScope().then(firstLine, () => undefined);
    handle.pushErrorScope('out-of-memory');
    handle.pushErrorScope('validation');
    try {
      return action();
    } finally {
      findings.push(Promise.all([pop(), pop()]).then(judge));
    }
  }
}

/** The other lines are Dawn's own stack. */
function firstLine(error: GPUError | null): string | undefined {
  return error ? reasonOf(error.message.split('\n')[0]) || 'no reason is given' : undefined;
}
