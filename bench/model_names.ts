// The groups of the benchmark's models, by their names in tools/models/model_set.py.

export const CLASSIFIERS = [
  'resnet18',
  'resnet50',
  'mobilenet_v2',
  'mobilenet_v3_small',
  'efficientnet_b0',
];
const TRANSFORMERS = ['dinov2_small', 'minilm_16', 'minilm_128', 'whisper_tiny_encoder'];

export const FLOAT_MODELS = [...CLASSIFIERS, ...TRANSFORMERS];
export const INT8_MODELS = ['minilm_128_int8', 'mobilenet_v2_qdq'];
