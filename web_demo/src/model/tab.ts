// Opens the visitor's own model, to explain, run, profile and race it.
import { type Files, onFiles } from '../drop_zone.js';
import { element, find, reveal } from '../elements.js';
import { chosenProvider, onProviderChange } from '../provider.js';
import { Status, type Task } from '../status.js';
import { MissingData } from './external_data.js';
import type { InputField } from './input_field.js';
import { isInputFile, readInputFile } from './input_files.js';
import { InputsForm } from './inputs_form.js';
import { load, type LoadedModel, modelsAmong } from './loading.js';
import { modelView } from './model_view.js';
import { race } from './race.js';
import { run } from './run.js';

const SAMPLE = 'digits.onnx';
/** By the value of the button, which is also the id of the place for the result. */
const ACTIONS = { profile: run, race };

const part = (id: string) => find(`#${id}`, HTMLElement);

export function startModel(): void {
  const tab = new ModelTab();
  onFiles(
    'model',
    (files) => tab.take(files),
    (error) => tab.start(() => Promise.reject(error)),
  );
  part('sample').addEventListener('click', () => tab.openSample());
  part('variant').addEventListener('change', () => tab.openVariant());
  part('model-form').addEventListener('submit', (event) => {
    event.preventDefault();
    tab.perform(event.submitter?.getAttribute('value') === 'race' ? 'race' : 'profile');
  });
  onProviderChange(() => tab.followProvider());
}

class ModelTab {
  readonly #status = new Status('model');
  readonly #variant = find('#variant', HTMLSelectElement);
  /** What the visitor has brought for this model, the newest first. */
  #files: File[] = [];
  /** A model that lacks its external data. */
  #waiting?: File;
  #open?: { model: LoadedModel; form: InputsForm };

  /** Does `work` in place of whatever is under way, and of its results. */
  start(work: (task: Task) => Promise<void>): void {
    for (const id of Object.keys(ACTIONS)) part(id).replaceChildren();
    void this.#status.run(work);
  }

  /** Files may be a model, its external data, inputs for the open model, or several of those. */
  take(files: Files): void {
    if (this.#open && files.every(isInputFile)) return this.#bring(files);
    const models = modelsAmong(files);
    // Data may come before its model or after it.
    const earlier = this.#open ? [] : this.#files.filter((file) => file !== this.#waiting);
    const isData = models.length === 0 && this.#waiting;
    this.#files = [...files, ...earlier];
    if (!isData) this.#offerVariants(models);
    this.start((task) => this.#switchTo(models[0] ?? this.#waiting ?? loneFile(files), task));
  }

  openSample(): void {
    this.start(async (task) => {
      const response = await fetch(SAMPLE, { signal: task.signal });
      const sample = new File([await response.blob()], SAMPLE);
      this.#offerVariants([]);
      await this.#switchTo(sample, task);
    });
  }

  openVariant(): void {
    const file = this.#files.find(({ name }) => name === this.#variant.value);
    if (file) this.start((task) => this.#switchTo(file, task));
  }

  perform(action: keyof typeof ACTIONS): void {
    const open = this.#open;
    if (!open) return;
    this.start(async (task) => {
      const inputs = await open.form.read({ tensorsOnly: action === 'race' }, task);
      await this.#moveToChosenProvider(task);
      const result = await ACTIONS[action](open.model, inputs, task);
      task.signal.throwIfAborted();
      part(action).replaceChildren(...result);
      part('actions').scrollIntoView();
    });
  }

  /** While another tab shows, the model stays where it is until it is next run. */
  followProvider(): void {
    if (this.#open && !part('model').hidden) this.start((task) => this.#moveToChosenProvider(task));
  }

  #bring(files: File[], field?: InputField): void {
    const form = this.#open?.form;
    this.start(async ({ signal }) => {
      const inputFiles = await Promise.all(files.map(readInputFile));
      signal.throwIfAborted();
      for (const file of inputFiles) form?.bring(file, field);
    });
  }

  #offerVariants(models: File[]): void {
    this.#variant.replaceChildren(
      ...models.map(({ name }) => element('option', { value: name }, name)),
    );
    part('variants').hidden = models.length < 2;
  }

  async #switchTo(file: File, task: Task): Promise<void> {
    part('model-details').hidden = true;
    part('explanation').replaceChildren();
    void this.#open?.model.session.release();
    this.#open = undefined;
    if (file !== this.#waiting) this.#waiting = undefined;
    const model = await load(file, this.#files, task).catch((error: unknown) => {
      if (error instanceof MissingData && !task.signal.aborted) this.#waiting = file;
      throw error;
    });
    const form = new InputsForm(model, (brought, field) => this.#bring([brought], field));
    this.#open = { model, form };
    this.#waiting = undefined;
    part('model-name').textContent = file.name;
    part('inputs').replaceChildren(...form.view);
    part('explanation').replaceChildren(...modelView(model));
    part('model-details').hidden = false;
    reveal(part('model-details'));
  }

  /** The form stays as the visitor has set it. */
  async #moveToChosenProvider(task: Task): Promise<void> {
    const open = this.#open;
    if (!open || open.model.session.engine.provider === chosenProvider()) return;
    const { file, session } = open.model;
    open.model = await load(file, this.#files, task);
    void session.release();
    part('explanation').replaceChildren(...modelView(open.model));
  }
}

/** A file of any name may be a model, which the engine can tell. */
function loneFile(files: Files): File {
  if (files.length === 1) return files[0];
  throw new Error(`None of these ${files.length} files is an .onnx or .ort file.`);
}
