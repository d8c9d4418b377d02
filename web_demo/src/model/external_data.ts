// Finds a model's external data among the visitor's files, however they were brought.

export interface ExternalFile {
  /** As the model names it. */
  path: string;
  data: File;
}

// How Protobuf writes the entry `location` of a tensor's external data, up to its value's length.
const LOCATION_ENTRY = new TextEncoder().encode('\x0a\x08location\x12');

/** The files that `model` refers to. If some are not among `files`, the error asks for them. */
export async function findExternalData(model: File, files: File[]): Promise<ExternalFile[]> {
  const found: ExternalFile[] = [];
  const missing: string[] = [];
  for (const path of locationsIn(new Uint8Array(await model.arrayBuffer()))) {
    const data = fileAt(path, model, files);
    if (data) found.push({ path, data });
    else missing.push(path);
  }
  if (missing.length === 0) return found;
  const others = missing.length > 1 ? ` and ${missing.length - 1} more files` : '';
  throw new MissingData(
    `${model.name} keeps its weights in ${missing[0]}${others}. Choose or drop ` +
      `${others ? 'them' : 'that file'} now, or drop the folder that holds the model.`,
  );
}

export class MissingData extends Error {}

function locationsIn(bytes: Uint8Array): Set<string> {
  const locations = new Set<string>();
  const [first] = LOCATION_ENTRY;
  for (let start = bytes.indexOf(first); start >= 0; start = bytes.indexOf(first, start + 1)) {
    if (!LOCATION_ENTRY.every((byte, offset) => bytes[start + offset] === byte)) continue;
    // A path is shorter than 16 KB, so its length is a varint of one byte or two.
    const at = start + LOCATION_ENTRY.length;
    const [from, length] =
      bytes[at] < 128 ? [at + 1, bytes[at]] : [at + 2, bytes[at] - 128 + 128 * bytes[at + 1]];
    locations.add(new TextDecoder().decode(bytes.subarray(from, from + length)));
  }
  return locations;
}

/**
 * The file at `location` from the model's folder, or else one that was brought apart from the model.
 * A namesake in another folder, which may hold another variant's weights, is not taken.
 */
function fileAt(location: string, model: File, files: File[]): File | undefined {
  const wanted = `/${resolve(location)}`;
  const beside = resolve(`${model.name}/../${location}`);
  const isLoose = !model.name.includes('/');
  return (
    files.find(({ name }) => name === beside) ??
    files.find(({ name }) => wanted.endsWith(`/${name}`) || (isLoose && name.endsWith(wanted)))
  );
}

function resolve(path: string): string {
  const segments: string[] = [];
  for (const segment of path.split(/[/\\]/)) {
    if (segment === '..') segments.pop();
    else if (segment !== '.' && segment !== '') segments.push(segment);
  }
  return segments.join('/');
}
