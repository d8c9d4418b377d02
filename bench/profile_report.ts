// Prints where our time goes in one model: by operator, and then node by node.
import type { RemoteJobs } from './stage.js';
import { figure, Table } from './table.js';

type Nodes = Awaited<ReturnType<RemoteJobs['profile']>>;

const SLOWEST_SHOWN = 30;

const timeOf = (nodes: Nodes) => nodes.reduce((sum, node) => sum + node.milliseconds, 0);

export function printProfile(name: string, nodes: Nodes): void {
  console.log(`\n${name}: ${figure(timeOf(nodes))} ms in ${nodes.length} nodes\n`);
  printGroups('Operator', nodes, (node) => node.op);
  console.log();
  printGroups(
    'Operator and inputs',
    nodes,
    (node) => `${node.op} ${JSON.stringify(node.inputShapes).slice(1, -1)}`,
  );
}

function printGroups(title: string, nodes: Nodes, labelOf: (node: Nodes[number]) => string): void {
  const groups = new Map<string, Nodes>();
  for (const node of nodes) groups.set(labelOf(node), [...(groups.get(labelOf(node)) ?? []), node]);
  const slowest = [...groups].sort(([, a], [, b]) => timeOf(b) - timeOf(a)).slice(0, SLOWEST_SHOWN);
  const width = Math.max(...slowest.map(([label]) => label.length));
  const table = new Table([title, 'Nodes', 'ms', '%', 'GFLOP/s'], width);
  for (const [label, group] of slowest) {
    const time = timeOf(group);
    const megaflops = group.reduce((sum, node) => sum + node.flops, 0) / 1e6;
    table.row([label, group.length, time, (100 * time) / timeOf(nodes), megaflops / time]);
  }
}
