// Starts the tabs and switches between them. The address names the one that shows.
import { startChat } from './chat/tab.js';
import { startDigit } from './digit/tab.js';
import { find } from './elements.js';
import { startModel } from './model/tab.js';
import { startPicture } from './picture/tab.js';
import { offerGpu } from './provider.js';
import { startSearch } from './search/tab.js';

const TABS = {
  digit: startDigit,
  chat: startChat,
  search: startSearch,
  picture: startPicture,
  model: startModel,
};
const NAMES = Object.keys(TABS);

const tabOf = (name: string) => find(`#${name}-tab`, HTMLElement);

function show(chosen: string): void {
  for (const name of NAMES) {
    tabOf(name).ariaSelected = String(name === chosen);
    tabOf(name).tabIndex = name === chosen ? 0 : -1;
    find(`#${name}`, HTMLElement).hidden = name !== chosen;
  }
}

for (const [index, [name, start]] of Object.entries(TABS).entries()) {
  start();
  tabOf(name).addEventListener('click', () => {
    history.replaceState(null, '', `#${name}`);
    show(name);
  });
  tabOf(name).addEventListener('keydown', ({ key }) => {
    const target = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[key];
    const next = target === undefined ? undefined : NAMES.at(target % NAMES.length);
    if (!next) return;
    tabOf(next).focus();
    tabOf(next).click();
  });
}
show(NAMES.find((name) => location.hash === `#${name}`) ?? 'digit');
void offerGpu();
