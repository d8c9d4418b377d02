/** Folders in the layout of ONNX's backend tests. Nothing here needs Node, or one engine. */

import { decodeName, decodeValue } from '../formats/onnx_values.js';
import type { MessageKind, PlainValue } from '../formats/onnx_values.js';
import { quote, reasonOf } from '../messages.js';
import { findDifference, type Tolerance } from './compare.js';

/** Reads a file by its path in a case's folder; undefined if there is none. */
export type ReadFile = (path: string) => Promise<Uint8Array | undefined>;

/** An input or an output. Without a `kind` it is a tensor. */
export interface Declaration {
  readonly name: string;
  readonly kind?: MessageKind;
  readonly optional?: boolean;
}

/** What a session tells of its model. */
export interface Declarations {
  readonly inputMetadata: readonly Declaration[];
  readonly outputMetadata: readonly Declaration[];
  readonly metadata?: { readonly overridableInputs: readonly Declaration[] };
}

export interface DataSet {
  readonly name: string;
  readonly inputs: Record<string, PlainValue>;
  readonly outputs: Record<string, PlainValue>;
}

/** Reads a case's folder over HTTP. */
export function fetchFrom(folderUrl: string): ReadFile {
  return async (path) => {
    const response = await fetch(`${folderUrl.replace(/\/$/, '')}/${path}`);
    return response.ok ? new Uint8Array(await response.arrayBuffer()) : undefined;
  };
}

export function messageKind({ kind = 'tensor', optional }: Declaration): MessageKind {
  return optional ? 'optional' : kind;
}

/** Reads `PREFIX_0.pb` and so on. A file is matched by the name in it, else by its number. */
async function readValues(read: ReadFile, prefix: string, ports: readonly Declaration[]) {
  const values: [string, PlainValue][] = [];
  for (let index = 0; ; index++) {
    const path = `${prefix}_${index}.pb`;
    const bytes = await read(path);
    if (!bytes) return Object.fromEntries(values);
    try {
      const names = { tensor: decodeName(bytes, 'tensor'), other: decodeName(bytes, 'sequence') };
      const port =
        ports.find((p) => p.name === names[messageKind(p) === 'tensor' ? 'tensor' : 'other']) ??
        ports[index];
      if (!port) throw new Error('the model has nothing of its name or at its position');
      values.push([port.name, decodeValue(bytes, messageKind(port))]);
    } catch (cause) {
      throw new Error(`${path}: ${reasonOf(cause)}.`, { cause });
    }
  }
}

export async function readDataSets(read: ReadFile, model: Declarations): Promise<DataSet[]> {
  const feedable = [...model.inputMetadata, ...(model.metadata?.overridableInputs ?? [])];
  const dataSets = [];
  for (let index = 0; ; index++) {
    const name = `test_data_set_${index}`;
    const outputs = await readValues(read, `${name}/output`, model.outputMetadata);
    if (Object.keys(outputs).length === 0) return dataSets;
    dataSets.push({ name, inputs: await readValues(read, `${name}/input`, feedable), outputs });
  }
}

export async function readTolerance(read: ReadFile): Promise<Tolerance> {
  const bytes = await read('data.json');
  return bytes ? (JSON.parse(new TextDecoder().decode(bytes)) as Tolerance) : {};
}

/** A line for each output that is not as `dataSet` expects. */
export function checkOutputs(
  outputs: Readonly<Record<string, unknown>>,
  dataSet: DataSet,
  tolerance: Tolerance,
): string[] {
  return Object.entries(dataSet.outputs).flatMap(([name, want]) => {
    const difference = findDifference(outputs[name] as PlainValue, want, tolerance);
    return difference ? [`${dataSet.name}, output ${quote(name)}: ${difference}`] : [];
  });
}

/** Runs every data set of a case on one session, and returns what is wrong. */
export async function checkCase(
  session: Declarations & { run(feeds: DataSet['inputs']): Promise<Record<string, unknown>> },
  read: ReadFile,
): Promise<string[]> {
  const [dataSets, tolerance] = [await readDataSets(read, session), await readTolerance(read)];
  const problems = dataSets.length > 0 ? [] : ['there is no test_data_set_0/output_0.pb'];
  for (const dataSet of dataSets) {
    problems.push(...checkOutputs(await session.run(dataSet.inputs), dataSet, tolerance));
  }
  return problems;
}
