import * as sanderling from 'sanderling';
import './probe.js';

probe(sanderling).then(report);
