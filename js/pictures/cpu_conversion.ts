import { bytesOf, LAYOUTS } from '../element_types.js';
import type { SessionHandle } from '../engine/binding.js';
import type { Instance } from '../engine/instance.js';
import type { ValueStack } from '../engine/value_stack.js';
import { PlaneReader, type Planes } from './planes.js';
import { unreadable, type Conversion, type WirePicture } from './wire.js';

/** The job of core/kernels/vision/picture.h, in the order that wasm/picture_binding.cc reads. */
function encodeJob(conversion: Conversion, picture: Planes): Float64Array {
  const { dims, width, height, isChannelsLast, channels, box, region } = conversion;
  const { planes, colours } = picture;
  const axisOf = (pixels: number, shared: number, axis: number) => [
    Math.ceil(pixels / shared),
    (pixels / shared) * region[axis],
    (pixels / shared) * region[axis + 2],
  ];
  return Float64Array.of(
    ...dims,
    ...[width, height, Number(isChannelsLast), channels.length, planes.length],
    ...box,
    ...channels.flatMap(({ mix, gain, bias, padding }) => [
      ...colours[0].map((_, term) =>
        mix.reduce((sum, it, row) => sum + it * colours[row][term], 0),
      ),
      ...[gain, bias, padding],
    ]),
    ...planes.flatMap(({ offset, stride, sampling: [depth, across, down] }) => [
      ...[offset, stride, depth],
      ...axisOf(picture.width, across, 0),
      ...axisOf(picture.height, down, 1),
    ]),
  );
}

/** Converts one session's pictures in wasm, one at a time. */
export class CpuConversion {
  readonly #reader = new PlaneReader();

  constructor(
    private readonly instance: Instance,
    private readonly stack: ValueStack,
    private readonly session: SessionHandle,
  ) {}

  async feed({ input, subject, snapshot, conversion }: WirePicture): Promise<void> {
    const { instance, session } = this;
    const { binding } = instance;
    const picture = await this.#reader.read(snapshot).catch((cause: unknown) => {
      throw unreadable(subject, cause);
    });
    try {
      const data = bytesOf(picture.bytes);
      this.stack.push({ kind: 'tensor', type: 'uint8', dims: [data.length], data }, session);
      instance.stage(bytesOf(encodeJob(conversion, picture)));
      const { type, dims } = conversion;
      instance.checked(binding.convertPicture(session, LAYOUTS[type].code, dims.length));
      instance.checked(binding.feed(session, input));
    } finally {
      binding.clearStack();
    }
  }
}
