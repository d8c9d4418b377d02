/** Tensors in buffers of their own: the outputs that runs have left there, and the app's. */

import { arrayLength, bytesOf, countOf, LAYOUTS, paddedBytes } from '../element_types.js';
import { itemsOf, replaceItems } from '../engine/protocol.js';
import type { WireBuffer, WireFeeds, WireTensor, WireValue } from '../engine/protocol.js';
import { SanderlingError } from '../errors.js';
import { invalidInput } from '../messages.js';
import type { Device } from './device.js';
import { ErrorScopes } from './error_scopes.js';
import { Staging } from './staging.js';

export interface Placed {
  readonly device: Device;
  readonly buffer: GPUBuffer;
}

interface Output extends Placed {
  recycle(): void;
}

/** Tells which feeds a session reads on the GPU. */
export interface Consumer {
  readonly device: Device;
  takes(index: number, tensor: WireBuffer): boolean;
}

const outputs = new Map<number, Output>();
let lastId = 0;

/** Holds `output` until `disposeTensor`, and returns its id. */
export function addTensor(output: Output): number {
  outputs.set(++lastId, output);
  return lastId;
}

/** With `isInUse`, the app may still have the buffer, which is then left to the collector. */
export function disposeTensor({ id = 0 }: WireBuffer, isInUse: boolean): void {
  if (!isInUse) outputs.get(id)?.recycle();
  outputs.delete(id);
}

/** Nothing tells the device of the app's own buffer, so it is taken to be `likely`. */
export function locate({ id, buffer }: WireBuffer, likely: Device | undefined): Placed {
  const placed =
    id === undefined ? buffer && likely && { device: likely, buffer } : outputs.get(id);
  if (!placed) throw new SanderlingError('RELEASED', 'the tensor has been disposed');
  return placed;
}

/** The error for a command that WebGPU has refused, given that it used a buffer of the app's. */
export function blameBuffer(error: SanderlingError): SanderlingError {
  if (error.code !== 'INTERNAL') return error;
  return invalidInput(
    `${error.message} A GPUBuffer must be of env.webgpu.device, unmapped and not destroyed`,
  );
}

export async function readTensor(tensor: WireBuffer, likely?: Device): Promise<WireTensor> {
  const { type, dims } = tensor;
  const { device, buffer } = locate(tensor, likely);
  const scopes = new ErrorScopes(device);
  const staging = new Staging(device, scopes);
  try {
    device.checkAlive();
    const data = new LAYOUTS[type].array(arrayLength(type, countOf(dims)));
    const deliver = (bytes: Uint8Array) => bytesOf(data).set(bytes.subarray(0, data.byteLength));
    const read = () => {
      const encoder = device.handle.createCommandEncoder();
      staging.reserve(paddedBytes(tensor));
      staging.add(encoder, buffer, 0, paddedBytes(tensor), deliver);
      device.handle.queue.submit([encoder.finish()]);
      return staging.fetch();
    };
    if (data.length > 0) await scopes.watch(read);
    return { kind: 'tensor', type, dims, data };
  } catch (error) {
    throw tensor.buffer ? blameBuffer(device.explain(error)) : device.explain(error);
  } finally {
    staging.destroy();
  }
}

/** The tensors on the GPU among `feeds` that the session, which may be on the CPU, cannot take. */
export function strandedFeeds(feeds: WireFeeds, session: Consumer | undefined): WireBuffer[] {
  return feeds.flatMap((feed, index) => {
    if (feed?.kind === 'buffer' && session?.takes(index, feed)) return [];
    return itemsOf([feed]).filter((item) => item?.kind === 'buffer');
  });
}

/** `feeds` with copies in place of the stranded ones. */
export async function readBackFeeds(
  feeds: WireFeeds,
  session: Consumer | undefined,
): Promise<WireFeeds> {
  const stranded = strandedFeeds(feeds, session);
  const copies = new Map<WireValue, WireTensor>();
  const reads = stranded.map(async (it) => copies.set(it, await readTensor(it, session?.device)));
  for (const read of await Promise.allSettled(reads)) {
    if (read.status === 'rejected') throw read.reason;
  }
  return replaceItems(feeds, copies);
}
