// A tab's line of progress, with its cancel button and its errors.
import { element, find } from './elements.js';

export interface Task {
  signal: AbortSignal;
  /** Says what is going on, and how much of it is done, from 0 to 1, if that is known. */
  report(activity: string, done?: number): void;
}

export class Status {
  readonly #line: HTMLElement;
  #current?: AbortController;

  constructor(panel: string) {
    this.#line = find(`#${panel} .status`, HTMLElement);
  }

  /** Does `work` in place of the task under way, and shows its error if it fails. */
  async run(work: (task: Task) => Promise<void>): Promise<void> {
    this.#current?.abort();
    const controller = (this.#current = new AbortController());
    const { signal } = controller;
    const label = element('span', { className: 'note', role: 'status' });
    const progress = element('progress', { ariaLabel: 'Progress' });
    const cancel = element('button', { onclick: () => controller.abort() }, 'Cancel');
    const row = element('p', { className: 'row', hidden: true }, label, progress, cancel);
    this.#line.replaceChildren(row);
    signal.addEventListener('abort', () => row.replaceChildren('Cancelled.'));

    const report = (activity: string, done?: number) => {
      row.hidden = false;
      label.textContent = activity;
      if (done === undefined) progress.removeAttribute('value');
      else progress.value = done;
    };
    try {
      await work({ signal, report });
      if (!signal.aborted) row.remove();
    } catch (error) {
      if (!signal.aborted) row.replaceWith(element('p', { role: 'alert' }, messageOf(error)));
    }
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
