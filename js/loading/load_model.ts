import { host } from '#host';
import type { LoadSettings, ModelInfo } from '../engine/protocol.js';
import { log } from '../log.js';
import type { SessionOptions } from '../options.js';
import type { PooledEngine } from '../workers/pool.js';
import { ModelLoader, type LoadJob, type Notice } from './model_loader.js';
import type { ModelData } from './source.js';

/** Loads `model` into `engine`, as the session `id`. */
export async function loadModel(
  engine: PooledEngine,
  id: number,
  model: ModelData,
  settings: LoadSettings,
  options: SessionOptions,
): Promise<ModelInfo> {
  const { cache, signal } = options;
  const externalData = options.externalData ?? [];
  const job = { id, model, settings, cache: Boolean(cache), externalData };
  const notify = (notice: Notice) =>
    'progress' in notice
      ? options.onProgress?.(notice.progress)
      : log(options, 'warning', notice.warning);
  const download = asDownload(job);
  if (!download || !engine.connection.download) {
    return new ModelLoader(engine, job, notify).load(signal);
  }
  await engine.opened;
  return engine.connection.download(download, notify, signal);
}

/** `job` as a worker can do it alone, if it can: Chromium stalls a thread that downloads fast. */
function asDownload(job: LoadJob): LoadJob | undefined {
  const isOnTheWeb = (data: unknown) =>
    (typeof data === 'string' || data instanceof URL) && !/^(blob|data):/i.test(String(data));
  const files = job.externalData.map((entry) =>
    typeof entry === 'string' ? { path: entry, data: entry } : entry,
  );
  if (!isOnTheWeb(job.model) || !files.every((file) => isOnTheWeb(file?.data))) return;
  const externalData = files.map(({ path, data }) => ({ path: String(path), data: String(data) }));
  const model = String(job.model);
  const page = host.pageForWorkers?.([model, ...externalData.map(({ data }) => data)]);
  return page && { ...job, model, externalData, page };
}
