// Requests to the daemon.

import { freshKey, recall } from "./storage.js";

const SILENCE = 25_000; // the event stream says something every 15 s
const UNSETTLED = 3_600_000; // for so long, the same request is taken for a repeat of one that got no answer

/** The daemon said no. Any other error leaves open whether the request arrived. */
export class Refusal extends Error {
  /** @param {Schemas["Reason"]} reason */
  constructor({ code, message, fix, actions }) {
    super(`${message} ${fix}`.trim());
    this.code = code;
    this.actions = actions;
    /** @type {Element[]} for its `actions` */
    this.buttons = [];
  }
}

/** @param {string} pane @param {string} [rest] */
export function at(pane, rest) {
  return `/v1/panes/${encodeURIComponent(pane)}${rest ? `/${rest}` : ""}`;
}

/** @param {string} method @param {string} path @param {unknown} body @param {AbortSignal} [signal] @param {object} [extra] headers */
export async function request(method, path, body, signal, extra) {
  const headers = { Authorization: `Bearer ${recall("secret", "")}`, "Content-Type": "application/json", ...extra };
  const response = await fetch(path, { method, headers, body: JSON.stringify(body), signal }).catch(() => null);
  if (response?.ok) return response;
  const reason = (await response?.json().catch(() => null))?.error;
  if (!reason) {
    if (signal?.reason?.name !== "AbortError") dispatchEvent(new Event("unanswered"));
    throw new Error("roost cannot be reached.");
  }
  if (reason.code === "unauthorized" && path !== "/web/pair") dispatchEvent(new Event("unpaired"));
  throw new Refusal(reason);
}

/** @param {string} method @param {string} path @param {unknown} [body] @param {AbortSignal} [signal] */
export async function call(method, path, body, signal) {
  return (await request(method, path, body, signal)).json();
}

/** @param {string} path @param {AbortSignal} [signal] */
export function get(path, signal) {
  return call("GET", path, undefined, signal);
}

/** @type {Set<string>} the keys of the requests that are on their way */
const underWay = new Set();

/**
 * Change something, once. If no answer comes, the same request has the same key when it is made again, even after a reload.
 * @param {string} path @param {unknown} [body] @param {string | null} [shown] a stamp; it is refused if that is out of date
 */
export async function post(path, body, shown) {
  const name = JSON.stringify([path, body, shown]);
  const earlier = JSON.parse(sessionStorage.getItem(name) ?? "null");
  const key = earlier && !underWay.has(earlier.key) && Date.now() - earlier.at < UNSETTLED ? earlier.key : freshKey();
  const headers = { "Idempotency-Key": key, ...(shown && { "Roost-Shown": shown }) };
  sessionStorage.setItem(name, JSON.stringify({ key, at: Date.now() }));
  underWay.add(key);
  try {
    const answer = await (await request("POST", path, body, undefined, headers)).json();
    sessionStorage.removeItem(name);
    return answer;
  } catch (error) {
    if (error instanceof Refusal && error.code !== "unavailable") sessionStorage.removeItem(name);
    throw error;
  } finally {
    underWay.delete(key);
  }
}

/**
 * Follow server-sent events until they end, or fall silent. `EventSource` could not send the secret.
 * @param {string} path @param {AbortSignal} signal @param {(batch: any[]) => void} hear
 */
export async function follow(path, signal, hear) {
  const silent = new AbortController();
  let heardAt = Date.now(); // unlike a timer, the date moves on while the device sleeps
  const watchdog = setInterval(() => Date.now() - heardAt > SILENCE && silent.abort(), 1000);
  try {
    const { body } = await request("GET", path, undefined, AbortSignal.any([signal, silent.signal]));
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (let read = await reader?.read(); read?.value; read = await reader?.read()) {
      heardAt = Date.now();
      const lines = (rest + read.value).split("\n");
      rest = lines.pop() ?? "";
      const batch = lines.filter((line) => line.startsWith("data:")).map((line) => JSON.parse(line.slice(5)));
      if (batch.length) hear(batch);
    }
  } finally {
    clearInterval(watchdog);
  }
}

/** @param {number} milliseconds @param {AbortSignal} [signal] ends it early */
export function pause(milliseconds, signal) {
  return new Promise((resolve) => {
    setTimeout(resolve, signal?.aborted ? 0 : milliseconds);
    signal?.addEventListener("abort", resolve);
  });
}

/** `work`, never twice at once: calls that come meanwhile make one more run. @param {() => Promise<unknown>} work */
export function serially(work) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await work();
      }
    } finally {
      running = false;
    }
  };
}
