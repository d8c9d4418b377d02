// Builds the demo and serves it, on $PORT if that is set.
import { buildDemo } from './demo_site.js';
import { serveFolders } from './static_server.js';

const mounts = { '/': await buildDemo() };
const port = Number(process.env.PORT ?? 8080);
// If that port is taken, any other will do.
const server = await serveFolders(mounts, { isolated: true, port }).catch(() =>
  serveFolders(mounts, { isolated: true }),
);
console.log(`The demo is at ${server.url}/`);
