// Runs model.onnx. These are globals, so that modules, classic scripts and Node can all use them.
globalThis.probe = async ({ InferenceSession, Tensor }, model = 'model.onnx', options) => {
  try {
    const session = await InferenceSession.create(model, options);
    const x = new Tensor('float32', new Float32Array(256 * 256).fill(1), [256, 256]);
    const { y } = await session.run({ x });
    await session.release();
    const { threads, worker } = session.engine;
    return { sum: y.data.reduce((sum, value) => sum + value), threaded: threads > 1, worker };
  } catch (error) {
    return { error: String(error) };
  }
};

globalThis.report = (outcome) => (document.title = JSON.stringify(outcome));

// The URL's query may name a provider.
globalThis.probeAndReport = (engine) => {
  const executionProviders = [location.search.slice(1) || 'wasm'];
  return probe(engine, 'model.onnx', { executionProviders }).then(report);
};
