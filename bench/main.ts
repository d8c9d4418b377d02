// The command line of the benchmark. docs/performance.md explains its method.
import { existsSync } from 'node:fs';

import { locate, ROOT } from '../tools/locate.js';
import { runCommand } from './gpu/command.js';
import { checkoutHost } from './gpu/in_checkout.js';
import { modelFolder } from './user_paths.js';

const args = process.argv.slice(2);

if (!existsSync(`${ROOT}dist`) && !args.includes('--help')) {
  console.error('There is no dist/ to measure. Make it with `npm run build`.');
  process.exitCode = 1;
} else if (args.includes('--webgpu')) {
  await runCommand(
    args.filter((argument) => argument !== '--webgpu'),
    {
      command: 'npm run bench -- --webgpu',
      host: checkoutHost,
      folderOf: (model) => modelFolder(model, (name) => locate('model', name)),
    },
  );
} else {
  await import('./in_browser.js');
}
