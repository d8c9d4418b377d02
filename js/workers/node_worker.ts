import './node_scope.js';
import './worker.js';
