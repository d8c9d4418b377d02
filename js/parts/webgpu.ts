// The driver that replays the core's commands on WebGPU.

export { Usage } from '../gpu/flags.js';
