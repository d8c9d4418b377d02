import { Device } from './device.js';

const LIMITS = [
  'maxBufferSize',
  'maxStorageBufferBindingSize',
  'maxStorageBuffersPerShaderStage',
] as const;

const known = new WeakMap<GPUDevice, Device>();
/** The device of this thread's sessions, unless the app has given one. */
const own = new WeakMap<GPU, Promise<Device | undefined>>();

function adopt(handle: GPUDevice): Device {
  const device = known.get(handle) ?? new Device(handle);
  known.set(handle, device);
  return device;
}

function requestDevice(adapter: GPUAdapter): Promise<GPUDevice> {
  return adapter.requestDevice({
    requiredFeatures: adapter.features.has('timestamp-query') ? ['timestamp-query'] : [],
    requiredLimits: Object.fromEntries(LIMITS.map((limit) => [limit, adapter.limits[limit]])),
  });
}

/** The app's device, or this thread's own, or a new one of `adapter`. A lost one is passed over. */
export async function openDevice(gpu: GPU, adapter: GPUAdapter, app?: GPUDevice): Promise<Device> {
  const given = app && adopt(app);
  if (given && (await given.isAlive())) return given;
  const opening = Promise.resolve(own.get(gpu)).then(async (device) =>
    device && (await device.isAlive()) ? device : adopt(await requestDevice(adapter)),
  );
  const settled = opening.catch(() => undefined);
  own.set(gpu, settled);
  return opening;
}
