// The files of the package as they are, in each browser and in each place where a script runs.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { after, before, describe, test, type TestContext } from 'node:test';

import { serveFolders } from '../../tools/web/static_server.js';
import { App, example, exampleHeaders, MODEL_SUM } from './support/app.js';
import { VISITORS, type Visitor } from './support/visitors.js';

const isolation = await exampleHeaders('isolation');
const policy = await exampleHeaders('policy');
const cdnPolicy = await exampleHeaders('cdn-policy');

let app: App;

before(async () => {
  app = await App.withTarball();
  await app.shell('cp unbundled/* probe.js public');
  await app.shell(await example('deployment', 'self-hosting'));
  await app.write('public/service-worker.js', await example('deployment', 'service-worker.js'));
});
after(() => app.remove());

/** Each server has a port, and so an origin, of its own. */
async function serve(t: TestContext, folder: string, headers: Record<string, string>) {
  const server = await serveFolders({ '/': app.path(folder) }, { headers });
  t.after(server.close);
  return server.url;
}

/** The manual's policy for a CDN, which also allows the inline script of `page` by its hash. */
function policyFor(cdn: string, page: string): Record<string, string> {
  const [, script] = />([^<]+probe[^<]+)<\/script>/.exec(page) ?? [];
  const hash = createHash('sha256').update(script).digest('base64');
  const rules = cdnPolicy['Content-Security-Policy'].replaceAll('https://cdn.example', cdn);
  return { 'Content-Security-Policy': rules.replace('script-src', `script-src 'sha256-${hash}'`) };
}

for (const [name, launch] of Object.entries(VISITORS)) {
  describe(name, () => {
    let visitor: Visitor;
    before(async () => (visitor = await launch()));
    after(() => visitor.close());

    for (const isolated of [false, true]) {
      const headers = isolated ? isolation : {};
      const site = isolated ? 'an isolated site' : 'a plain site';
      // WebKitGTK has no shared memory.
      const threaded = isolated && name !== 'webkit';
      const inPlace = { sum: MODEL_SUM, threaded: false, worker: false };
      const inWorker = { sum: MODEL_SUM, threaded, worker: true };
      const places = {
        page: inWorker,
        'main-thread': inPlace,
        worker: { ...inPlace, threaded },
        'service-worker': inPlace,
        // Firefox's extended-support release has no such service workers.
        ...(name !== 'firefox' && { 'module-service-worker': inPlace }),
      };

      for (const [place, expected] of Object.entries(places)) {
        test(`${place} on ${site}, under a strict policy`, async (t) => {
          const url = await serve(t, 'public', { ...headers, ...policy });
          assert.deepEqual(await visitor.visit(`${url}/?${place}`), expected);
        });
      }

      for (const script of ['module.html', 'classic.html']) {
        test(`${script} on ${site}, from a CDN`, async (t) => {
          const cdn = await serve(t, 'node_modules', await exampleHeaders('cdn'));
          const page = (await example('deployment', script))
            .replace('https://cdn.example', cdn)
            .replace('// …', 'probe({ InferenceSession, Tensor }).then(report);');
          await app.write(`public/${script}`, `<script src="probe.js"></script>${page}`);
          const url = await serve(t, 'public', { ...headers, ...policyFor(cdn, page) });
          assert.deepEqual(await visitor.visit(`${url}/${script}`), inWorker);
        });
      }
    }

    for (const rule of ["worker-src 'none'", "require-trusted-types-for 'script'"]) {
      test(`under ${rule}, a model runs`, async (t) => {
        const url = await serve(t, 'public', { ...isolation, 'Content-Security-Policy': rule });
        const { sum } = (await visitor.visit(`${url}/?page`, /worker|TrustedScriptURL/i)) as {
          sum: number;
        };
        assert.equal(sum, MODEL_SUM);
      });
    }

    test('a policy that forbids WebAssembly gives an error that says what to add', async (t) => {
      const url = await serve(t, 'public', { 'Content-Security-Policy': "default-src 'self'" });
      const outcome = JSON.stringify(await visitor.visit(`${url}/?page`));
      assert.match(outcome, /Add 'wasm-unsafe-eval' to script-src/);
    });
  });
}
