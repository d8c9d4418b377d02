import { env, pipeline } from '@huggingface/transformers';

Object.assign(env, { allowLocalModels: true, allowRemoteModels: false, useBrowserCache: false });

// The build of onnxruntime-web that transformers.js would fetch from a CDN.
const PEER = '/node_modules/@huggingface/transformers/node_modules/onnxruntime-web/dist';
const { wasm } = env.backends.onnx;
if (wasm.wasmPaths) {
  const file = `${PEER}/ort-wasm-simd-threaded.asyncify`;
  wasm.wasmPaths = { mjs: `${file}.mjs`, wasm: `${file}.wasm` };
}

export const settings = wasm;

export async function embedder(dtype, device) {
  const extract = await pipeline('feature-extraction', 'encoder', { dtype, device });
  return async (texts) => (await extract(texts, { pooling: 'mean', normalize: true })).tolist();
}

export async function generator(device) {
  const generate = await pipeline('text-generation', 'decoder', { dtype: 'fp32', device });
  return async (prompt, tokens) => {
    const options = { min_new_tokens: tokens, max_new_tokens: tokens, do_sample: false };
    return (await generate(prompt, options))[0].generated_text;
  };
}

export const embed = async (dtype, texts, device) => (await embedder(dtype, device))(texts);

export async function generate(prompts, tokens, device) {
  const continued = await generator(device);
  return Promise.all(prompts.map((prompt) => continued(prompt, tokens)));
}
