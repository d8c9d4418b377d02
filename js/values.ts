/** Between the values that callers see and those that cross to an engine. */

import { bufferToWire } from './app_buffer.js';
import { TYPE_OF_CODE } from './element_types.js';
import type { ElementType, TensorLike } from './element_types.js';
import { Kind, type Port, type WireTensor, type WireValue } from './engine/protocol.js';
import { SanderlingError } from './errors.js';
import { KeptValue } from './kept_value.js';
import { describe, invalidInput } from './messages.js';
import type { Picture } from './pictures/picture.js';
import { keptTensor, keptValueOf, Tensor } from './tensor.js';
import { checkDims, toEngineData, toUserData } from './tensor_data.js';
import type { PooledEngine } from './workers/pool.js';

type Scalar = string | number | bigint;

/** A tensor, a sequence, a map, or an empty optional. */
export type Value = Tensor | Value[] | Map<Scalar, Scalar> | null;

/** A tensor may be of any class, and its data a plain array. */
export type Feed =
  | { readonly type: string; readonly data: ArrayLike<unknown>; readonly dims: readonly number[] }
  | Picture
  | readonly Feed[]
  | ReadonlyMap<Scalar, Scalar>
  | null;

export type Feeds = Readonly<Record<string, Feed | undefined>>;

function listTensor(type: ElementType, list: unknown[], subject: string): WireTensor {
  return { kind: 'tensor', type, dims: [list.length], data: toEngineData(type, list, subject) };
}

/** Checks what is fed to `port`. Kept tensors that it meets are added to `kept`. */
export function toWire(feed: unknown, port: Port, subject: string, kept: KeptValue[]): WireValue {
  if (feed === null) return null;
  if (Array.isArray(feed) && port.kind === Kind.sequence) {
    const inner = { ...port, kind: port.keyType ? Kind.map : Kind.tensor };
    const items = Array.from(feed, (item, index) =>
      toWire(item ?? undefined, inner, `item ${index} of ${subject}`, kept),
    );
    return { kind: 'sequence', type: port.type, items };
  }
  if (feed instanceof Map && port.kind === Kind.map) {
    const keys = listTensor(TYPE_OF_CODE[port.keyType], [...feed.keys()], subject);
    const values = listTensor(TYPE_OF_CODE[port.type], [...feed.values()], subject);
    return { kind: 'map', keys, values };
  }
  if (typeof feed !== 'object' || !('dims' in feed) || port.kind > Kind.tensor) {
    const wanted = ['a Tensor', 'a Tensor', 'an Array', 'a Map'][port.kind];
    throw invalidInput(`${subject} must be ${wanted}, but is ${describe(feed)}`);
  }
  const { location } = feed as Partial<Tensor>;
  if (location === 'none') throw new SanderlingError('RELEASED', `${subject} has been disposed`);
  const value = keptValueOf(feed);
  if (value) {
    kept.push(value);
    return value.wire;
  }
  if (location !== 'gpu-buffer') return tensorToWire(feed as TensorLike, subject);
  const { gpuBuffer, type, dims } = feed as Tensor;
  return bufferToWire(gpuBuffer, type, dims, subject);
}

function tensorToWire(tensor: TensorLike, subject: string): WireTensor {
  const { type, dims } = tensor;
  const data = toEngineData(type, tensor.data, subject);
  checkDims(type, data, dims, subject);
  // The caller's lists may be behind a Proxy, which no message carries.
  return { kind: 'tensor', type, dims: [...dims], data: Array.isArray(data) ? [...data] : data };
}

export function fromWire(value: WireValue, engine: PooledEngine): Value {
  switch (value?.kind) {
    case 'tensor':
      return new Tensor(value.type, value.data, value.dims);
    case 'kept':
    case 'buffer':
      return keptTensor(new KeptValue(engine, value));
    case 'sequence':
      return value.items.map((item) => fromWire(item, engine));
    case 'map': {
      const values = toUserData(value.values.type, value.values.data);
      return new Map(Array.from<Scalar>(value.keys.data).map((key, index) => [key, values[index]]));
    }
    case undefined:
      return null;
  }
}
