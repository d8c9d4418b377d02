import { Float16Array } from '@petamoriken/float16';
import { InferenceSession, Tensor } from 'sanderling';

globalThis.Float16Array = Float16Array;

const session = await InferenceSession.create('half.onnx');
for (const data of [Float16Array.of(1.5, -2), [1.5, -2], Uint16Array.of(0x3e00, 0xc000)]) {
  const { y } = await session.run({ x: new Tensor('float16', data) });
  console.log(y.data instanceof Float16Array, y.data.join());
}
