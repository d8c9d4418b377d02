// The other tests trust the counter, so it is checked on calls whose counts are known.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { GpuCounter } from '../../tools/gpu/counter.js';
import { installDawn } from '../../tools/gpu/dawn.js';

const INCREMENT = `
  @group(0) @binding(0) var<storage, read_write> values: array<u32>;
  @compute @workgroup_size(1) fn main() { values[0] += 1; }`;

async function openDevice(): Promise<GPUDevice> {
  const adapter = await installDawn().requestAdapter();
  assert.ok(adapter, 'there is no adapter');
  return adapter.requestDevice();
}

async function incrementTwice(device: GPUDevice): Promise<number> {
  const { STORAGE, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
  const buffer = device.createBuffer({ size: 256, usage: STORAGE | COPY_SRC });
  const staging = device.createBuffer({ size: 4, usage: MAP_READ | COPY_DST });
  const compute = { module: device.createShaderModule({ code: INCREMENT }) };
  const pipeline = await device.createComputePipelineAsync({ layout: 'auto', compute });
  const layout = pipeline.getBindGroupLayout(0);
  const entries = [{ binding: 0, resource: { buffer } }];
  const encoder = device.createCommandEncoder();
  const pass = encoder.beginComputePass();
  pass.setPipeline(pipeline);
  pass.setBindGroup(0, device.createBindGroup({ layout, entries }));
  pass.dispatchWorkgroups(1);
  pass.dispatchWorkgroups(1);
  pass.end();
  encoder.copyBufferToBuffer(buffer, 0, staging, 0, 4);
  device.queue.submit([encoder.finish()]);
  await staging.mapAsync(GPUMapMode.READ);
  const [value] = new Uint32Array(staging.getMappedRange());
  staging.destroy();
  return value;
}

test('the counter sees each kind of call, and the bytes that are alive', async (context) => {
  const device = await openDevice();
  const counter = new GpuCounter();
  context.after(() => (counter.stop(), device.destroy()));

  const counts = await counter.during(async () => assert.equal(await incrementTwice(device), 2));
  const created = { buffers: 2, bindGroups: 1, pipelines: 1 };
  assert.deepEqual(counts, { dispatches: 2, submits: 1, readBacks: 1, ...created, peakBytes: 260 });

  const idle = await counter.during(() => {});
  assert.deepEqual([idle.dispatches, idle.buffers, idle.peakBytes], [0, 0, 256]);
  device.destroy();
  assert.equal(counter.liveBytes, 0);
});
