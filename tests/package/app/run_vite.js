// run_vite.js serve|build SETTINGS. A server tells its parent its URL.
import { build, createServer } from 'vite';

const settings = { ...JSON.parse(process.argv[3]), logLevel: 'warn' };
if (process.argv[2] === 'build') {
  await build(settings);
} else {
  const server = await (await createServer(settings)).listen();
  process.send(server.resolvedUrls.local[0]);
}
