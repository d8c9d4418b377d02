// The benchmark on WebGPU in a checkout: on the machine's own adapter, or else on lavapipe.
import { locate, ROOT } from '../../tools/locate.js';
import { bundle } from './bundling.js';
import { callOnce, type Host } from './player.js';

export async function checkoutHost(): Promise<Host> {
  const script = await bundle('player_main', `${ROOT}build/bench-gpu`);
  const host = { root: ROOT, node: locate('node'), script };
  if (await callOnce(host, 'adapter')) return host;
  return { ...host, variables: JSON.parse(locate('software-gpu')) };
}
