/** The GPU's form of core/kernels/vision/picture.h, for pixels that are gray or begin with RGB. */

import type { ElementType } from '../element_types.js';
import type { Conversion } from '../pictures/wire.js';
import type { Shader } from './commands.js';

export const WORKGROUP_SIZE = 64;

/** For each type that the GPU makes, the word `i` of the tensor. */
const WORDS: Partial<Record<ElementType, string>> = {
  float32: 'bitcast<u32>(element(i))',
  float16: 'pack2x16float(vec2(element(2 * i), element(2 * i + 1)))',
  int32: 'u32(element(i))',
  uint8: `dot(
    vec4u(vec4(element(4 * i), element(4 * i + 1), element(4 * i + 2), element(4 * i + 3))),
    vec4u(1, 0x100, 0x10000, 0x1000000))`,
};

const COMMON = `
struct Channel { mix: vec4f, gain: f32, bias: f32, padding: f32 }
struct Job {
  size: vec2f, picture: vec2f, box: vec4f, region: vec4f,
  stride: f32, depth: f32, is_channels_last: f32, channel_count: f32,
  channels: array<Channel, 3>,
}
@group(0) @binding(0) var<uniform> job: Job;
@group(0) @binding(1) var<storage> bytes: array<u32>;
@group(0) @binding(2) var<storage, read_write> words: array<u32>;

fn byte(at: u32) -> f32 { return f32(extractBits(bytes[at / 4], at % 4 * 8, 8)); }

fn pixel(x: u32, y: u32) -> vec3f {
  let at = y * u32(job.stride) + x * u32(job.depth);
  if (job.depth == 4) { return unpack4x8unorm(bytes[at / 4]).rgb * 255; }
  if (job.depth == 3) { return vec3(byte(at), byte(at + 1), byte(at + 2)); }
  return vec3(byte(at));
}

fn resample(place: vec2f) -> vec3f {
  let pace = job.region.zw * job.picture / job.box.zw;
  let radius = max(pace, vec2(1));
  let centre = job.region.xy * job.picture + (place + 0.5) * pace - 0.5;
  let first = vec2u(max(ceil(centre - radius), vec2(0)));
  let last = vec2u(min(centre + radius, job.picture - 1));
  var sum = vec4f();
  for (var y = first.y; y <= last.y; y++) {
    var row = vec4f();
    for (var x = first.x; x <= last.x; x++) {
      row += vec4(pixel(x, y), 1) * (radius.x - abs(f32(x) - centre.x));
    }
    sum += row * (radius.y - abs(f32(y) - centre.y));
  }
  return sum.rgb / sum.w;
}

fn element(i: u32) -> f32 {
  let size = vec2u(job.size);
  let count = u32(job.channel_count);
  let pixels = size.x * size.y;
  if (i >= pixels * count) { return 0; }
  let at = select(vec2(i % pixels, i / pixels), vec2(i / count, i % count), job.is_channels_last == 1);
  let channel = job.channels[at.y];
  let place = vec2f(vec2(at.x % size.x, at.x / size.x)) - job.box.xy;
  if (any(place < vec2(0)) || any(place >= job.box.zw)) { return channel.padding; }
  return dot(resample(place), channel.mix.rgb) * channel.gain + channel.bias;
}`;

export function pictureShader(type: ElementType): Shader | undefined {
  if (!WORDS[type]) return undefined;
  const code = `${COMMON}
@compute @workgroup_size(${WORKGROUP_SIZE})
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let i = id.y * groups.x * ${WORKGROUP_SIZE} + id.x;
  if (i < arrayLength(&words)) { words[i] = ${WORDS[type]}; }
}`;
  return { id: 0, label: 'Picture', code, reads: 1, writes: 1 };
}

/** How a picture lies in its buffer. */
export interface Rows {
  readonly width: number;
  readonly height: number;
  /** Bytes in a pixel, and from one row to the next. */
  readonly depth: number;
  readonly stride: number;
}

export const JOB_BYTES = 160;

export function encodeJob(conversion: Conversion, rows: Rows): Float32Array<ArrayBuffer> {
  const { width, height, box, region, isChannelsLast, channels } = conversion;
  return Float32Array.of(
    ...[width, height, rows.width, rows.height, ...box, ...region],
    ...[rows.stride, rows.depth, Number(isChannelsLast), channels.length],
    ...channels.flatMap(({ mix, gain, bias, padding }) => [...mix, 0, gain, bias, padding, 0]),
  );
}
