// The driver that replays the core's commands on WebGPU.

export { openDevice } from '../gpu/open_device.js';
export { Replayer } from '../gpu/replayer.js';
export { GpuSession } from '../gpu/session.js';
export { disposeTensor, readBackFeeds, readTensor, strandedFeeds } from '../gpu/tensors.js';
