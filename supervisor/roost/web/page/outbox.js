// Prompts that the daemon has not confirmed. Each has a key, so it can be sent until it is, and still arrives once.

import { at, call, Refusal, serially } from "./api.js";
import { live } from "./live.js";
import { freshKey, recall, remember } from "./storage.js";

const STALE = 10 * 60_000; // after this the person may have moved on, so it waits for them
const PATIENCE = 10_000;
const RETRY = 2000;

/** @typedef {{key: string, pane: string, id: number, text: string, at: number, problem?: string}} Unsent */

export const outbox = new EventTarget();

/** @returns {Unsent[]} */
export function unsent() {
  return recall("outbox", []);
}

/** @param {Unsent[]} prompts */
function keep(prompts) {
  remember("outbox", prompts);
  outbox.dispatchEvent(new Event("change"));
}

/** @param {Pane} pane @param {string} text */
export function send(pane, text) {
  keep([...unsent(), { key: freshKey(), pane: pane.name, id: pane.id, text, at: Date.now() }]);
  flush();
}

/** @param {Unsent} prompt */
export function drop(prompt) {
  keep(unsent().filter(({ key }) => key !== prompt.key));
}

/** @param {Unsent} prompt */
export function retry(prompt) {
  amend(prompt, { problem: undefined, at: Date.now(), id: live.panes.get(prompt.pane)?.id });
  flush();
}

/** @param {Unsent} prompt @param {Partial<Unsent>} changes */
function amend(prompt, changes) {
  keep(unsent().map((each) => (each.key === prompt.key ? { ...each, ...changes } : each)));
}

export const flush = serially(async () => {
  const stalled = new Set(); // a pane's prompts keep their order
  for (const prompt of unsent()) {
    if (prompt.problem || stalled.has(prompt.pane) || !unsent().some(({ key }) => key === prompt.key)) continue;
    if (!(await deliver(prompt))) stalled.add(prompt.pane);
  }
  if (stalled.size) setTimeout(flush, RETRY);
});

/** Returns whether the matter is settled. @param {Unsent} prompt */
async function deliver(prompt) {
  const { pane, text, key } = prompt;
  if (live.panes.get(pane)?.id !== prompt.id) {
    amend(prompt, { problem: "The agent that it was written for is gone." });
  } else if (Date.now() - prompt.at > STALE) {
    amend(prompt, { problem: "roost was out of reach for too long. If it did arrive, it will not be sent twice." });
  } else {
    try {
      await call("POST", at(pane, "prompts"), { text, key }, AbortSignal.timeout(PATIENCE));
      drop(prompt);
    } catch (error) {
      if (!(error instanceof Refusal) || error.code === "unavailable") return false;
      amend(prompt, { problem: error.message });
    }
  }
  return true;
}
