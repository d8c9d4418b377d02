/**
 * Vue, Alpine and other stores wrap an object in a Proxy, and in turn each object read from it. A
 * Proxy has neither the private fields nor the identity of its target. A function passes unwrapped,
 * and so can lead back to the target.
 */

const ORIGINAL = Symbol('original');

/** Lets `originalOf` find `object`. A copy of its properties does not lead to it. */
export function markOriginal(object: object): void {
  Object.defineProperty(object, ORIGINAL, { value: () => object });
}

/** The marked object that `object` is a Proxy of, or else itself. */
export function originalOf<T extends object>(object: T): T {
  return (object as { [ORIGINAL]?: () => T })[ORIGINAL]?.() ?? object;
}

/** Has each method of a class, whose instances are marked, run on the original. */
export function callOnOriginals(prototype: object): void {
  for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
    if (name === 'constructor' || typeof value !== 'function') continue;
    Reflect.set(prototype, name, function (this: object, ...args: unknown[]) {
      return Reflect.apply(value, originalOf(this), args);
    });
  }
}
