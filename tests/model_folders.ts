import { locate } from '../tools/locate.js';

/** MiniLM at several batch sizes and lengths, and the folders that were given to `npm test`. */
export const MODEL_FOLDERS: string[] = [
  locate('model', 'minilm_shapes'),
  ...JSON.parse(process.env.MODEL_FOLDERS ?? '[]'),
];
