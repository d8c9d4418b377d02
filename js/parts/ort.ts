// The reader of onnxruntime's `.ort` files.

export { convertOrtModel } from '../formats/ort_model.js';
