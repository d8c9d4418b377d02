// A conversation with a small language model.
import { element, find, reveal } from '../elements.js';
import { LazyModel } from '../lazy_model.js';
import { placeOf } from '../provider.js';
import { Status, type Task } from '../status.js';
import { Assistant, MOST_TOKENS } from './assistant.js';
import { Reply } from './reply.js';

// A reader who has scrolled up by more pixels than this is left there.
const NEAR_THE_END = 40;

export function startChat(): void {
  const status = new Status('chat');
  const model = new LazyModel(Assistant.load);
  const log = find('#chat-log', HTMLElement);
  const form = find('#chat-form', HTMLElement);
  const message = find('#message', HTMLInputElement);
  const stop = find('#chat-stop', HTMLButtonElement);
  let chat: number[] = [];

  function follow(change: () => void): void {
    const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < NEAR_THE_END;
    change();
    if (atEnd) log.scrollTop = log.scrollHeight;
  }

  async function ask(question: string, task: Task): Promise<void> {
    const assistant = await model.get(task);
    // The field keeps the question while the model loads, and whatever was typed over it.
    if (message.value === question) message.value = '';
    const reply = new Reply(placeOf(assistant.session));
    log.append(element('p', { className: 'question' }, question), reply.view);
    log.scrollTop = log.scrollHeight;
    reveal(form);
    let remark: string | undefined = 'stopped';
    try {
      for await (const text of assistant.answer(chat, question, task.signal)) {
        follow(() => reply.grow(text));
      }
      remark = reply.tokens === MOST_TOKENS ? `cut off at ${MOST_TOKENS} tokens` : undefined;
    } finally {
      if (document.activeElement === stop) find('#chat-send', HTMLElement).focus();
      follow(() => reply.end(remark));
    }
  }

  form.addEventListener('submit', (event) => {
    event.preventDefault();
    const question = message.value;
    void status.run((task) => ask(question, task));
  });
  stop.addEventListener('click', () => status.stop());
  find('#chat-clear', HTMLElement).addEventListener('click', () => {
    status.stop();
    message.focus();
    log.replaceChildren();
    chat = [];
  });
}
