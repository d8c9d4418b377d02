// The part of the form in which the visitor sets a model's open sizes and its inputs.
import type { Feeds } from 'sanderling';

import { element } from '../elements.js';
import type { Task } from '../status.js';
import { InputField, MADE_UP, type Reading } from './input_field.js';
import type { InputFile } from './input_files.js';
import type { LoadedModel } from './loading.js';
import { likelySizes, namedShape } from './sizes.js';
import { foldedList } from './views.js';

const INPUTS_SHOWN = 3;

export interface Inputs {
  feeds: Feeds;
  /** A sentence on their shapes and on where their values came from. */
  account: string;
}

export class InputsForm {
  readonly view: HTMLElement[];
  readonly #fields: InputField[];
  readonly #sizes = new Map<string, HTMLInputElement>();

  /** `onFile` hears a file that the visitor chooses for an input, and is to `bring` it. */
  constructor(
    { session, explanation }: LoadedModel,
    onFile: (file: File, field: InputField) => void,
  ) {
    this.#fields = session.inputMetadata.map((input) => new InputField(input, onFile));
    for (const [name, size] of likelySizes(session.inputMetadata, explanation)) {
      const properties = { type: 'number', min: '0', required: true, value: `${size}` };
      this.#sizes.set(name, element('input', properties));
    }
    const sizes = Array.from(this.#sizes, ([name, field]) => element('label', {}, name, field));
    const rows = this.#fields.map(({ view }) => view);
    this.view = [
      foldedList(rows, INPUTS_SHOWN, 'inputs'),
      element('div', { id: 'dimensions' }, ...sizes),
    ];
  }

  /** Gives `file` to `field`, or else to the input of its name, or else to the first that it fits. */
  bring(file: InputFile, field?: InputField): void {
    const stem = file.name.replace(/^.*\/|\.\w+$/g, '');
    field ??=
      this.#fields.find(({ input }) => input.name === stem) ??
      this.#fields.find(({ input }) => file.fits(input));
    if (!field) throw new Error(`${file.name} holds ${file.content}, which fits no input.`);
    field.use(file);
    // The other inputs that have these sizes follow.
    for (const [axis, size] of namedShape(field.input).entries()) {
      const sizeField = typeof size === 'string' && this.#sizes.get(size);
      if (sizeField && file.tensor) sizeField.valueAsNumber = file.tensor.dims[axis];
    }
  }

  async read({ tensorsOnly }: { tensorsOnly: boolean }, task: Task): Promise<Inputs> {
    const readings: (Reading & { name: string })[] = [];
    for (const field of this.#fields) {
      const dims = namedShape(field.input).map((size) =>
        typeof size === 'number' ? size : Number(this.#sizes.get(size)?.value),
      );
      readings.push({ name: field.input.name, ...(await field.read(dims, tensorsOnly, task)) });
    }
    const feeds = Object.fromEntries(readings.map(({ name, feed }) => [name, feed]));
    return { feeds, account: accountOf(readings) };
  }
}

function accountOf(readings: (Reading & { name: string })[]): string {
  if (readings.length === 0) return 'The model takes no input.';
  const isMadeUp = readings.every(({ origin }) => origin === MADE_UP);
  const clauses = readings.map(({ name, dims, origin }) => {
    const shaped = `${name} [${dims.join(', ')}]`;
    return isMadeUp ? shaped : `${shaped}, ${origin}`;
  });
  const others = clauses.splice(INPUTS_SHOWN + 1).length;
  const list = [...clauses, ...(others > 0 ? [`and ${others} more`] : [])].join('; ');
  if (!isMadeUp) return `Inputs: ${list}.`;
  return `Made-up inputs: ${list}. Shapes and times are real, but the values mean nothing.`;
}
