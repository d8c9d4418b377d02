// Charts where a model's time goes, by operator and by node.
import type { Profile } from 'sanderling';

import { track } from '../bars.js';
import { element } from '../elements.js';
import type { TypicalProfile } from './profile.js';
import { foldedList, note } from './views.js';

const ROWS_SHOWN = { operators: 10, nodes: 6 };

interface Cost {
  label: string;
  details: string[];
  milliseconds: number;
}

export function profileView({ nodes, runs }: TypicalProfile): HTMLElement[] {
  const total = nodes.reduce((sum, { milliseconds }) => sum + milliseconds, 0);
  const hasGpu = nodes.some(({ provider }) => provider === 'webgpu');
  const chart = (heading: string, kind: keyof typeof ROWS_SHOWN, costs: Cost[]) => {
    costs.sort((a, b) => b.milliseconds - a.milliseconds);
    const rows = costs.map((cost) => costRow(cost, total, costs[0].milliseconds));
    const list = foldedList(rows, ROWS_SHOWN[kind], kind);
    return element('div', { className: `costs ${kind}` }, element('h3', {}, heading), list);
  };
  const byNode = nodes.map((node) => nodeCost(node, hasGpu));
  return [
    element(
      'div',
      { className: 'columns' },
      chart('Time by operator', 'operators', operatorCosts(nodes)),
      chart('Time by node', 'nodes', byNode),
    ),
    note(`Each time is the median of ${runs} runs.`),
  ];
}

function operatorCosts(nodes: Profile['nodes']): Cost[] {
  const totals = new Map<string, { count: number; milliseconds: number }>();
  for (const { op, milliseconds } of nodes) {
    const total = totals.get(op) ?? { count: 0, milliseconds: 0 };
    totals.set(op, { count: total.count + 1, milliseconds: total.milliseconds + milliseconds });
  }
  return Array.from(totals, ([op, { count, milliseconds }]) => ({
    label: `${op} × ${count}`,
    details: [],
    milliseconds,
  }));
}

function nodeCost(node: Profile['nodes'][number], hasGpu: boolean): Cost {
  const { op, name, calls, inputShapes, milliseconds, provider, reason } = node;
  const [shape] = inputShapes;
  const details = [
    name,
    shape && `on [${shape.join(', ')}]`,
    calls > 1 && `${calls} calls`,
    hasGpu && provider === 'wasm' && `on the CPU${reason ? `: ${reason}` : ''}`,
  ];
  return { label: op, details: details.flatMap((detail) => detail || []), milliseconds };
}

function costRow({ label, details, milliseconds }: Cost, total: number, longest: number) {
  const share = (100 * milliseconds) / (total || 1);
  const time = `${milliseconds.toFixed(milliseconds < 1 ? 3 : 2)} ms`;
  const row = element(
    'li',
    {},
    element('span', { className: 'label' }, label),
    element('span', { className: 'figure' }, `${time} · ${share.toFixed(0)}%`),
    track(milliseconds / (longest || 1)),
  );
  if (details.length > 0) row.append(element('code', {}, ...breakable(details.join(' · '))));
  return row;
}

/** Exporters name nodes by their paths, whose lines are best broken after a slash. */
function breakable(text: string): (Node | string)[] {
  return text.split(/(?<=\/)/).flatMap((part) => [part, element('wbr', {})]);
}
