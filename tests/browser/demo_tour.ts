// Runs in the demo's page and uses the tab that the query names, since WebKit's driver can only open
// a page and read its title. The title gets what the tab says of its speed.
import { find } from '../../web_demo/src/elements.js';

const CORES = 4;
// The engine and the demo count the cores as they start, which is after this.
Object.defineProperty(navigator, 'hardwareConcurrency', { value: CORES });

const click = (selector: string) => find(selector, HTMLElement).click();

/** The text of `selector`, once it is in view and matches `expected`. An error ends the wait. */
async function read(selector: string, expected: RegExp): Promise<string> {
  for (;;) {
    const alert = document.querySelector('[role=alert]');
    if (alert) throw new Error(`${selector}: ${alert.textContent}`);
    const part = document.querySelector<HTMLElement>(selector);
    if (part?.checkVisibility() && expected.test(part.innerText)) return part.innerText;
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
}

const TOURS: Record<string, () => Promise<string>> = {
  async digit() {
    await read('#digit-answer', /3/);
    find('#pad', HTMLElement).dispatchEvent(new KeyboardEvent('keydown', { key: '7' }));
    await read('#digit-answer', /7/);
    return read('#digit-time', /ms/);
  },
  async chat() {
    find('#message', HTMLInputElement).value = 'What is the capital of France?';
    click('#chat-send');
    await read('.reply', /Paris/);
    click('#chat-stop');
    return read('.reply[aria-busy=false] .note', /tokens a second/);
  },
  async search() {
    click('#search-form button');
    await read('#hits li', /Owls/);
    return read('#search-result .note', /ms/);
  },
  async picture() {
    const chosen = new DataTransfer();
    chosen.items.add(new File([await (await fetch('cat.png')).blob()], 'cat.png'));
    const input = find('#picture [type=file]', HTMLInputElement);
    input.files = chosen.files;
    input.dispatchEvent(new Event('change'));
    await read('#picture-answer', /cat|tabby/);

    // The camera films the photo.
    const photo = find('#photo', HTMLCanvasElement);
    setInterval(() => photo.getContext('2d')?.drawImage(photo, 0, 0), 100);
    navigator.mediaDevices.getUserMedia = async () => photo.captureStream();
    click('#camera-toggle');
    const speed = await read('#picture-time', /frames a second/);
    await read('#picture-answer', /cat|tabby/);
    click('#camera-toggle');
    return speed;
  },
  async model() {
    click('#sample');
    await read('#model-name', /digits/);
    click('#model-form [value=profile]');
    await read('#profile', /Conv/);
    return read('#profile > :first-child', /One run takes/);
  },
};

const report = (outcome: object) => (document.title = JSON.stringify(outcome));
addEventListener('error', ({ message }) => report({ error: message }));
addEventListener('unhandledrejection', ({ reason }) => report({ error: String(reason) }));
addEventListener('load', async () => {
  const tab = location.search.slice(1);
  click(`#${tab}-tab`);
  report({ speed: await TOURS[tab]() });
});
