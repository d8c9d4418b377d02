// A tab's line of progress, with its cancel button and its errors.
import { element, find } from './elements.js';

export interface Task {
  signal: AbortSignal;
  /**
   * Says what is going on, and how much of it is done, from 0 to 1, if that is known. An empty
   * activity hides the line.
   */
  report(activity: string, done?: number): void;
}

/** The reason of a task's signal if the visitor pressed Cancel. */
export const CANCELLED = new DOMException('The visitor cancelled it.', 'AbortError');

/** A failure that may not happen again, so the visitor is offered another try. */
export class PassingError extends Error {}

export class Status {
  readonly #panel: HTMLElement;
  readonly #line: HTMLElement;
  #current?: AbortController;
  /** What had the focus when the task began. */
  #origin: Element | null = null;

  constructor(panel: string) {
    this.#panel = find(`#${panel}`, HTMLElement);
    this.#panel.tabIndex = -1;
    this.#line = find(`#${panel} .status`, HTMLElement);
  }

  /** Does `work` in place of the task under way, and shows its error if it fails. */
  async run(work: (task: Task) => Promise<void>): Promise<void> {
    this.stop();
    this.#origin = document.activeElement;
    const controller = (this.#current = new AbortController());
    const { signal } = controller;
    const label = element('span', { className: 'note', role: 'status' });
    const progress = element('progress', { ariaLabel: 'Progress' });
    const cancel = button('Cancel', () => {
      controller.abort(CANCELLED);
      this.#show(element('p', { className: 'row note', role: 'status' }, 'Cancelled.'));
    });
    const row = element('p', { className: 'row', hidden: true }, label, progress, cancel);
    this.#show(row);

    const report = (activity: string, done?: number) => {
      if (!activity && !signal.aborted) this.#rescueFocus();
      row.hidden = !activity;
      if (label.textContent !== activity) label.textContent = activity;
      if (done === undefined) progress.removeAttribute('value');
      else progress.value = done;
    };
    try {
      await work({ signal, report });
      if (!signal.aborted) this.#show();
    } catch (error) {
      if (signal.aborted) return;
      const alert = element('span', { role: 'alert' }, messageOf(error));
      const offers =
        error instanceof PassingError ? [button('Try again', () => this.run(work))] : [];
      this.#show(element('p', { className: 'row failure' }, alert, ...offers));
    }
  }

  /** Ends the task under way without a word. */
  stop(): void {
    this.#current?.abort();
    this.#show();
  }

  #show(...rows: HTMLElement[]): void {
    this.#rescueFocus();
    this.#line.replaceChildren(...rows);
  }

  /** Takes the focus off a button that is about to go. */
  #rescueFocus(): void {
    for (const heir of [this.#origin, this.#panel]) {
      if (!this.#line.contains(document.activeElement)) return;
      if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
    }
  }
}

const button = (name: string, onclick: () => unknown) => element('button', { onclick }, name);

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
