// Renders the manual as pages of the demo's site, in the folders that it has in the checkout.
import { cp, mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, relative } from 'node:path';

import { Marked } from 'marked';

import { ROOT } from '../locate.js';

const markdown = new Marked({
  walkTokens(token) {
    if (token.type === 'link') token.href = token.href.replace(/^([^:]+)\.md\b/, '$1.html');
  },
  renderer: {
    heading({ depth, text, tokens }) {
      return `<h${depth} id="${anchorOf(text)}">${this.parser.parseInline(tokens)}</h${depth}>\n`;
    },
  },
});

/** As GitHub names a heading, which is what the manual's links rely on. */
function anchorOf(heading: string): string {
  return heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N}_ -]/gu, '')
    .replaceAll(' ', '-');
}

/** Writes the folder `manual` of `site`. */
export async function buildManual(site: string): Promise<void> {
  const template = await readFile(`${ROOT}web_demo/public/manual.html`, 'utf8');
  const docs = (await readdir(`${ROOT}docs`)).map((name) => `docs/${name}`);
  await mkdir(`${site}/manual/docs`, { recursive: true });
  for (const file of ['README.md', 'CONTRIBUTING.md', 'NOTICE', ...docs]) {
    const target = `${site}/manual/${file.replace(/\.md$/, '.html')}`;
    if (!file.endsWith('.md')) {
      await cp(`${ROOT}${file}`, target, { recursive: true });
      continue;
    }
    const text = await readFile(`${ROOT}${file}`, 'utf8');
    const fields: Record<string, string> = {
      title: /^# (.*)/.exec(text)?.[1] ?? file,
      site: relative(dirname(target), site),
      content: await markdown.parse(text),
    };
    await writeFile(
      target,
      template.replace(/{{(\w+)}}/g, (_, name: string) => fields[name]),
    );
  }
}
