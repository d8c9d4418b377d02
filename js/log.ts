import { env } from './env.js';

export interface LogOptions {
  /** From 0 (verbose) to 4 (fatal), in place of `env.logLevel`. */
  logSeverityLevel?: 0 | 1 | 2 | 3 | 4;
}

const SEVERITIES = ['verbose', 'info', 'warning', 'error', 'fatal'];

export function log(options: LogOptions, level: 'info' | 'warning', message: string): void {
  const least = options.logSeverityLevel ?? SEVERITIES.indexOf(env.logLevel ?? 'warning');
  if (SEVERITIES.indexOf(level) < least) return;
  console[level === 'info' ? 'info' : 'warn'](`sanderling: ${message}.`);
}

const warnings = new Set<string>();

/** For what would be said again of every session, or of every frame of a video. */
export function warnOnce(options: LogOptions, message: string): void {
  if (!warnings.has(message)) log(options, 'warning', message);
  warnings.add(message);
}
