// All that the demo downloads.
import type { HubFile } from './hub.js';

const SMOLLM = {
  repository: 'HuggingFaceTB/SmolLM2-135M-Instruct',
  revision: '12fd25f77366fa6b3b4b768ec3050bf629380bac',
};
const MINILM = {
  repository: 'Xenova/all-MiniLM-L6-v2',
  revision: '751bff37182d3f1213fa05d7196b954e230abad9',
};

export const HUB_FILES = {
  chatWeights: {
    ...SMOLLM,
    path: 'model.safetensors',
    bytes: 269_060_552,
    sha256: '5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c',
  },
  chatTokenizer: {
    ...SMOLLM,
    path: 'tokenizer.json',
    bytes: 2_104_556,
    sha256: '9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c',
  },
  chatTokenizerSettings: {
    ...SMOLLM,
    path: 'tokenizer_config.json',
    bytes: 3_764,
    sha256: '4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df',
  },
  searchModel: {
    ...MINILM,
    path: 'onnx/model_quantized.onnx',
    bytes: 22_972_370,
    sha256: 'afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1',
  },
  searchVocabulary: {
    ...MINILM,
    path: 'vocab.txt',
    bytes: 231_508,
    sha256: '07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3',
  },
  pictureWeights: {
    repository: 'timm/resnet18.a1_in1k',
    revision: '491b427b45c94c7fb0e78b5474cc919aff584bbf',
    path: 'model.safetensors',
    bytes: 46_807_446,
    sha256: '80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612',
  },
  pictureLabels: {
    repository: 'microsoft/resnet-50',
    revision: '34c2154c194f829b11125337b98c8f5f9965ff19',
    path: 'config.json',
    bytes: 69_556,
    sha256: 'a1be0f56d516d0b55f9844ce0fbfe5fb359195cba6c6c102d41ae6c202c84d5e',
  },
} satisfies Record<string, HubFile>;
