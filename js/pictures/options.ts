import { describe, invalidInput, quote, quoteAll } from '../messages.js';

export const PICTURE_TYPES = ['float32', 'float16', 'float64', 'uint8', 'int32', 'int64'] as const;

/** The longest side of a picture or its tensor, which keeps the kernel's sizes within 32 bits. */
export const MAX_SIDE = 2 ** 15;

/** One number for all channels, or one for each in the order of `channels`. */
export type PerChannel = number | readonly number[];

export interface PictureOptions {
  /** Like `height`, `layout` and `type`, it counts where the model's input does not state it. */
  width?: number;
  height?: number;
  /** By default `'NCHW'`. */
  layout?: 'NCHW' | 'NHWC';
  type?: (typeof PICTURE_TYPES)[number];
  /** As `object-fit` in CSS. By default `'fill'`. */
  fit?: 'fill' | 'cover' | 'contain';
  /** The colour of the bars that `'contain'` leaves, in bytes. By default 0. */
  padding?: PerChannel;
  /** By default `'RGB'`. An input of one channel is always gray. */
  channels?: 'RGB' | 'BGR' | 'gray';
  /** A float element is `(byte * scale - mean) / std`. By default `scale` is 1/255. */
  scale?: number;
  mean?: PerChannel;
  std?: PerChannel;
}

type Rule = readonly [isValid: (value: unknown) => boolean, expected: string];

export function isSide(value: unknown): boolean {
  return Number.isInteger(value) && Number(value) > 0 && Number(value) <= MAX_SIDE;
}

function oneOf(...choices: string[]): Rule {
  return [(value) => choices.includes(value as string), `one of ${quoteAll(choices)}`];
}

function perChannel(isValid: Rule[0], expected: string): Rule {
  return [(value) => [value].flat().every(isValid), `${expected}, or one for each channel`];
}

function ruleFor(name: string): Rule | undefined {
  switch (name) {
    case 'width':
    case 'height':
      return [isSide, `a whole number from 1 to ${MAX_SIDE}`];
    case 'layout':
      return oneOf('NCHW', 'NHWC');
    case 'type':
      return oneOf(...PICTURE_TYPES);
    case 'fit':
      return oneOf('fill', 'cover', 'contain');
    case 'channels':
      return oneOf('RGB', 'BGR', 'gray');
    case 'padding':
      return perChannel((it) => typeof it === 'number' && it >= 0 && it <= 255, 'from 0 to 255');
    case 'scale':
      return [Number.isFinite, 'a number'];
    case 'mean':
      return perChannel(Number.isFinite, 'a number');
    case 'std':
      return perChannel((it) => Number.isFinite(it) && it !== 0, 'a number other than 0');
  }
}

function show(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(show).join(', ')}]`;
  if (typeof value === 'string') return quote(value);
  return typeof value === 'number' ? String(value) : describe(value);
}

/** A checked copy of `options`, without those that are null. */
export function checkOptions(options: PictureOptions): PictureOptions {
  if (typeof options !== 'object') {
    throw invalidInput(`the options are ${describe(options)}, not an object`);
  }
  const given = Object.entries(options).filter(([, value]) => (value ?? null) !== null);
  const checked = given.map(([name, value]) => {
    const rule = ruleFor(name);
    if (!rule) throw invalidInput(`a Picture has no option ${quote(name)}`);
    const isList = Array.isArray(value) || ArrayBuffer.isView(value);
    const copy: unknown = isList ? Array.from(value as number[]) : value;
    if (!rule[0](copy)) throw invalidInput(`the option ${name} is ${show(copy)}, not ${rule[1]}`);
    return [name, copy];
  });
  return Object.fromEntries(checked);
}
