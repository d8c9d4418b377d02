// One input of the model: its values are made up, typed, or brought in a file.
import type { Feed, ValueMetadata } from 'sanderling';

import { element } from '../elements.js';
import type { Task } from '../status.js';
import { INPUT_FILE_TYPES, type InputFile } from './input_files.js';
import { canMakeUp, likelyValues, makeUp, noiseLimit } from './made_up.js';
import { declaredType } from './sizes.js';
import { valueHeading } from './views.js';

export const MADE_UP = 'made up';

export interface Reading {
  feed: Feed;
  dims: readonly number[];
  /** Where the values came from, in a word or two. */
  origin: string;
}

export class InputField {
  readonly view: HTMLElement;
  readonly #values: HTMLInputElement;
  readonly #fileName = element('b', { className: 'file' });
  readonly #fileControls = element('div', { className: 'controls' });
  readonly #button = element('button', { type: 'button' });
  #file?: InputFile;

  /** `onFile` hears the file that the visitor chooses for this input. */
  constructor(
    readonly input: ValueMetadata,
    onFile: (file: File, field: InputField) => void,
  ) {
    const likely = likelyValues(input);
    const madeUp = likely ? `all ${likely}` : `noise from 0 to ${noiseLimit(input)}`;
    this.#values = element('input', {
      ariaLabel: `Values of ${input.name}`,
      placeholder: `Made up: ${madeUp}`,
      autocomplete: 'off',
      spellcheck: false,
    });
    const chooser = element('input', { type: 'file', accept: INPUT_FILE_TYPES, hidden: true });
    chooser.addEventListener('change', () => {
      if (chooser.files?.length) onFile(chooser.files[0], this);
      chooser.value = '';
    });
    this.#button.addEventListener('click', () => (this.#file ? this.use() : chooser.click()));
    this.use();
    const controls = [this.#values, this.#fileName, this.#button, chooser, this.#fileControls];
    this.view = element(
      'li',
      {},
      valueHeading(input.name, declaredType(input)),
      element('div', { className: 'source', hidden: !canMakeUp(input) }, ...controls),
    );
  }

  /** Takes the values from `file` from now on, or from the field again if there is none. */
  use(file?: InputFile): void {
    const { input } = this;
    if (file && !file.fits(input)) {
      throw new Error(
        `${file.name} holds ${file.content}, but "${input.name}" takes ${declaredType(input)}.`,
      );
    }
    this.#file = file;
    this.#values.hidden = Boolean(file);
    this.#fileName.hidden = !file;
    this.#fileName.textContent = file?.name ?? '';
    this.#fileControls.replaceChildren(...(file?.controls ?? []));
    this.#button.textContent = file ? 'Remove' : 'File…';
    this.#button.ariaLabel = `${file ? 'Remove the file of' : 'File for'} ${input.name}`;
  }

  /** With `tensorsOnly`, values are made up in place of a picture. */
  async read(dims: number[], tensorsOnly: boolean, task: Task): Promise<Reading> {
    const { input } = this;
    const file = this.#file;
    if (file?.tensor || (file && !tensorsOnly)) {
      return { ...file.read(dims, input), origin: `from ${file.name}` };
    }
    if (!canMakeUp(input)) {
      if (input.optional) return { feed: null, dims, origin: 'left out' };
      throw new Error(`This page cannot make up a value for the input "${input.name}".`);
    }
    const typed = file ? '' : this.#values.value.trim();
    const standIn = file && `${MADE_UP}, since onnxruntime-web takes no picture`;
    const origin = standIn ?? (typed ? 'typed' : MADE_UP);
    return { feed: await makeUp(input, dims, typed, task), dims, origin };
  }
}
