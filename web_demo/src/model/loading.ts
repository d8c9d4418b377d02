// Loads a model from the visitor's files.
import { type Explanation, InferenceSession, SanderlingError } from 'sanderling';

import { chosenProvider } from '../provider.js';
import type { Task } from '../status.js';
import { type ExternalFile, findExternalData } from './external_data.js';

export interface LoadedModel {
  file: File;
  externalData: ExternalFile[];
  session: InferenceSession;
  explanation: Explanation;
}

/** The models among `files`. The shortest path, which is likely to be the plainest variant, is first. */
export function modelsAmong(files: File[]): File[] {
  return files
    .filter(({ name }) => /\.(onnx|ort)$/i.test(name))
    .sort((a, b) => a.name.length - b.name.length || a.name.localeCompare(b.name));
}

/** Loads `file` for the chosen provider, with whichever of `others` it needs. */
export async function load(file: File, others: File[], task: Task): Promise<LoadedModel> {
  try {
    return await loadWith(file, [], task);
  } catch (error) {
    // Searching a model takes a pass over its bytes, so only one that may need it is searched.
    const mayLackData =
      error instanceof SanderlingError && ['READ_FAILED', 'INVALID_MODEL'].includes(error.code);
    const externalData = mayLackData ? await findExternalData(file, others) : [];
    if (externalData.length === 0) throw error;
    return loadWith(file, externalData, task);
  }
}

async function loadWith(file: File, externalData: ExternalFile[], task: Task) {
  const { signal } = task;
  const activity = `Loading ${file.name}`;
  task.report(activity);
  const session = await InferenceSession.create(file, {
    externalData,
    executionProviders: [chosenProvider()],
    signal,
    onProgress: ({ loaded, total }) => task.report(activity, total ? loaded / total : undefined),
  });
  try {
    const explanation = await session.explain();
    signal.throwIfAborted();
    return { file, externalData, session, explanation };
  } catch (error) {
    void session.release();
    throw error;
  }
}
