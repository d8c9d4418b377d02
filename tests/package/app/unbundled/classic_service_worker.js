// The first is the manual's example.
importScripts('service-worker.js', 'probe.js');

onmessage = (event) =>
  event.waitUntil(probe(sanderling).then((it) => event.source.postMessage(it)));
