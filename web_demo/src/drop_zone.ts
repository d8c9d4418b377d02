// Hears the files that the visitor chooses or drops.
import { find } from './elements.js';

export type Files = [File, ...File[]];

/**
 * Calls `take` with the files that the visitor chooses in a tab, or drops anywhere on the page while
 * that tab shows. A file of a dropped folder has its path as its name. `refuse` hears of a folder
 * that yields none.
 */
export function onFiles(
  panel: string,
  take: (files: Files) => void,
  refuse?: (error: unknown) => void,
): void {
  const section = find(`#${panel}`, HTMLElement);
  const zone = find(`#${panel} .drop`, HTMLElement);
  const input = find(`#${panel} .drop input`, HTMLInputElement);
  let latest: Promise<File[]> | undefined;

  function offer(reading: Promise<File[]>): void {
    latest = reading;
    reading.then(([first, ...others]) => {
      // A folder takes a while to list, and must not replace a later choice.
      if (first && reading === latest) take([first, ...others]);
    }, refuse ?? ignore);
  }

  input.addEventListener('change', () => {
    offer(Promise.resolve(Array.from(input.files ?? [])));
    // Or choosing the same file again would go unheard.
    input.value = '';
  });
  for (const type of ['dragover', 'dragleave', 'drop'] as const) {
    document.addEventListener(type, (event) => {
      const { dataTransfer, target } = event;
      const hasFiles = dataTransfer?.types.includes('Files');
      // Text may go into a field. Anything else the browser would open in place of this page.
      if (!hasFiles && target instanceof Element && target.matches(':read-write')) return;
      event.preventDefault();
      if (!dataTransfer || !hasFiles || section.hidden) return;
      zone.classList.toggle('over', type === 'dragover');
      if (type === 'drop') offer(droppedFiles(dataTransfer));
    });
  }
}

function ignore(): void {}

async function droppedFiles({ items }: DataTransfer): Promise<File[]> {
  // The items are gone once the event has been handled, so nothing is awaited before this.
  const lists = Array.from(items, async (item) => {
    const entry = item.webkitGetAsEntry();
    if (!entry?.isDirectory) return item.getAsFile() ?? [];
    const files = await filesUnder(entry);
    if (files.length === 0) throw new Error(`The folder ${entry.name} holds no files.`);
    return files;
  });
  return (await Promise.all(lists)).flat();
}

/** Leaves out what is hidden, such as `.git`. */
async function filesUnder(entry: FileSystemEntry): Promise<File[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) =>
      (entry as FileSystemFileEntry).file(resolve, reject),
    );
    return [new File([file], entry.fullPath.slice(1), { type: file.type })];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const children: FileSystemEntry[] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    );
    if (batch.length === 0) break;
    children.push(...batch.filter(({ name }) => !name.startsWith('.')));
  }
  return (await Promise.all(children.map(filesUnder))).flat();
}
