// Requests to the daemon. The key lasts as long as the tab, and goes only to this origin.

const TIMEOUT_MS = 60_000;

export class Refusal extends Error {
  constructor(status, text) {
    super(text.startsWith("{") ? JSON.parse(text).error : text.trim());
    this.status = status;
  }
}

async function request(path, options) {
  const key = sessionStorage.getItem("key");
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  let response;
  try {
    response = await fetch(path, { ...options, headers, signal: AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), options.signal].filter(Boolean)) });
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new Refusal(0, "The daemon does not answer, so what you see may be out of date.");
  }
  if (!response.ok) throw new Refusal(response.status, await response.text());
  return response.json();
}

export function get(name, parameters = {}, signal = null) {
  return request(`dashboard/${name}?${new URLSearchParams(parameters)}`, { signal });
}

export const post = (path, body) => request(path, { method: "POST", body });

export async function signIn(secret) {
  sessionStorage.setItem("key", (await post("dashboard/sign-in", secret)).key);
}

export const signOut = () => sessionStorage.removeItem("key");
