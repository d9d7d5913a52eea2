// Requests to the daemon. The key lasts as long as the tab, and goes only to this origin.

const TIMEOUT_MS = 60_000;
export const NO_ANSWER = 0;

export class Refusal extends Error {
  constructor(status, text) {
    super(text.startsWith("{") ? JSON.parse(text).error : text.trim());
    this.status = status;
  }
}

async function request(path, { signal, timeout = TIMEOUT_MS, ...options }) {
  const key = sessionStorage.getItem("key");
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const silence = new Refusal(NO_ANSWER, "The daemon does not answer, so what you see may be out of date.");
  let response, text;
  try {
    response = await fetch(path, { ...options, headers, signal: AbortSignal.any([AbortSignal.timeout(timeout), signal].filter(Boolean)) });
    text = await response.text();
  } catch {
    throw signal?.aborted ? signal.reason : silence;
  }
  if (response.ok) return JSON.parse(text);
  // A web proxy that stands in front says so in its own words.
  const fromProxy = [502, 504].includes(response.status) || (response.status === 503 && text.startsWith("<"));
  throw fromProxy ? silence : new Refusal(response.status, text);
}

export function get(name, parameters = {}, signal = null, timeout = TIMEOUT_MS) {
  return request(`dashboard/${name}?${new URLSearchParams(parameters)}`, { signal, timeout });
}

export const post = (path, body) => request(path, { method: "POST", body });

export async function signIn(secret) {
  sessionStorage.setItem("key", (await post("dashboard/sign-in", secret)).key);
}

export const signOut = () => sessionStorage.removeItem("key");
