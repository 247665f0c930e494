// Requests to the service, with its token.

const TOKEN_KEY = "credent-token";
const TIMEOUT_MS = 30_000;

/** An answer other than 200. Any other failure means that the server was not reached. */
export class Refusal extends Error {
  constructor(status, cause) {
    super(cause);
    this.status = status;
  }
}

let token = "";
try {
  token = sessionStorage.getItem(TOKEN_KEY) ?? "";
} catch {
  // Where storage is forbidden, the token lasts until the page is reloaded.
}

export const hasToken = () => token !== "";

export function setToken(text) {
  // What cannot go into a header would fail like a lost connection; this way it is just wrong.
  token = text.trim().replace(/[^ -~]/g, "?");
  try {
    sessionStorage.setItem(TOKEN_KEY, token);
  } catch {
    // As above.
  }
}

/** Takes the token from an address that ends in #token=..., and out of the address bar. */
export function takeTokenFromAddress() {
  const given = location.hash.match(/^#token=(.+)/)?.[1];
  if (!given) return;
  setToken(given.replace(/%([0-9a-f]{2})/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16))));
  history.replaceState(null, "", location.pathname);
}

/** `path` is relative, so that a proxy may add a prefix. Null parameters are left out. */
export async function request(path, parameters, signal) {
  const query = new URLSearchParams(
    Object.entries(parameters).filter(([, value]) => value !== null),
  ).toString();
  const headers = hasToken() ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(query ? `${path}?${query}` : path, { headers, signal });
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({}));
  throw new Refusal(response.status, answer.error ?? `the server answered ${response.status}`);
}

export async function get(path, parameters = {}) {
  return (await request(path, parameters, AbortSignal.timeout(TIMEOUT_MS))).json();
}

/** Everything about one representative, or undefined if it is not in the scene at that time. */
export async function getRepresentative(entity, time, attributes = null) {
  const scene = await get("representatives", { entity, time, attributes, tentative: true });
  return scene.representatives[0];
}

export const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));
