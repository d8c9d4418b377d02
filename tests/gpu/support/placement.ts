import type { InferenceSession } from 'sanderling';

const CROSSINGS = ['Upload', 'Download'];

/** How many nodes compute on the GPU, and why each of the others does not. */
export async function placementOf(session: InferenceSession) {
  const nodes = (await session.explain()).nodes.filter(({ op }) => !CROSSINGS.includes(op));
  return {
    onGpu: nodes.filter(({ provider }) => provider === 'webgpu').length,
    onCpu: nodes.flatMap(({ op, reason }) =>
      reason && reason !== 'it is arithmetic on shapes' ? [`${op}: ${reason}`] : [],
    ),
  };
}
