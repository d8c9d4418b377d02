import * as sanderling from 'sanderling';
import './probe.js';

probeAndReport(sanderling);
