// Writes small ONNX models:
//
//   writeModel({
//     inputs: { x: 'float32[n,3]' },
//     initializers: { w: new Tensor('float32', [1, 2, 3]) },
//     nodes: [node('Mul', ['x', 'w'], 'p'), node('LeakyRelu', ['p'], 'y', { alpha: 0.5 })],
//     outputs: { y: 'float32[n,3]' },
//   })
import { bytesOf, LAYOUTS, type ElementType, type TensorLike } from '../../../js/element_types.js';
import { encodeTensor } from '../../../js/formats/onnx_values.js';
import { concatenate, encodeMessage, repeated, type Field } from '../../../js/formats/protobuf.js';

/** A tensor whose data lies in another file. */
export interface ExternalTensor {
  type: ElementType;
  dims: number[];
  external: { location: string; offset?: number; length?: number };
}

export interface Graph {
  /**
   * Types by name: `float32[n,3]`, `int64[]` (a scalar), `bool` (any rank), `sequence<float32>`,
   * `map<string,float32>`, `optional<float32[2]>`, or `''` for none.
   */
  inputs?: Record<string, string>;
  outputs: Record<string, string>;
  initializers?: Record<string, TensorLike | ExternalTensor>;
  nodes?: Uint8Array[];
}

export interface Model extends Graph {
  /** Of the standard domain; by default 21. */
  opset?: number;
  /** Of other domains. */
  opsets?: Record<string, number>;
  irVersion?: number;
  properties?: Record<string, string>;
}

/** A whole number is an integer attribute, unless it is wrapped by `float`. */
export type Attribute =
  number | bigint | string | Float32Array | TensorLike | Graph | Floating | List;
type List = (number | bigint)[] | string[];
interface Floating {
  float: number;
}

export function float(value: number): Floating {
  return { float: value };
}

function encodeType(text: string): Uint8Array {
  const [, container, inner] = /^(\w+)<(.*)>$/.exec(text) ?? [];
  const code = (type: string) => LAYOUTS[type as ElementType].code;
  if (container === 'map') {
    const [key, value] = inner.split(/,(.*)/);
    return wrap(
      5,
      encodeMessage([
        [1, code(key)],
        [2, encodeType(value)],
      ]),
    );
  }
  if (container) return wrap(container === 'sequence' ? 4 : 9, wrap(1, encodeType(inner)));
  const [type, sizes] = text.split(/[[\]]/) as [string, string?];
  const dims = sizes?.split(',').filter(Boolean);
  const encodeDim = (dim: string) => (/^-?\d+$/.test(dim) ? wrap(1, BigInt(dim)) : wrap(2, dim));
  const shape = dims && encodeMessage(repeated(1, dims.map(encodeDim)));
  return wrap(
    1,
    encodeMessage([
      [1, code(type)],
      [2, shape],
    ]),
  );
}

function wrap(...field: Field): Uint8Array {
  return encodeMessage([field]);
}

function encodePairs(field: number, pairs: object): Field[] {
  const encodePair = ([key, value]: [string, unknown]) =>
    concatenate([wrap(1, key), wrap(2, String(value))]);
  return repeated(field, Object.entries(pairs).map(encodePair));
}

function encodeInitializer([name, tensor]: [string, TensorLike | ExternalTensor]): Uint8Array {
  if (!('external' in tensor)) return encodeTensor(tensor, name);
  const { dims, type, external } = tensor;
  const head: Field[] = [...repeated(1, dims), [2, LAYOUTS[type].code], [8, name]];
  return encodeMessage([...head, ...encodePairs(13, external), [14, 1]]);
}

function encodeGraph({ inputs = {}, outputs, initializers = {}, nodes = [] }: Graph): Uint8Array {
  const encodePort = ([name, type]: [string, string]) =>
    concatenate([wrap(1, name), wrap(2, type ? encodeType(type) : undefined)]);
  return encodeMessage([
    ...repeated(1, nodes),
    [2, 'graph'],
    ...repeated(5, Object.entries(initializers).map(encodeInitializer)),
    ...repeated(11, Object.entries(inputs).map(encodePort)),
    ...repeated(12, Object.entries(outputs).map(encodePort)),
  ]);
}

/** The number of an attribute's type, and the fields that hold its value. */
function encodeAttributeValue(value: Attribute): [number, Uint8Array] {
  const isWhole = (item: unknown) => typeof item === 'bigint' || Number.isInteger(item);
  const FLOAT_TAG = Uint8Array.of((2 << 3) | 5);
  if (typeof value === 'string') return [3, wrap(4, value)];
  if (typeof value !== 'object') {
    return isWhole(value) ? [2, wrap(3, value)] : encodeAttributeValue(float(Number(value)));
  }
  if (value instanceof Float32Array) return [6, wrap(7, bytesOf(value))];
  if (Array.isArray(value)) {
    if (typeof value[0] === 'string') return [8, encodeMessage(repeated(9, value))];
    if (value.every(isWhole)) return [7, encodeMessage(repeated(8, value))];
    return encodeAttributeValue(Float32Array.from(value as number[]));
  }
  if ('float' in value) return [1, concatenate([FLOAT_TAG, bytesOf(Float32Array.of(value.float))])];
  return 'dims' in value ? [4, wrap(5, encodeTensor(value))] : [5, wrap(6, encodeGraph(value))];
}

/** An operator of another domain is written `ai.onnx.ml:ZipMap`. A node has its output's name. */
export function node(
  op: string,
  inputs: string[],
  outputs: string | string[],
  attributes: Record<string, Attribute> = {},
): Uint8Array {
  const [type, domain] = op.split(':').reverse();
  const encodeAttribute = ([name, value]: [string, Attribute]) => {
    const [code, fields] = encodeAttributeValue(value);
    return concatenate([wrap(1, name), fields, wrap(20, code)]);
  };
  return encodeMessage([
    ...repeated(1, inputs),
    ...repeated(2, [outputs].flat()),
    [3, [outputs].flat()[0]],
    [4, type],
    ...repeated(5, Object.entries(attributes).map(encodeAttribute)),
    [7, domain],
  ]);
}

export function writeModel(model: Model): Uint8Array<ArrayBuffer> {
  const { opset = 21, opsets, irVersion = 10, properties = {} } = model;
  const imports = Object.entries({ '': opset, ...opsets }).map(([domain, version]) =>
    concatenate([wrap(1, domain), wrap(2, version)]),
  );
  return encodeMessage([
    [1, irVersion],
    [2, 'sanderling tests'],
    [7, encodeGraph(model)],
    ...repeated(8, imports),
    ...encodePairs(14, properties),
  ]);
}
