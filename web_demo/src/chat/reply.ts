// An answer as it grows, with its speed.
import { duration } from '../bars.js';
import { element } from '../elements.js';

export class Reply {
  readonly #text = element('div', { className: 'text' });
  readonly #speed = element('p', { className: 'note' }, 'Reading…');
  readonly view = element('div', { className: 'reply', ariaBusy: 'true' }, this.#text, this.#speed);
  readonly #asked = performance.now();
  #began = 0;
  #tokens = 0;

  /** `place` says where the model runs. */
  constructor(private readonly place: string) {}

  get tokens(): number {
    return this.#tokens;
  }

  /** Shows `text`, which is one token longer than the last. */
  grow(text: string): void {
    const now = performance.now();
    if (this.#tokens++ === 0) this.#began = now;
    // Every other part lies between two fences.
    const parts = text.split(/```.*/).map((part, index) => {
      return element(index % 2 ? 'pre' : 'p', {}, part.replace(/^\n+|\n+$/g, ''));
    });
    this.#text.replaceChildren(...parts);

    const wait = `first token after ${duration(this.#began - this.#asked)}`;
    const rate = (1000 * (this.#tokens - 1)) / (now - this.#began);
    const speed = element('b', {}, `${rate.toFixed(rate < 10 ? 1 : 0)} tokens a second`);
    this.#speed.replaceChildren(...(isFinite(rate) ? [speed, ` ${this.place} · `] : []), wait);
  }

  /** `remark` says why, if the model did not end the answer itself. */
  end(remark?: string): void {
    if (this.#tokens === 0) this.#speed.replaceChildren('No answer');
    if (remark) this.#speed.append(` · ${remark}`);
    this.view.ariaBusy = 'false';
  }
}
