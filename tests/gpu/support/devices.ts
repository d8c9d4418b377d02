// Devices and models for the tests of the API.
import assert from 'node:assert/strict';
import type { TestContext } from 'node:test';

import { env, Tensor } from 'sanderling';
import { installDawn } from '../../../tools/gpu/dawn.js';
import { node, writeModel } from '../../node/support/model_writer.js';
import { floats } from '../../node/support/models.js';

export const IN_PLACE = { executionProviders: ['webgpu'], worker: false } as const;
export const IN_WORKER = { executionProviders: ['webgpu'], worker: true } as const;

export const GPU_MODES = [
  ['in place', IN_PLACE],
  ['in a worker', IN_WORKER],
] as const;

export const gpu = installDawn();

/** Gives `env.webgpu` a new device. An error that the engine leaves uncaught fails the test. */
export async function useDevice(t: TestContext): Promise<GPUDevice> {
  const adapter = await gpu.requestAdapter();
  assert.ok(adapter, 'there is no adapter');
  const device = await adapter.requestDevice();
  const errors: string[] = [];
  device.addEventListener('uncapturederror', ({ error }) => errors.push(error.message));
  env.webgpu.device = device;
  t.after(async () => {
    env.webgpu.device = undefined;
    await device.queue.onSubmittedWorkDone();
    assert.deepEqual(errors, []);
  });
  return device;
}

/** Has `device` refuse the buffers that `isRefused` picks, by asking for more than its limit. */
export function refuseBuffers(
  t: TestContext,
  device: GPUDevice,
  isRefused: (it: GPUBufferDescriptor) => boolean,
) {
  const create = device.createBuffer.bind(device);
  const size = 2 * device.limits.maxBufferSize;
  const refusing = (it: GPUBufferDescriptor) => create(isRefused(it) ? { ...it, size } : it);
  return t.mock.method(device, 'createBuffer', refusing).mock;
}

/** Has `device` say that it binds no more than `bytes` at once, so that tensors are split. */
export function limitBindings(device: GPUDevice, bytes: number): void {
  const { maxStorageBuffersPerShaderStage, maxBufferSize } = device.limits;
  const value = {
    maxStorageBuffersPerShaderStage,
    maxBufferSize,
    maxStorageBufferBindingSize: bytes,
  };
  Object.defineProperty(device, 'limits', { value });
}

export function vector(...values: number[]): Tensor {
  return new Tensor('float32', values);
}

export async function dataOf(tensor: Tensor): Promise<unknown[]> {
  return Array.from<unknown>(await tensor.getData());
}

/** `y = x @ w` for rows of two, where `w` swaps the columns and doubles them. */
export function swapModel(): Uint8Array<ArrayBuffer> {
  return writeModel({
    inputs: { x: 'float32[n,2]' },
    initializers: { w: { ...floats(0, 2, 2, 0), dims: [2, 2] } },
    nodes: [node('MatMul', ['x', 'w'], 'y')],
    outputs: { y: 'float32[n,2]' },
  });
}

export function rows(...values: number[]): Tensor {
  return new Tensor('float32', values, [values.length / 2, 2]);
}

/** As `swapModel`, and with outputs that only the CPU makes: a determinant, a shape and a text. */
export function mixedModel(): Uint8Array<ArrayBuffer> {
  return writeModel({
    inputs: { x: 'float32[2,2]', text: 'string[1]' },
    initializers: { w: { ...floats(0, 2, 2, 0), dims: [2, 2] } },
    nodes: [
      node('MatMul', ['x', 'w'], 'y'),
      node('Det', ['y'], 'determinant'),
      node('Shape', ['y'], 'shape'),
      node('Identity', ['text'], 'echo'),
    ],
    outputs: { y: 'float32[2,2]', determinant: 'float32[]', shape: 'int64[2]', echo: 'string[1]' },
  });
}

export const MIXED_FEEDS = { x: rows(1, 2, 3, 4), text: new Tensor('string', ['hello']) };
