// Runs a model, and shows its outputs and its profile.
import type { Value } from 'sanderling';

import { duration } from '../bars.js';
import { element } from '../elements.js';
import { placeOf } from '../provider.js';
import type { Task } from '../status.js';
import type { Inputs } from './inputs_form.js';
import type { LoadedModel } from './loading.js';
import { outputsView } from './outputs_view.js';
import { typicalProfile } from './profile.js';
import { profileView } from './profile_view.js';
import { note } from './views.js';

/** Returns the result, under a heading. */
export async function run(
  { session }: LoadedModel,
  { feeds, account }: Inputs,
  task: Task,
): Promise<HTMLElement[]> {
  task.report('Running');
  const outputs = await outputsView(await session.run<Value>(feeds, { signal: task.signal }), task);
  const profile = await typicalProfile(session, feeds, task);
  const cost = `${duration(profile.milliseconds)} and ${memoryText(profile.peakBytes)}`;
  return [
    element('h3', { className: 'headline' }, `One run takes ${cost} ${placeOf(session)}`),
    note(account),
    element('div', { id: 'outputs' }, element('h3', {}, 'Outputs'), outputs),
    ...profileView(profile),
  ];
}

function memoryText(bytes: number): string {
  return bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}
