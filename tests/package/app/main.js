import * as sanderling from 'sanderling';
import './probe.js';

// The URL's query may name a provider.
const executionProviders = [location.search.slice(1) || 'wasm'];

probe(sanderling, 'model.onnx', { executionProviders }).then(report);
