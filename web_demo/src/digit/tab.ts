// Classifies the drawing on every stroke.
import { InferenceSession, type SessionOptions, Tensor } from 'sanderling';

import { barRows, duration, probabilityBar } from '../bars.js';
import { find } from '../elements.js';
import { LazyModel } from '../lazy_model.js';
import { onProviderChange, placeOf } from '../provider.js';
import { Status, type Task } from '../status.js';
import { Pad, SIDE } from './pad.js';

const BLANK = new Array<number>(10).fill(0);

export function startDigit(): void {
  const status = new Status('digit');
  const model = new LazyModel(load);
  let [busy, stale] = [false, false];

  // Strokes that arrive during a run share the next one.
  async function refresh(): Promise<void> {
    stale = true;
    if (busy) return;
    busy = true;
    await status.run(async (task) => {
      while (stale) {
        stale = false;
        const { session } = await model.get(task);
        await classify(session, pad);
      }
    });
    busy = false;
  }

  const pad = new Pad(find('#pad', HTMLCanvasElement), refresh);
  find('#clear', HTMLElement).addEventListener('click', () => pad.write(''));
  onProviderChange(refresh);
  show(BLANK, '–', '');
  void refresh();
}

const feedsOf = (ink: Float32Array) => ({
  picture: new Tensor('float32', ink, [1, 1, SIDE, SIDE]),
});

async function load(task: Task, options: SessionOptions) {
  task.report('Loading the engine');
  const session = await InferenceSession.create('digits.onnx', options);
  // The first run also plans the memory, so its time would mislead.
  await session.run(feedsOf(new Float32Array(SIDE * SIDE)));
  return { session };
}

async function classify(session: InferenceSession, pad: Pad): Promise<void> {
  const ink = pad.read();
  if (!ink) return show(BLANK, '–', `ready ${placeOf(session)}`);
  const start = performance.now();
  const outputs = await session.run(feedsOf(ink));
  // The example runs while the page is first laid out, so its time would be the page's.
  const time = pad.showsExample ? 'ready' : duration(performance.now() - start);
  const probabilities = [...(outputs.probabilities.data as Float32Array)];
  show(
    probabilities,
    String(probabilities.indexOf(Math.max(...probabilities))),
    `${time} ${placeOf(session)}`,
  );
}

function show(probabilities: number[], answer: string, time: string): void {
  const bars = probabilities.map((probability, digit) => probabilityBar(`${digit}`, probability));
  find('#digit-bars', HTMLElement).replaceChildren(...barRows(bars));
  find('#digit-answer', HTMLElement).textContent = answer;
  find('#digit-time', HTMLElement).textContent = time;
}
