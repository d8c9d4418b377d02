import { bytesOf, paddedBytes } from '../element_types.js';
import { SanderlingError } from '../errors.js';
import { depthOf, unreadable } from '../pictures/wire.js';
import type { Conversion, Pixels, WirePicture } from '../pictures/wire.js';
import type { Device } from './device.js';
import type { ErrorScopes } from './error_scopes.js';
import { FRAME_TEXTURE, Usage } from './flags.js';
import {
  encodeJob,
  JOB_BYTES,
  pictureShader,
  WORKGROUP_SIZE,
  type Rows,
} from './picture_shader.js';
import type { Pipeline } from './pipelines.js';
import { roundUp, upload } from './upload.js';

// WebGPU copies a texture to rows that are a multiple of this.
const ROW_ALIGNMENT = 256;

/** What serves every picture of one size. */
interface Workspace {
  readonly key: string;
  readonly job: GPUBuffer;
  readonly source: GPUBuffer;
  readonly tensor: GPUBuffer;
  readonly group: GPUBindGroup;
  texture?: GPUTexture;
}

function rowsOf(source: ImageBitmap | Pixels): Rows {
  const { width, height } = source;
  return 'data' in source
    ? { width, height, depth: depthOf(source), stride: width * depthOf(source) }
    : { width, height, depth: 4, stride: roundUp(4 * width, ROW_ALIGNMENT) };
}

/** Not every browser's WebGPU takes a frame. The bitmap of one that is on the GPU stays there. */
function bitmapOf(frame: VideoFrame, subject: string): Promise<ImageBitmap> {
  return createImageBitmap(frame).catch((cause: unknown) => {
    throw unreadable(subject, cause);
  });
}

/** Converts the pictures that one input of a session is fed. */
export class PictureInput {
  #pipeline: Pipeline | undefined;
  #workspace: Workspace | undefined;

  constructor(
    private readonly device: Device,
    private readonly scopes: ErrorScopes,
  ) {}

  /** Gives the buffer that has the tensor until the next call, unless the GPU cannot make it. */
  async convert({ snapshot, subject, conversion }: WirePicture): Promise<GPUBuffer | undefined> {
    const shader = pictureShader(conversion.type);
    if (!shader) return undefined;
    const pipeline = (this.#pipeline ??= this.device.pipelines.acquire(shader));
    if (pipeline.compiling) await this.device.until(pipeline.compiling);
    const source = 'data' in snapshot ? snapshot : await bitmapOf(snapshot, subject);
    try {
      return this.scopes.watch(() => this.#submit(source, conversion, pipeline));
    } finally {
      if ('close' in source) source.close();
    }
  }

  destroy(): void {
    this.#dropWorkspace();
    if (this.#pipeline) this.device.pipelines.release(this.#pipeline);
    this.#pipeline = undefined;
  }

  #submit(source: ImageBitmap | Pixels, conversion: Conversion, pipeline: Pipeline) {
    const { handle, capabilities } = this.device;
    const { queue, limits } = handle;
    const rows = rowsOf(source);
    const sizes = [roundUp(rows.stride * rows.height, 4), paddedBytes(conversion)];
    if (Math.max(...sizes) > capabilities.maxBindingBytes) return undefined;
    if (Math.max(rows.width, rows.height) > limits.maxTextureDimension2D) return undefined;
    const { compiled, complaint, layout } = pipeline;
    if (!compiled) {
      throw new SanderlingError('INTERNAL', `the shader of Picture did not compile: ${complaint}`);
    }

    const workspace = this.#workspaceFor(rows, sizes, layout);
    const encoder = handle.createCommandEncoder();
    if ('data' in source) upload(queue, workspace.source, 0, bytesOf(source.data));
    else this.#copyBitmap(source, rows, workspace, encoder);
    queue.writeBuffer(workspace.job, 0, encodeJob(conversion, rows));
    const groups = Math.ceil(sizes[1] / 4 / WORKGROUP_SIZE);
    const down = Math.ceil(groups / limits.maxComputeWorkgroupsPerDimension);
    const pass = encoder.beginComputePass();
    pass.setPipeline(compiled);
    pass.setBindGroup(0, workspace.group);
    pass.dispatchWorkgroups(Math.ceil(groups / down), down);
    pass.end();
    queue.submit([encoder.finish()]);
    return workspace.tensor;
  }

  #copyBitmap(source: ImageBitmap, rows: Rows, workspace: Workspace, encoder: GPUCommandEncoder) {
    const { handle } = this.device;
    const size = [rows.width, rows.height];
    workspace.texture ??= handle.createTexture({
      size,
      format: 'rgba8unorm',
      usage: FRAME_TEXTURE,
    });
    const { texture, source: buffer } = workspace;
    handle.queue.copyExternalImageToTexture({ source }, { texture }, size);
    encoder.copyTextureToBuffer({ texture }, { buffer, bytesPerRow: rows.stride }, size);
  }

  #workspaceFor(rows: Rows, sizes: number[], layout: GPUBindGroupLayout): Workspace {
    const key = String([rows.width, rows.height, ...sizes]);
    if (this.#workspace?.key === key) return this.#workspace;
    this.#dropWorkspace();
    const allocate = (bytes: number, usage: number) =>
      this.scopes.allocate(bytes, usage, (isGranted) => isGranted || this.#dropWorkspace());
    const buffers = [JOB_BYTES, ...sizes].map((bytes, binding) =>
      allocate(bytes, binding === 0 ? Usage.uniform : Usage.storage),
    );
    const entries = buffers.map((buffer, binding) => ({ binding, resource: { buffer } }));
    const group = this.device.handle.createBindGroup({ layout, entries });
    const [job, source, tensor] = buffers;
    return (this.#workspace = { key, job, source, tensor, group });
  }

  #dropWorkspace(): void {
    const { job, source, tensor, texture } = this.#workspace ?? {};
    for (const resource of [job, source, tensor, texture]) resource?.destroy();
    this.#workspace = undefined;
  }
}
