import { bytesOf, countOf, LAYOUTS, paddedBytes, TYPE_OF_CODE } from '../element_types.js';
import type { NumericData, Typed } from '../element_types.js';
import type { SessionHandle } from '../engine/binding.js';
import type { Instance } from '../engine/instance.js';
import { checkTarget } from '../engine/protocol.js';
import type { GpuOutcome, GpuSettings, Port, WireBuffer, WireValue } from '../engine/protocol.js';
import { invalidInput } from '../messages.js';
import type { WirePicture } from '../pictures/wire.js';
import type { Device } from './device.js';
import { COPY_DST, COPY_SRC } from './flags.js';
import { OutputBuffers } from './output_buffers.js';
import { PictureInput } from './picture_input.js';
import type { Replay, Replayer } from './replayer.js';
import { addTensor, blameBuffer, locate, type Consumer } from './tensors.js';
import { upload } from './upload.js';

/** The GPU's side of one session: it replays its commands, and moves tensors in and out. */
export class GpuSession implements Consumer {
  readonly device: Device;
  readonly #replayer: Replayer;
  readonly #outputBuffers: OutputBuffers;
  /** By the index of the input. */
  readonly #pictureInputs: PictureInput[] = [];
  /** Whether this run uses a buffer that the app may have spoilt. */
  #usesAppBuffers = false;

  constructor(
    replayer: Replayer,
    private readonly instance: Instance,
    private readonly handle: SessionHandle,
    private readonly outputs: readonly Port[],
    private readonly settings: GpuSettings,
  ) {
    this.#replayer = replayer;
    this.device = replayer.device;
    const { maxBufferSize } = this.device.handle.limits;
    this.#outputBuffers = new OutputBuffers(this.#replayer.scopes, maxBufferSize);
  }

  get outcome(): GpuOutcome {
    const { adapter, handle } = this.device;
    return { adapter, device: this.settings.inWorker ? undefined : handle };
  }

  load(): Promise<void> {
    return this.#replayer.load(() => this.#takeCommands());
  }

  checkUsable(): void {
    const error = this.device.lost ?? this.#replayer.scopes.damage;
    if (error) throw error;
  }

  takes(index: number, tensor: WireBuffer): boolean {
    const { instance } = this;
    // The engine unpacks narrow elements as they come in.
    if (LAYOUTS[tensor.type].bits < 8 || countOf(tensor.dims) === 0) return false;
    if (locate(tensor, this.device).device !== this.device) return false;
    return instance.checked(instance.binding.takesGpuInput(this.handle, index));
  }

  feed(index: number, tensor: WireBuffer): void {
    this.#feed(index, tensor, this.#borrow(tensor, COPY_SRC));
  }

  /** Tells whether it has fed the picture, which is otherwise left to the CPU. */
  async feedPicture(picture: WirePicture): Promise<boolean> {
    const { instance, device } = this;
    const { input, conversion } = picture;
    this.checkUsable();
    if (!instance.checked(instance.binding.takesGpuInput(this.handle, input))) return false;
    this.#pictureInputs[input] ??= new PictureInput(device, this.#replayer.scopes);
    const buffer = await this.#pictureInputs[input].convert(picture).catch((error: unknown) => {
      throw device.explain(error);
    });
    if (buffer) this.#feed(input, conversion, buffer);
    return buffer !== undefined;
  }

  /** The work that the core's last step has stopped for, if it has. */
  wait(isWanted: () => boolean): Promise<void> | undefined {
    if (!this.instance.binding.isWaiting(this.handle)) return undefined;
    return this.#replay({ purpose: 'run', isWanted });
  }

  /** Whether the session's options put the output `index` in a buffer. */
  leavesOnGpu(index: number): boolean {
    const { outputs } = this.settings;
    return outputs === 'all' || outputs.includes(this.outputs[index].name);
  }

  /**
   * Puts an output in `target`, or else in a buffer of its own unless it is no tensor of numbers.
   * `fromCpu` gives one that the core has not left on the GPU.
   */
  output(index: number, target: WireBuffer | undefined, fromCpu: () => WireValue): WireValue {
    const { instance, handle } = this;
    const made = instance.checked(instance.binding.gpuOutput(handle, index));
    const value = made ? null : fromCpu();
    const onCpu = value?.kind === 'tensor' && value.type !== 'string' ? value : undefined;
    const tensor = made ? { type: TYPE_OF_CODE[made.type], dims: made.dims } : onCpu;
    if (target) checkTarget(this.outputs[index].name, tensor, target);
    if (!tensor) return value;
    const buffer = target
      ? this.#borrow(target, COPY_DST)
      : this.#outputBuffers.take(index, paddedBytes(tensor));
    try {
      this.#fill(buffer, index, onCpu?.data as NumericData | undefined);
    } catch (error) {
      if (!target) buffer.destroy();
      throw error;
    }
    return target ? null : this.#publish(index, buffer, tensor);
  }

  /** Replays what is left once the core has been reset: the outputs' copies, and tidying. */
  async finish(isWanted: () => boolean): Promise<void> {
    try {
      await this.#replay({ purpose: 'tidy', isWanted });
    } finally {
      this.#replayer.resources.forgetForeign();
      this.#usesAppBuffers = false;
    }
  }

  /** Resolves once no shader is being compiled. Dawn aborts Node if its thread ends before. */
  compiled(): Promise<void> {
    return this.device.pipelines.settled();
  }

  /** Outputs that the app still holds keep their buffers. */
  destroy(): void {
    this.#replayer.destroy();
    this.#outputBuffers.destroy();
    this.#pictureInputs.forEach((input) => input.destroy());
  }

  #feed(index: number, { type, dims }: Typed, buffer: GPUBuffer): void {
    const { instance, handle } = this;
    const id = this.#replayer.resources.addForeign(buffer);
    instance.checked(instance.binding.feedFromGpu(handle, index, LAYOUTS[type].code, dims, id));
  }

  #borrow(tensor: WireBuffer, usage: typeof COPY_SRC | typeof COPY_DST): GPUBuffer {
    const { buffer } = locate(tensor, this.device);
    this.#usesAppBuffers ||= tensor.buffer !== undefined;
    if (buffer.usage & usage) return buffer;
    const needed = usage === COPY_SRC ? 'is fed needs COPY_SRC' : 'takes an output needs COPY_DST';
    throw invalidInput(`a GPUBuffer that ${needed} in its usage`);
  }

  #fill(buffer: GPUBuffer, output: number, data: NumericData | undefined): void {
    const { instance, device } = this;
    const { scopes, resources } = this.#replayer;
    if (data) return scopes.watch(() => upload(device.handle.queue, buffer, 0, bytesOf(data)));
    const id = resources.addForeign(buffer);
    instance.checked(instance.binding.exportOutput(this.handle, output, id));
  }

  #publish(output: number, buffer: GPUBuffer, { type, dims }: Typed): WireBuffer {
    const buffers = this.#outputBuffers;
    const recycle = () => buffers.giveBack(output, buffer);
    const id = addTensor({ device: this.device, buffer, recycle });
    return { kind: 'buffer', id, type, dims, buffer: this.settings.inWorker ? undefined : buffer };
  }

  #takeCommands(): Uint32Array {
    return this.instance.checked(this.instance.binding.takeCommands(this.handle));
  }

  async #replay(replay: Replay): Promise<void> {
    await this.#replayer.replay(this.#takeCommands(), replay).catch((error: unknown) => {
      const explained = this.device.explain(error);
      throw this.#usesAppBuffers ? blameBuffer(explained) : explained;
    });
  }
}
