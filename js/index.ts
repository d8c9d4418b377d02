import { env } from './env.js';
import { SanderlingError } from './errors.js';
import { InferenceSession } from './session.js';
import { Tensor } from './tensor.js';

export { env, InferenceSession, SanderlingError, Tensor };
export default { env, InferenceSession, SanderlingError, Tensor };

export type { FromGpuBufferOptions } from './app_buffer.js';
export type { DataTypeMap, ElementType, TensorData, TensorLike } from './element_types.js';
export type { Env } from './env.js';
export type { ErrorCode } from './errors.js';
export type { FromImageOptions, ImageSource, ToImageOptions } from './images.js';
export type { ModelData } from './loading/source.js';
export type { Explanation, ModelMetadata, Profile, Provider, ValueMetadata } from './metadata.js';
export type { Progress, RunOptions, SessionOptions } from './options.js';
export type { EngineDescription, Feeds, Fetches, Outputs } from './session.js';
export type { TypedTensor } from './tensor.js';
export type { Feed, Value } from './values.js';
export type { AdapterDescription } from './webgpu_types.js';
