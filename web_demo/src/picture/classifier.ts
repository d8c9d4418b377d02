// ResNet-18. The graph ships with the page, and its external data is timm's own file of weights.
import { InferenceSession, Tensor } from 'sanderling';

import { scratchCanvas } from '../elements.js';
import { download } from '../hub.js';
import { HUB_FILES } from '../hub_files.js';
import type { Task } from '../status.js';

const { pictureWeights: WEIGHTS, pictureLabels: LABELS } = HUB_FILES;

const SIDE = 224;
// Of ImageNet's red, green and blue.
const CHANNELS = [
  { mean: 0.485, deviation: 0.229 },
  { mean: 0.456, deviation: 0.224 },
  { mean: 0.406, deviation: 0.225 },
];
export const GRID = 7;

export interface Guess {
  label: string;
  probability: number;
  /** How much each of `GRID` by `GRID` parts of the picture speaks for it. */
  evidence: Float32Array;
}

export class Classifier {
  private constructor(
    private readonly session: InferenceSession,
    private readonly labels: Record<number, string>,
  ) {}

  static async load(task: Task): Promise<Classifier> {
    const settings = JSON.parse(await (await download(LABELS, task)).text());
    const externalData = [{ path: WEIGHTS.path, data: await download(WEIGHTS, task) }];
    task.report('Loading the model');
    const options = { externalData, signal: task.signal };
    return new Classifier(
      await InferenceSession.create('resnet18.onnx', options),
      settings.id2label,
    );
  }

  /** Every class for a square picture, likeliest first, and how long the network took. */
  async classify(square: CanvasImageSource, signal: AbortSignal) {
    const feeds = { picture: normalise(square) };
    const start = performance.now();
    const outputs = await this.session.run(feeds, { signal });
    const milliseconds = performance.now() - start;
    const evidence = outputs.evidence.data as Float32Array;
    const guesses = Array.from(
      outputs.probabilities.data as Float32Array,
      (probability, index): Guess => ({
        // A label lists synonyms.
        label: this.labels[index].split(',')[0],
        probability,
        evidence: evidence.subarray(index * GRID * GRID, (index + 1) * GRID * GRID),
      }),
    );
    return { guesses: guesses.sort((a, b) => b.probability - a.probability), milliseconds };
  }
}

function normalise(square: CanvasImageSource): Tensor {
  const context = scratchCanvas(SIDE);
  context.imageSmoothingQuality = 'high';
  context.drawImage(square, 0, 0, SIDE, SIDE);
  const { data } = context.getImageData(0, 0, SIDE, SIDE);
  const planes = CHANNELS.flatMap(({ mean, deviation }, channel) =>
    Array.from(
      { length: SIDE * SIDE },
      (_, pixel) => (data[4 * pixel + channel] / 255 - mean) / deviation,
    ),
  );
  return new Tensor('float32', planes, [1, CHANNELS.length, SIDE, SIDE]);
}
