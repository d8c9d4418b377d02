import type { Explanation, ValueMetadata } from 'sanderling';
import { openModel, SESSION_OPTIONS, type Command } from './command.js';
import { counted, print, printJson, printTable, withPrefix } from './terminal.js';

function typeOf({ kind, type, shape, keyType, optional }: ValueMetadata): string {
  const item = keyType ? `map<${keyType},${type}>` : type;
  const whole = { tensor: `${type}[${shape.join()}]`, map: item, sequence: `sequence<${item}>` };
  return optional ? `optional<${whole[kind]}>` : whole[kind];
}

function printOperators({ nodes }: Explanation): void {
  const rows = [...new Set(nodes.map(({ op }) => op))].map((op) => {
    const alike = nodes.filter((node) => node.op === op);
    return { op, count: alike.length, flops: alike.reduce((sum, n) => sum + Number(n.flops), 0) };
  });
  rows.sort((a, b) => (b.flops || 0) - (a.flops || 0) || b.count - a.count);
  printTable(
    ['Operator', 'Nodes', 'Flops'],
    rows.map(({ op, count, flops }) => [op, String(count), flops ? withPrefix(flops) : '']),
  );
  if (rows.some(({ flops }) => Number.isNaN(flops))) {
    print('Some flops depend on the inputs: fix their sizes with --dim.');
  }
}

function printNodes({ nodes, values }: Explanation): void {
  const typed = (name: string) => {
    const { type, shape } = values[name];
    return shape ? `${type}[${shape.join()}]` : type;
  };
  const list = (names: readonly string[]) => names.filter(Boolean).map(typed).join(' ');
  printTable(
    ['Node', 'Operator', 'Inputs', 'Outputs'],
    nodes.map(({ name, op, inputs, outputs }) => [name, op, list(inputs), list(outputs)]),
  );
}

/** What a session on the GPU leaves to the CPU, and why. */
function printPlacement({ nodes }: Explanation): void {
  const left = nodes.filter(({ provider }) => provider === 'wasm');
  print(`\n${nodes.length - left.length} of ${counted(nodes.length, 'node')} on the GPU`);
  const rows = new Map<string, [op: string, nodes: number, reason: string]>();
  for (const { op, reason = '' } of left) {
    const key = `${op} ${reason}`;
    rows.set(key, [op, (rows.get(key)?.[1] ?? 0) + 1, reason]);
  }
  if (rows.size === 0) return;
  printTable(
    ['On the CPU', 'Nodes', 'Reason'],
    [...rows.values()].map((row) => row.map(String)),
  );
}

export const inspect: Command = {
  summary: "Shows a model's inputs and outputs, and what the optimiser makes of it.",
  operand: 'MODEL',
  options: { nodes: { help: 'lists every node of the optimised graph' }, ...SESSION_OPTIONS },

  async run(args) {
    const session = await openModel(args);
    const { metadata, inputMetadata: inputs, outputMetadata: outputs } = session;
    const graph = await session.explain();
    if (args.has('json')) {
      printJson({ metadata, inputs, outputs, graph });
      return true;
    }
    const opsets = Object.entries(metadata.opsets).map((entry) => entry.join(' '));
    print(
      `Producer: ${`${metadata.producerName} ${metadata.producerVersion}`.trim() || 'unknown'}`,
    );
    print(`IR version ${metadata.irVersion}; opsets: ${opsets.join(', ')}`);
    for (const [key, value] of Object.entries(metadata.properties)) {
      print(`${key}: ${value}`.replace(/\s+/g, ' ').slice(0, 100));
    }
    for (const [title, ports] of Object.entries({ Input: inputs, Output: outputs })) {
      print();
      printTable(
        [title, 'Type'],
        ports.map((port) => [port.name, typeOf(port)]),
      );
    }
    print();
    (args.has('nodes') ? printNodes : printOperators)(graph);
    if (session.engine.provider === 'webgpu') printPlacement(graph);
    const rewrites = Object.entries(graph.rewrites).map(([rule, count]) => [rule, String(count)]);
    if (rewrites.length > 0) {
      print();
      printTable(['Rewrite', 'Times'], rewrites);
    }
    return true;
  },
};
