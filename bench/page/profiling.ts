import type { InferenceSession, TensorLike } from 'sanderling';

/** The nodes of `session`, each with its best time in about `seconds` of runs. Releases it. */
export async function bestProfile(
  session: InferenceSession,
  feeds: Record<string, TensorLike>,
  seconds: number,
) {
  const nodes = (await session.profile(feeds)).nodes.map((node) => ({ ...node }));
  for (const end = performance.now() + 1000 * seconds; performance.now() < end;) {
    const again = await session.profile(feeds);
    nodes.forEach((node, index) => {
      node.milliseconds = Math.min(node.milliseconds, again.nodes[index]?.milliseconds ?? Infinity);
    });
  }
  await session.release();
  return nodes;
}
