import { InferenceSession, Tensor } from 'sanderling';
import { reactive, ref } from 'vue';

const session = ref(await InferenceSession.create('public/model.onnx'));
const state = reactive({ x: new Tensor(new Float32Array(256 * 256).fill(1), [256, 256]) });
Object.assign(state, await session.value.run(state, { keep: ['y'] }));
const { location } = state.y;
const sum = (await state.y.getData()).reduce((total, value) => total + value);
state.y.dispose();
await session.value.release();
console.log(location, sum, state.y.location);
