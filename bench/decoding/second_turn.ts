// What the reuse of a cache gains in a chat.
import { urlOf } from '../../tools/web/stage.js';
import { ratio, Table } from '../table.js';
import { excerpt, freshExcerpts, type Speaker, speakerIn } from './speakers.js';
import { FOUR_BIT_EXPORTS, IN_WORKER, type Measurement, pageOfText, type Venue } from './venue.js';

const [OPENING, ANSWER, QUESTION] = [480, 20, 20];

/** The milliseconds until the first token of a second turn, without reuse and with it. */
async function delays(speak: Speaker, turns: number): Promise<number[]> {
  const text = await pageOfText();
  const opening = excerpt(text, OPENING);
  const history = [...opening, ...(await speak(opening, ANSWER)).tokens];
  const chats = freshExcerpts(text, QUESTION, turns).map((question) => [...history, ...question]);
  const reusing = [];
  for (const chat of chats) reusing.push((await speak(chat, 1)).times[0]);
  // This leaves the session without a cache.
  await speak(opening.slice(0, 1), 1, false);
  return [(await speak(chats[0], 1, false)).times[0], Math.min(...reusing)];
}

async function print({ stage, folders, turns }: Venue): Promise<void> {
  const table = new Table(['Model', 'Without reuse, ms', 'With reuse, ms', 'Ratio']);
  for (const model of FOUR_BIT_EXPORTS) {
    const setup = { way: 'generate', url: urlOf(folders[model]), settings: IN_WORKER } as const;
    const [afresh, reusing] = await stage.inNewPage(async (page) =>
      delays(await speakerIn(page, setup), turns),
    );
    table.row([model, afresh, reusing, ratio(afresh / reusing)]);
  }
}

export const SECOND_TURN: Measurement = {
  title: `The first token after a question of ${QUESTION} tokens, in a chat that has ${OPENING + ANSWER}.`,
  needs: FOUR_BIT_EXPORTS,
  print,
};
