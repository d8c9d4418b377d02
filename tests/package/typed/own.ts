// What only Sanderling has stays typed under onnxruntime-web's names. It is never run.
import { InferenceSession, Tensor, type Profile, type ValueMetadata } from 'sanderling';

export async function describe(session: InferenceSession, unknown: unknown) {
  const threads: number = session.engine.threads;
  const profile: Profile = await session.profile({});
  const inputs: readonly ValueMetadata[] = [
    ...session.inputMetadata,
    ...session.metadata.overridableInputs,
  ];
  const kinds: string[] = inputs.map(({ kind, type, shape }) => `${kind} ${type} ${shape.join()}`);
  // @ts-expect-error: a misspelt name
  await session.explian();
  // @ts-expect-error: the wrong array
  new Tensor('float32', new Int32Array(1));
  if (unknown instanceof InferenceSession) await unknown.explain();
  return [threads, profile, kinds];
}

export const feeds: InferenceSession.FeedsType = {
  sequence: [new Tensor([true])],
  plain: { type: 'float32', data: [1], dims: [1] },
  optional: null,
};

export async function* reply(session: InferenceSession): AsyncGenerator<number> {
  // @ts-expect-error: a misspelt name
  session.generate([1], { maxToken: 5 });
  yield* session.generate(new BigInt64Array(1), { maxTokens: 5, stopTokens: [2], feeds });
}
