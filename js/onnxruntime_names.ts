/** The names under which onnxruntime-web exports types, outside its namespaces. */

import type { FromGpuBufferOptions } from './app_buffer.js';
import type { FromImageOptions, ToImageOptions } from './images.js';
import type { ExternalFile } from './loading/source.js';
import type { LoraAdapter } from './lora_adapter.js';
import type { SessionOptions } from './options.js';
import type { Tensor } from './tensor.js';

export type OnnxValue = Tensor;
export type NonTensorType = never;
export type OnnxValueDataLocation = Tensor.DataLocation;
export type LoraAdapterFactory = Pick<typeof LoraAdapter, 'create'>;
export type TensorFromGpuBufferOptions<T extends Tensor.Type> = FromGpuBufferOptions<T>;

export type FileUrlOrPath = string;
export type FileBlob = Blob;
export type FileData = Uint8Array | ArrayBufferLike;
export type FileType = FileUrlOrPath | FileBlob | FileData;
export type ExternalDataFileDescription = { path: string; data: FileType };
export type ExternalDataFileType = ExternalFile;
export type OnnxModelOptions = Pick<SessionOptions, 'externalData'>;

export type ImageFormat = NonNullable<ToImageOptions['format']>;
export type ImageTensorLayout = NonNullable<ToImageOptions['tensorLayout']>;
export type ConversionUtils = Pick<Tensor, 'toDataURL' | 'toImageData'>;
export type OptionResizedDimensions = Pick<FromImageOptions, 'resizedWidth' | 'resizedHeight'>;
export type OptionsDimensions = Pick<FromImageOptions, 'width' | 'height'>;
export type OptionsFormat = Pick<ToImageOptions, 'format'>;
export type OptionsNormalizationParameters = Pick<ToImageOptions, 'norm'>;
export type OptionsTensorDataType = Pick<FromImageOptions, 'dataType'>;
export type OptionsTensorFormat = Pick<FromImageOptions, 'tensorFormat'>;
export type OptionsTensorLayout = Pick<ToImageOptions, 'tensorLayout'>;
export type TensorFromImageBitmapOptions = FromImageOptions;
export type TensorFromImageDataOptions = FromImageOptions;
export type TensorFromImageElementOptions = FromImageOptions;
export type TensorFromUrlOptions = FromImageOptions;
export type TensorToDataUrlOptions = ToImageOptions;
export type TensorToImageDataOptions = ToImageOptions;
