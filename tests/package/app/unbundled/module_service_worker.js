import * as sanderling from './sanderling/sanderling.js';
import './probe.js';

onmessage = (event) =>
  event.waitUntil(probe(sanderling).then((it) => event.source.postMessage(it)));
