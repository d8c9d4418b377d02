const EMPTY_MODULE = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];

/**
 * What to change, if a policy forbids all WebAssembly on this thread. Errors do not tell: in an
 * extension's content script their message is empty.
 */
export function policyRemedy(): string | undefined {
  try {
    // WebKit compiles under any policy, and refuses only to instantiate.
    new WebAssembly.Instance(new WebAssembly.Module(Uint8Array.from(EMPTY_MODULE)));
    return undefined;
  } catch {
    return (
      "Add 'wasm-unsafe-eval' to script-src in the Content-Security-Policy. An extension's content " +
      "script falls under the page's, so there run the model in a page or worker of the extension"
    );
  }
}
