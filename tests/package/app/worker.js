import * as sanderling from 'sanderling';
import './probe.js';

onmessage = async ({ data: model }) => postMessage(await probe(sanderling, model));
