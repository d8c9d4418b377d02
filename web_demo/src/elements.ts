// Finds and makes elements. A string always becomes text, never markup.

/** The element of the page that matches `selector`, which must be a `kind`. */
export function find<T extends Element>(selector: string, kind: new () => T): T {
  const found = document.querySelector(selector);
  if (!(found instanceof kind)) throw new Error(`The page lacks ${selector}.`);
  return found;
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<Omit<HTMLElementTagNameMap[Tag], 'innerHTML' | 'outerHTML'>>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function drawingContext(canvas: HTMLCanvasElement): CanvasRenderingContext2D {
  const context = canvas.getContext('2d', { willReadFrequently: true });
  if (!context) throw new Error('This browser cannot draw on a canvas.');
  return context;
}

/** A blank square that is not on the page. */
export function scratchCanvas(side: number): CanvasRenderingContext2D {
  return drawingContext(element('canvas', { width: side, height: side }));
}

/** Scrolls no further than it takes to show `part`, or its top if it is taller than the window. */
export function reveal(part: Element): void {
  part.scrollIntoView({ block: 'nearest' });
}
