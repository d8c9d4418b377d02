import './probe.js';

const worker = new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });
worker.onmessage = ({ data }) => report(data);
worker.postMessage(new URL('model.onnx', location.href).href);
