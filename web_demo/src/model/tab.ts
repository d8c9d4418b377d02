// Opens the visitor's own model, to explain, profile and race it.
import { InferenceSession } from 'sanderling';

import { onFiles } from '../drop_zone.js';
import { element, find } from '../elements.js';
import { Status, type Task } from '../status.js';
import { likelySize, makeFeeds, namedShape } from './feeds.js';
import { explanationView } from './graph_view.js';
import { profile } from './profile.js';
import { fixThreadCount, race } from './race.js';

const SAMPLE = 'digits.onnx';

interface OpenModel {
  session: InferenceSession;
  model: File;
  external: File[];
  /** The field of each free dimension, by its name. */
  sizes: Map<string, HTMLInputElement>;
}

const part = (id: string) => find(`#${id}`, HTMLElement);

export function startModel(): void {
  const status = new Status('model');
  let current: OpenModel | undefined;
  fixThreadCount();

  async function switchTo(files: [File, ...File[]], task: Task): Promise<void> {
    part('model-details').hidden = true;
    for (const id of ['race', 'profile', 'explanation']) part(id).replaceChildren();
    void current?.session.release();
    current = undefined;
    current = await open(files, task);
  }

  onFiles('model', (files) => status.run((task) => switchTo(files, task)));
  part('sample').addEventListener('click', () =>
    status.run(async (task) => {
      const response = await fetch(SAMPLE, { signal: task.signal });
      await switchTo([new File([await response.blob()], SAMPLE)], task);
    }),
  );
  part('model-form').addEventListener('submit', (event) => {
    event.preventDefault();
    void status.run(async (task) => {
      if (!current) return;
      const { session, sizes } = current;
      const feeds = makeFeeds(session.inputMetadata, (name) => Number(sizes.get(name)?.value));
      if (event.submitter?.getAttribute('value') === 'race') {
        part('race').replaceChildren(...(await race(session, current, feeds, task)));
      } else {
        part('profile').replaceChildren(...(await profile(session, feeds, task)));
      }
    });
  });
}

async function open(files: [File, ...File[]], task: Task): Promise<OpenModel> {
  const model = files.find(({ name }) => /\.(onnx|ort)$/.test(name)) ?? files[0];
  const external = files.filter((file) => file !== model);
  task.report(`Loading ${model.name}`);
  const session = await InferenceSession.create(model, {
    externalData: external.map((data) => ({ path: data.name, data })),
    signal: task.signal,
    onProgress: ({ loaded, total }) =>
      task.report(`Loading ${model.name}`, total ? loaded / total : undefined),
  });
  const explanation = await session.explain();

  const names = session.inputMetadata
    .flatMap(namedShape)
    .filter((size) => typeof size === 'string');
  const sizes = new Map(names.map((name) => [name, sizeField(name)]));
  part('model-name').textContent = model.name;
  part('signature').replaceChildren(...signatureRows(session));
  part('dimensions').replaceChildren(
    ...Array.from(sizes, ([name, field]) => element('label', {}, name, field)),
  );
  part('explanation').replaceChildren(...explanationView(explanation));
  part('model-details').hidden = false;
  return { session, model, external, sizes };
}

function sizeField(name: string): HTMLInputElement {
  return element('input', {
    type: 'number',
    min: '0',
    required: true,
    value: `${likelySize(name)}`,
  });
}

function signatureRows(session: InferenceSession): HTMLElement[] {
  const roles = { input: session.inputMetadata, output: session.outputMetadata };
  return Object.entries(roles).flatMap(([role, values]) =>
    values.map((value) => {
      const type = value.isTensor ? `${value.type}[${namedShape(value).join(', ')}]` : 'no tensor';
      const cells = [value.name, type].map((text) => element('td', {}, text));
      return element('tr', {}, element('th', { scope: 'row' }, role), ...cells);
    }),
  );
}
