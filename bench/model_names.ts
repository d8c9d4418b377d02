// The groups of the benchmark's models, by their names in tools/models/.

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

// The published models are in two groups. Every third, by name, is never profiled, and so tells how
// the engine does on a model that it has not met.
const PROFILED = [
  'aecmos',
  'basic_pitch',
  'ddddocr_int8',
  'deepcut',
  'kaldi_features',
  'magika',
  'nemo_features',
  'nudenet',
  'plcmos',
  'ppocr_direction',
  'pyannote_segmentation',
  'resample_48k',
  'rotation_classifier',
  'smart_turn',
  'tashkeel',
  'wakeword_embedding',
];
const HELD_OUT = [
  'ddddocr_detector',
  'dnsmos',
  'nakdimon',
  'picodet_layout',
  'ppocrv4_rec',
  'retsim',
  'swift_f0',
  'wakeword_spectrogram',
];

export const GROUPS: Partial<Record<string, string[]>> = {
  float: FLOAT_MODELS,
  profiled: PROFILED,
  'held-out': HELD_OUT,
};
