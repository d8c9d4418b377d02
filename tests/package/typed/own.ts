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
