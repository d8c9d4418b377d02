// Reads the files from which an input can take its values.
import type { Feed, TensorLike, ValueMetadata } from 'sanderling';

import { messageOf } from '../status.js';
import { readNpy } from './npy.js';
import { pictureFile } from './picture_file.js';
import { typeText } from './tensors.js';

export interface InputFile {
  name: string;
  /** What it holds, as in "a picture". */
  content: string;
  /** Missing where the engine makes the tensor, in whatever size is asked for. */
  tensor?: TensorLike;
  /** What the visitor can set about it. */
  controls: HTMLElement[];
  fits(input: ValueMetadata): boolean;
  /** The feed and its shape, given the shape that the form asks for. */
  read(dims: number[], input: ValueMetadata): { feed: Feed; dims: readonly number[] };
}

export const INPUT_FILE_TYPES = '.npy,image/*';

export function isInputFile(file: File): boolean {
  return isPicture(file) || /\.npy$/i.test(file.name);
}

function isPicture({ type }: File): boolean {
  return type.startsWith('image/');
}

export async function readInputFile(file: File): Promise<InputFile> {
  try {
    return await (isPicture(file) ? pictureFile(file) : arrayFile(file));
  } catch (cause) {
    const reason = messageOf(cause).replace(/\.$/, '');
    throw new Error(`${file.name} cannot be read: ${reason}.`, { cause });
  }
}

async function arrayFile(file: File): Promise<InputFile> {
  const tensor = await readNpy(file);
  const { type, dims, data } = tensor;
  // An empty shape may be one that the model does not state.
  const fitsShape = ({ shape }: ValueMetadata) =>
    [0, dims.length].includes(shape.length) &&
    shape.every((size, axis) => typeof size === 'string' || size === dims[axis]);
  // NumPy's default type stands for the one that most models take.
  const narrows = (input: ValueMetadata) => type === 'float64' && input.type === 'float32';
  const narrowed = () => ({ type: 'float32', dims, data: new Float32Array(data as Float64Array) });
  return {
    name: file.name,
    content: typeText(type, dims),
    tensor,
    controls: [],
    fits: (input) => (input.type === type || narrows(input)) && fitsShape(input),
    read: (_, input) => ({ feed: narrows(input) ? narrowed() : tensor, dims }),
  };
}
