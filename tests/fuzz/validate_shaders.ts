/**
 * Has Dawn make a pipeline of each shader in FOLDER, within WebGPU's default limits. Those that it
 * refuses stay there, beside their models.
 *
 *     validate_shaders.ts FOLDER
 */

import assert from 'node:assert/strict';
import { readdirSync, readFileSync, rmSync } from 'node:fs';

import { installDawn } from '../../tools/gpu/dawn.js';

const FOLDER = process.argv[2];
// It validates like any other backend, and then compiles nothing.
const adapter = await installDawn(['backend=null']).requestAdapter();
assert.ok(adapter, 'there is no adapter');
const device = await adapter.requestDevice();

async function validate(file: string): Promise<void> {
  device.pushErrorScope('validation');
  const module = device.createShaderModule({ code: readFileSync(file, 'utf8') });
  device.createComputePipeline({ layout: 'auto', compute: { module } });
  const error = await device.popErrorScope();
  if (error) {
    console.error(`${file}: ${error.message}`);
    process.exitCode = 1;
  } else {
    for (const passed of [file, file.replace(/wgsl$/, 'onnx')]) rmSync(passed);
  }
}

const shaders = readdirSync(FOLDER).filter((name) => name.endsWith('.wgsl'));
assert.ok(shaders.length > 0, 'there are no shaders');
for (const name of shaders) await validate(`${FOLDER}/${name}`);
console.log(`${shaders.length} shaders went through Dawn`);
