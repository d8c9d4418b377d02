import { env } from './env.js';
import { SanderlingError } from './errors.js';
import { InferenceSession } from './inference_session.js';
import { LoraAdapter } from './lora_adapter.js';
import { Picture } from './pictures/picture.js';
import { Tensor } from './tensor.js';

export { env, InferenceSession, LoraAdapter, Picture, SanderlingError, Tensor };
export default { env, InferenceSession, LoraAdapter, Picture, SanderlingError, Tensor };

export type { FromGpuBufferOptions } from './app_buffer.js';
export type { DataTypeMap, ElementType, TensorData, TensorLike } from './element_types.js';
export type { Env } from './env.js';
export type { ErrorCode } from './errors.js';
export type { GenerateOptions } from './generation.js';
export type { FromImageOptions, ImageSource, ToImageOptions } from './images.js';
export type { InferenceSessionFactory, Session, ValueMetadata } from './inference_session.js';
export type { ModelData } from './loading/source.js';
export type { Explanation, ModelMetadata, Profile, Provider } from './metadata.js';
export type * from './onnxruntime_names.js';
export type { Progress, RunOptions, SessionOptions } from './options.js';
export type { PictureOptions } from './pictures/options.js';
export type { PictureSource } from './pictures/snapshot.js';
export type { EngineDescription, Fetches, Outputs } from './session.js';
export type { TensorConstructor, TensorFactory, TypedTensor } from './tensor.js';
export type { Feed, Feeds, Value } from './values.js';
export type { AdapterDescription } from './webgpu_types.js';
