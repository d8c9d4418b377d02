import { find } from './elements.js';

/** Calls `take` with the files that the visitor chooses in a tab, or drops anywhere on it. */
export function onFiles(panel: string, take: (files: [File, ...File[]]) => void): void {
  const section = find(`#${panel}`, HTMLElement);
  const zone = find(`#${panel} .drop`, HTMLElement);
  const input = find(`#${panel} .drop input`, HTMLInputElement);
  const offer = (list?: FileList | null) => {
    const [first, ...others] = Array.from(list ?? []);
    if (first) take([first, ...others]);
  };
  input.addEventListener('change', () => {
    offer(input.files);
    // Or choosing the same file again would go unheard.
    input.value = '';
  });
  for (const type of ['dragover', 'dragleave', 'drop'] as const) {
    section.addEventListener(type, (event) => {
      event.preventDefault();
      zone.classList.toggle('over', type === 'dragover');
      if (type === 'drop') offer(event.dataTransfer?.files);
    });
  }
}
