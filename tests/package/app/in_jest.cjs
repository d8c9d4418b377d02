/* eslint-disable @typescript-eslint/no-require-imports */
const { readFileSync } = require('node:fs');
const { InferenceSession, Tensor } = require('sanderling');

test.each([
  ['a path, in a worker', 'public/model.onnx', true],
  ['bytes, in place', readFileSync('public/model.onnx'), false],
])(
  'a model runs from %s',
  async (_, model, worker) => {
    const session = await InferenceSession.create(model, { worker });
    const { y } = await session.run({ x: new Tensor(new Float32Array(256).fill(1), [1, 256]) });
    expect(y.data[3]).toBe(3 * 256);
    await session.release();
  },
  60_000,
);
