// Some frameworks ask the web for their latest version, and have no setting against it.
const { fetch } = globalThis;

globalThis.fetch = async (request, init) => {
  const { hostname } = new URL(request.url ?? request);
  if (['127.0.0.1', 'localhost', ''].includes(hostname)) return fetch(request, init);
  throw new TypeError(`The tests do not fetch from ${hostname}.`);
};
