/**
 * Mutates the `.ort` files in the cases of FOLDER. The reader must refuse each in words of its own,
 * or give a well-formed message that has a graph.
 *
 *     ort_fuzzer.ts SEED RUNS SECONDS FOLDER
 */

import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';

import { SanderlingError } from '../../js/errors.js';
import { convertOrtModel } from '../../js/formats/ort_model.js';
import { concatenate, Message, type Pieces } from '../../js/formats/protobuf.js';
import { fuzzFiles, pick, below } from './byte_fuzzing.js';

const GRAPH_FIELD = 7;
const FOLDER = process.argv[5];
const FILES = readdirSync(FOLDER).map((name) => readFileSync(`${FOLDER}/${name}/model.ort`));

/** Most words of a FlatBuffer are offsets and lengths, which are wrong when they are nearly right. */
function mutate(file: Buffer): Buffer {
  if (file.length < 4 || below(30) === 0) return file.subarray(0, below(file.length));
  const anyWord = () => 4 * below(file.length >> 2);
  const at = anyWord();
  const near = file.readInt32LE(at) + pick([-8, -4, -1, 1, 4, 8, 1 << 16]);
  const word = pick([near, near, file.readInt32LE(anyWord()), anyWord() - at, 0, -1, 2 ** 31 - 1]);
  file.writeInt32LE(word | 0, at);
  return file;
}

function check(file: Uint8Array): void {
  let model: Pieces;
  try {
    model = convertOrtModel(file);
  } catch (error) {
    assert.ok(error instanceof SanderlingError, String(error));
    if (error.cause) assert.equal(error.cause.constructor, Error, String(error.cause));
    return;
  }
  const graphs = new Message(concatenate(model)).all(GRAPH_FIELD);
  assert.equal(graphs.length, 1);
  assert.doesNotThrow(() => new Message(graphs[0]));
}

fuzzFiles('.ort', () => Buffer.from(pick(FILES)), mutate, check);
