// Runs the model in the place that the URL's query names.
const reply = (target) => new Promise((resolve) => (target.onmessage = (e) => resolve(e.data)));

async function inPage(options) {
  return probe(await import('./sanderling/sanderling.js'), 'model.onnx', options);
}

async function inServiceWorker(script, type) {
  await navigator.serviceWorker.register(script, { type });
  (await navigator.serviceWorker.ready).active.postMessage('model.onnx');
  return reply(navigator.serviceWorker);
}

const PLACES = {
  page: () => inPage(),
  'main-thread': () => inPage({ worker: false }),
  worker: () => reply(new Worker('worker.js', { type: 'module' })),
  'service-worker': () => inServiceWorker('classic_service_worker.js', 'classic'),
  'module-service-worker': () => inServiceWorker('module_service_worker.js', 'module'),
  'gpu-page': () => inPage({ executionProviders: ['webgpu'] }),
  'gpu-main-thread': () => inPage({ executionProviders: ['webgpu'], worker: false }),
  'gpu-service-worker': () => inServiceWorker('gpu_service_worker.js', 'classic'),
};

PLACES[location.search.slice(1)]().then(report, (error) => report({ error: String(error) }));
