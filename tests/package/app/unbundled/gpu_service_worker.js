importScripts('service-worker.js', 'sanderling/sanderling-part-webgpu.js', 'probe.js');

const options = { executionProviders: ['webgpu'] };

onmessage = (event) =>
  event.waitUntil(
    probe(sanderling, event.data, options).then((it) => event.source.postMessage(it)),
  );
