// in_node.cjs import|require THREADS
const load = { import: (name) => import(name), require }[process.argv[2]];

Promise.all([load('sanderling'), import('./probe.js')]).then(async ([sanderling]) => {
  sanderling.env.wasm.numThreads = Number(process.argv[3]);
  console.log(JSON.stringify(await probe(sanderling, 'public/model.onnx')));
});
