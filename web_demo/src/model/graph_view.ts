// Draws a graph as one row per node, with an arc from each producer down to its users.
import type { Explanation } from 'sanderling';

import { element } from '../elements.js';

const ROW = 26;
// The room for the arcs, on the left of the rows.
const MARGIN = 72;
const LETTER_WIDTH = 8;
const MOST_ROWS = 2000;

/** The rules that fired and the graph that they left, under headings. */
export function explanationView(explanation: Explanation): HTMLElement[] {
  const rules = Object.entries(explanation.rewrites)
    .sort(([, a], [, b]) => b - a)
    .map(([rule, count]) => element('li', {}, `${rule} × ${count}`));
  const { length } = explanation.nodes;
  const extent = length > MOST_ROWS ? `the first ${MOST_ROWS} of ${length}` : length;
  return [
    element('h3', {}, rules.length > 0 ? 'Rules that fired' : 'No rule fired'),
    element('ul', { className: 'rules' }, ...rules),
    element('h3', {}, `The optimised graph: ${extent} ${length === 1 ? 'node' : 'nodes'}`),
    element('div', { className: 'graph', tabIndex: 0 }, drawGraph(explanation)),
  ];
}

function drawGraph({ nodes, values }: Explanation): SVGElement {
  const drawing = shape('svg', {});
  const producedAt = new Map<string, number>();
  let [y, letters] = [0, 0];
  for (const node of nodes.slice(0, MOST_ROWS)) {
    y += ROW;
    for (const input of node.inputs) {
      const from = producedAt.get(input);
      if (from !== undefined) drawing.append(arc(from, y));
    }
    const outputs = node.outputs.filter(Boolean);
    for (const output of outputs) producedAt.set(output, y);
    const results = outputs.map((name) => `${values[name]?.type}[${values[name]?.shape ?? '…'}]`);
    const op = shape('tspan', { class: 'op' }, node.op);
    const details = [results.join(' '), node.name].filter(Boolean).join(' · ');
    const label = shape('text', { x: MARGIN + 14, y }, op, ` ${details}`);
    drawing.append(shape('circle', { cx: MARGIN, cy: y, r: 4 }), label);
    letters = Math.max(letters, label.textContent.length);
  }
  drawing.setAttribute('width', `${MARGIN + ROW + letters * LETTER_WIDTH}`);
  drawing.setAttribute('height', `${y + ROW}`);
  return drawing;
}

/** Straight between neighbours, and wider the more rows it passes. */
function arc(from: number, to: number): SVGElement {
  const x = MARGIN - Math.min(MARGIN + 16, 16 * Math.log2((to - from) / ROW));
  return shape('path', { d: `M${MARGIN} ${from} C${x} ${from} ${x} ${to} ${MARGIN} ${to}` });
}

function shape(
  tag: string,
  attributes: Record<string, string | number>,
  ...children: (Node | string)[]
): SVGElement {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, `${value}`);
  made.append(...children);
  return made;
}
