sanderling.env.assetsUrl = chrome.runtime.getURL('/');

// The URL's query may ask for a worker.
const options = location.search ? { worker: true } : {};

probe(sanderling, chrome.runtime.getURL('model.onnx'), options).then(report);
