// run_webpack.js ENTRIES [CONFIG]. Each entry gets a page of its name. A warning is a failure.
import { writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { promisify } from 'node:util';

import webpack from 'webpack';

const entry = JSON.parse(process.argv[2]);
const stats = await promisify(webpack)({
  mode: 'production',
  entry,
  output: { path: resolve('out') },
  // Its advice on size concerns any file of more than 250 KB.
  performance: false,
  ...(process.argv[3] && (await import(process.argv[3])).default),
});
if (stats.hasErrors() || stats.hasWarnings()) throw new Error(stats.toString('errors-warnings'));
for (const page in entry) writeFileSync(`out/${page}`, `<script src="${page}.js"></script>`);
