import * as sanderling from './sanderling/sanderling.js';
import './probe.js';

probe(sanderling).then((outcome) => postMessage(outcome));
