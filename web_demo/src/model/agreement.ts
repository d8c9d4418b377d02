// Tells how well the outputs of the two engines agree, and what may explain a gap.
import type { Explanation, TensorLike } from 'sanderling';

import { element } from '../elements.js';
import type { Task } from '../status.js';
import { forEachIndex } from './slices.js';
import { elementReader, type Tensors, typeText } from './tensors.js';
import { foldedList, note, numberText, valueHeading } from './views.js';

// Relative to an output's largest element. Sums in another order stay well below it.
const ROUNDING = 1e-3;
// A sigmoid far below 1 is still only good to 1e-7, so a smaller output counts as this large.
const LEAST_SCALE = 1e-3;
const OUTPUTS_SHOWN = 3;

interface Gap {
  /** Relative to the output's largest element, and infinite if no number can tell. */
  size: number;
  account: string;
}

export async function agreementView(
  ours: Tensors,
  theirs: Tensors,
  explanation: Explanation,
  task: Task,
): Promise<HTMLElement[]> {
  const gaps: (Gap & { name: string })[] = [];
  for (const [name, tensor] of Object.entries(theirs)) {
    gaps.push({ name, ...(await gapBetween(ours[name], tensor, task)) });
  }
  const wide = gaps.filter(({ size }) => size > ROUNDING).sort((a, b) => b.size - a.size);
  if (wide.length === 0) {
    const widest = Math.max(0, ...gaps.map(({ size }) => size));
    const gap = `: the widest gap is ${widest.toExponential(1)} of an output's largest value`;
    return [note(`The outputs agree${widest === 0 ? ' exactly' : gap}.`)];
  }
  const rows = wide.map(({ name, account }) =>
    element(
      'li',
      {},
      valueHeading(name, typeText(ours[name].type, ours[name].dims)),
      note(account),
    ),
  );
  return [
    element('h3', {}, `Outputs that differ: ${wide.length} of ${gaps.length}`),
    foldedList(rows, OUTPUTS_SHOWN, 'outputs'),
    ...likelyCauses(explanation, ours).map(note),
  ];
}

async function gapBetween(ours: TensorLike, theirs: TensorLike, task: Task): Promise<Gap> {
  const [ourType, theirType] = [ours, theirs].map(({ type, dims }) => typeText(type, dims));
  if (ourType !== theirType) {
    return { size: Infinity, account: `onnxruntime-web gives ${theirType}.` };
  }
  const [oursAt, theirsAt] = [ours, theirs].map(elementReader);
  const { length } = theirs.data;
  const seen = { gap: 0, largest: 0, product: 0, ourSquares: 0, theirSquares: 0, unlike: 0 };
  await forEachIndex(length, 'Comparing the outputs', task, (index) => {
    const [our, their] = [oursAt(index), theirsAt(index)];
    const [a, b] = [Number(our), Number(their)];
    if (typeof our === 'string' || !Number.isFinite(a - b)) {
      if (!Object.is(our, their)) seen.unlike++;
      return;
    }
    seen.gap = Math.max(seen.gap, Math.abs(a - b));
    seen.largest = Math.max(seen.largest, Math.abs(b));
    seen.product += a * b;
    seen.ourSquares += a * a;
    seen.theirSquares += b * b;
  });
  if (seen.unlike > 0) {
    const kind = ours.type === 'string' ? 'are other texts' : 'are NaN or infinite in one engine';
    return { size: Infinity, account: `${seen.unlike} of ${length} values ${kind}.` };
  }
  const cosine = seen.product / Math.sqrt(seen.ourSquares * seen.theirSquares);
  const similarity = length > 1 && cosine ? ` The cosine similarity is ${cosine.toFixed(5)}.` : '';
  const [gap, largest] = [seen.gap, seen.largest].map(numberText);
  return {
    size: seen.gap / Math.max(seen.largest, LEAST_SCALE),
    account: `The widest gap is ${gap}, among values as large as ${largest}.${similarity}`,
  };
}

function likelyCauses({ nodes, values }: Explanation, outputs: Tensors): string[] {
  const has = (pattern: RegExp) => nodes.some(({ op }) => pattern.test(op));
  const types = [...Object.values(values), ...Object.values(outputs)].map(({ type }) => type);
  const causes = [
    has(/^Quantiz|Integer|^QLinear/) &&
      'This model is quantised: it rounds values to 8 bits as it runs. Where the engines differ in ' +
        'the last bit, one may round up and the other down, and later layers spread that step. ' +
        'So expect a small gap, and a cosine similarity near 1.',
    has(/Block/) &&
      'This model has weights of 8 bits or fewer, and an engine may round what it multiplies them by.',
    types.includes('float16') &&
      'This model uses float16, which has three digits, and each engine rounds to it in other places.',
    has(/Random|Multinomial/) && 'This model draws random numbers, and each engine has its own.',
  ];
  return causes.flatMap((cause) => cause || []);
}
