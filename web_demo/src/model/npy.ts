// Reads what `numpy.save` writes. The package offers that only on its command line.
import type { TensorLike } from 'sanderling';

import { ARRAYS, countOf, typeText } from './tensors.js';

const KINDS: Record<string, string> = { f: 'float', i: 'int', u: 'uint' };
// The mark, the version and the header's length, and then a line of Python.
const HEADER = /^.NUMPY.{4,6}?\{(.*?)\} *\n/s;
// NumPy itself reads no longer one.
const LONGEST_HEADER = 10_000;

export async function readNpy(file: Blob): Promise<TensorLike> {
  const start = new TextDecoder('latin1').decode(await file.slice(0, LONGEST_HEADER).arrayBuffer());
  const [header, fields = ''] = HEADER.exec(start) ?? [];
  const [, dtype] = /'descr': *'(.*?)'/.exec(fields) ?? [];
  const [, shape] = /'shape': *\(([\d, ]*)\)/.exec(fields) ?? [];
  if (!header || !dtype || shape === undefined) throw new Error('it is not in the .npy format');
  if (fields.includes('True')) {
    throw new Error('it is in Fortran order, which numpy.ascontiguousarray undoes');
  }

  const [, kind, bytes] = /^[<|=]([a-z])(\d)$/.exec(dtype) ?? [];
  const name = kind === 'b' ? 'bool' : `${KINDS[kind]}${8 * Number(bytes)}`;
  if (!(name in ARRAYS)) throw new Error(`its dtype ${dtype} is not supported`);
  const type = name as Exclude<keyof typeof ARRAYS, 'string'>;
  const dims = Array.from(shape.matchAll(/\d+/g), Number);
  const body = file.slice(header.length);
  if (body.size !== countOf(dims) * Number(bytes)) {
    throw new Error(`its ${body.size} bytes do not make a ${typeText(type, dims)}`);
  }
  return { type, dims, data: new ARRAYS[type](await body.arrayBuffer()) };
}
