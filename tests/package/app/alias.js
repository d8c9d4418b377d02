// vad-web requires 'onnxruntime-web/wasm', and exports what it has got.
import { ort } from '@ricky0123/vad-web/dist/real-time-vad.js';
import { Tensor } from 'onnxruntime-web';
import './probe.js';

probe({ InferenceSession: ort.InferenceSession, Tensor }).then(report);
