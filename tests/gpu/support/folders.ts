import { existsSync } from 'node:fs';

import { InferenceSession, type Session } from 'sanderling';
import { checkCase } from '../../../js/testing/test_case.js';
import { readFrom } from '../../node/support/checks.js';
import { IN_PLACE } from './devices.js';

export function createFrom(folder: string): Promise<Session> {
  const model = ['onnx', 'ort'].map((format) => `${folder}/model.${format}`).find(existsSync);
  return InferenceSession.create(model as string, IN_PLACE);
}

/** What is wrong with the outputs of `session` for the data sets of `folder`. */
export function problemsOf(session: Session, folder: string): Promise<string[]> {
  return checkCase(session, readFrom(folder)).catch((error) => [String(error)]);
}
