/** Where a model's external data may come from. */

import { SanderlingError } from '../errors.js';
import { quote } from '../messages.js';
import { openSource, type Reading } from './open_source.js';
import { outsideFolder, type ExternalFile, type Source } from './source.js';

function segmentsOf(location: string): string[] {
  return location.split(/[/\\]/).filter((segment) => segment !== '' && segment !== '.');
}

/** Opens the file that `model` calls `location`: one that the caller gave, or one beside it. */
export function openExternalData(
  location: string,
  model: Source,
  externalData: readonly ExternalFile[],
  reading: Reading,
): Promise<Source> {
  const segments = segmentsOf(location);
  const wanted = segments.join('/');
  for (const entry of externalData) {
    const { path, data } = typeof entry === 'string' ? { path: entry, data: entry } : (entry ?? {});
    const given = segmentsOf(String(path)).join('/');
    if (given === wanted || (data === path && given.endsWith(`/${wanted}`))) {
      return openSource(data, reading);
    }
  }
  const isAbsolute = /^([/\\]|[a-z][a-z\d+.-]*:)/i.test(location);
  if (isAbsolute || segments.length === 0 || segments.includes('..')) throw outsideFolder(location);
  if (model.openBeside) return model.openBeside(segments);
  throw new SanderlingError(
    'READ_FAILED',
    `the model keeps weights in ${quote(location)}: pass that file in the option externalData, ` +
      'or load the model by its URL or path',
  );
}
