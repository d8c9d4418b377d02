// ResNet-18. The graph ships with the page, and its external data is timm's own file of weights.
import { InferenceSession, Picture, type PictureOptions, type SessionOptions } from 'sanderling';

import { download, downloadJson } from '../hub.js';
import { HUB_FILES } from '../hub_files.js';
import type { Task } from '../status.js';

const SIDE = 224;
export const GRID = 7;
// Of ImageNet's red, green and blue.
const MEAN = [0.485, 0.456, 0.406];
const DEVIATION = [0.229, 0.224, 0.225];
// The network sees the whole picture, between bars that become zeros.
const CONVERSION: PictureOptions = {
  fit: 'contain',
  padding: MEAN.map((mean) => 255 * mean),
  mean: MEAN,
  std: DEVIATION,
};

export interface Sighting {
  /** Every class, likeliest first. */
  guesses: { label: string; probability: number }[];
  /** How much each of `GRID` by `GRID` cells speaks for the likeliest. */
  evidence: Float32Array;
  /** Where those cells lie, in the pixels of the source. They reach past its shorter side. */
  area: DOMRect;
}

export class Classifier {
  private constructor(
    readonly session: InferenceSession,
    private readonly labels: string[],
  ) {}

  static async load(task: Task, options: SessionOptions): Promise<Classifier> {
    const { pictureLabels, pictureWeights } = HUB_FILES;
    const settings = await downloadJson<{ id2label: Record<number, string> }>(pictureLabels, task);
    const data = await download(pictureWeights, task);
    task.report('Loading the model');
    const externalData = [{ path: pictureWeights.path, data }];
    const session = await InferenceSession.create('resnet18.onnx', { ...options, externalData });
    // A label lists synonyms.
    const labels = Object.values(settings.id2label).map((label) => label.split(',')[0]);
    return new Classifier(session, labels);
  }

  /** Rejects with an `AbortError` if a newer picture comes while this one is still waiting. */
  async classify(
    source: HTMLCanvasElement | HTMLVideoElement,
    signal: AbortSignal,
  ): Promise<Sighting> {
    const picture = new Picture(source, CONVERSION);
    const outputs = await this.session.run({ picture }, { signal, latest: true });
    const guesses = Array.from(
      outputs.probabilities.data as Float32Array,
      (probability, index) => ({
        index,
        label: this.labels[index],
        probability,
      }),
    ).sort((a, b) => b.probability - a.probability);
    const first = guesses[0].index * GRID * GRID;
    const [start, end] = [picture.toSource(0, 0), picture.toSource(SIDE, SIDE)];
    return {
      guesses,
      evidence: (outputs.evidence.data as Float32Array).subarray(first, first + GRID * GRID),
      area: new DOMRect(start.x, start.y, end.x - start.x, end.y - start.y),
    };
  }
}
