import { MicVAD, NonRealTimeVAD } from '@ricky0123/vad-web';

const MODELS = '/node_modules/@ricky0123/vad-web/dist/';
const PEER = '/node_modules/onnxruntime-web/dist/';
const RATE = 16000;
const FRAME = 512;

/** The recording twice, with two seconds of silence before, between and after. */
async function listen() {
  const bytes = await (await fetch('/speech.wav')).arrayBuffer();
  const sound = await new OfflineAudioContext(1, 1, RATE).decodeAudioData(bytes);
  const speech = sound.getChannelData(0);
  const audio = new Float32Array(2 * speech.length + 6 * RATE);
  audio.set(speech, 2 * RATE);
  audio.set(speech, 4 * RATE + speech.length);
  return audio;
}

export async function segments() {
  const vad = await NonRealTimeVAD.new({
    modelURL: `${MODELS}silero_vad_legacy.onnx`,
    ortConfig: (ort) => (ort.env.wasm.wasmPaths = PEER),
  });
  const found = [];
  for await (const { start, end } of vad.run(await listen(), RATE)) found.push({ start, end });
  return found;
}

/** Hands over the frames itself, since those of a microphone would differ from run to run. */
export async function probabilities(model) {
  const found = [];
  const vad = await MicVAD.new({
    model,
    baseAssetPath: MODELS,
    onnxWASMBasePath: PEER,
    startOnLoad: false,
    onFrameProcessed: ({ isSpeech }) => found.push(isSpeech),
  });
  vad.frameProcessor.resume();
  const audio = await listen();
  for (let end = FRAME; end <= audio.length; end += FRAME) {
    await vad.processFrame(audio.slice(end - FRAME, end));
  }
  return found;
}
