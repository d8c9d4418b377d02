// The readers of onnxruntime's own files: `.ort` models and LoRA adapters.

export { readAdapter } from '../formats/ort_adapter.js';
export { convertOrtModel } from '../formats/ort_model.js';
