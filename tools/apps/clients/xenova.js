import { env, pipeline } from '@xenova/transformers';

Object.assign(env, { allowRemoteModels: false, useBrowserCache: false });

export async function embed(texts) {
  const extract = await pipeline('feature-extraction', 'encoder', { quantized: false });
  return (await extract(texts, { pooling: 'mean', normalize: true })).tolist();
}
