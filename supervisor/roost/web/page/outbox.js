// Drafts, and prompts that the daemon has not confirmed. Both are kept by their pane's id, and shared by a browser's tabs.
// A prompt has a key, so it can be sent until it is confirmed, and still arrives once.

import { identity } from "./actions.js";
import { at, Refusal, request, serially } from "./api.js";
import { live } from "./live.js";
import { freshKey, recall, remember } from "./storage.js";

const STALE = 10 * 60_000; // after this the person may have moved on, so it waits for them
const PATIENCE = 10_000;
const RETRY = 2000;

/** @typedef {{key: string, pane: string, id: number, text: string, at: number, problem?: string}} Unsent */

export const outbox = new EventTarget();
addEventListener("storage", () => outbox.dispatchEvent(new Event("change")));

/** @param {"outbox" | "drafts"} shelf @returns {Unsent[]} */
export function unsent(shelf = "outbox") {
  return recall(shelf, []);
}

/** @param {Unsent[]} prompts @param {"outbox" | "drafts"} shelf */
function keep(prompts, shelf = "outbox") {
  remember(shelf, prompts);
  outbox.dispatchEvent(new Event("change"));
}

/** @param {Pane} pane @param {string} text @returns {Unsent} */
function written(pane, text) {
  return { key: freshKey(), pane: pane.name, id: pane.id, text, at: Date.now() };
}

/** Release 0.2 kept a draft under its pane's name. @param {Pane} pane @returns {string} */
export function draftOf(pane) {
  return unsent("drafts").find(({ id }) => id === pane.id)?.text ?? recall(`draft:${pane.name}`, "");
}

/** @param {Pane} pane @param {string} text */
export function keepDraft(pane, text) {
  const others = unsent("drafts").filter(({ id }) => id !== pane.id);
  remember(`draft:${pane.name}`, "");
  remember("drafts", text ? [...others, written(pane, text)] : others);
}

/** @param {number} id */
function paneWith(id) {
  return [...live.panes.values()].find((pane) => pane.id === id);
}

/** What was written for panes that have been removed. */
export function orphans() {
  return [...unsent(), ...unsent("drafts")].filter(({ id, text }) => text.trim() && !paneWith(id));
}

/** Returns a function that brings it back. @param {Unsent} orphan */
export function discard(orphan) {
  remember(
    "drafts",
    unsent("drafts").filter(({ key }) => key !== orphan.key),
  );
  drop(orphan);
  return () => keep([...unsent("drafts"), orphan], "drafts");
}

/** @param {Pane} pane @param {string} text */
export function send(pane, text) {
  keep([...unsent(), written(pane, text)]);
  flush();
}

/** @param {Unsent} prompt */
export function drop(prompt) {
  keep(unsent().filter(({ key }) => key !== prompt.key));
}

/** @param {Unsent} prompt */
export function retry(prompt) {
  amend(prompt, { problem: undefined, at: Date.now() });
  flush();
}

/** @param {Unsent} prompt @param {Partial<Unsent>} changes */
function amend(prompt, changes) {
  keep(unsent().map((each) => (each.key === prompt.key ? { ...each, ...changes } : each)));
}

export const flush = serially(async () => {
  const stalled = new Set(); // a pane's prompts keep their order
  for (const prompt of unsent()) {
    if (prompt.problem || stalled.has(prompt.id) || !unsent().some(({ key }) => key === prompt.key)) continue;
    if (!(await deliver(prompt))) stalled.add(prompt.id);
  }
  if (stalled.size) setTimeout(flush, RETRY);
});

/** Returns whether the matter is settled. @param {Unsent} prompt */
async function deliver(prompt) {
  const [{ text, key }, pane] = [prompt, paneWith(prompt.id)];
  if (!pane) return true;
  if (Date.now() - prompt.at > STALE) {
    amend(prompt, { problem: "roost was out of reach for too long. If it did arrive, it will not be sent twice." });
    return true;
  }
  try {
    const headers = { "Roost-Shown": identity(pane).stamp ?? "" };
    await request("POST", at(pane.name, "prompts"), { text, key }, AbortSignal.timeout(PATIENCE), headers);
    drop(prompt);
  } catch (error) {
    // A pane that is not found under that name has been renamed or removed, and the mirror will soon say which.
    if (!(error instanceof Refusal) || ["unavailable", "not_found", "changed"].includes(error.code)) return false;
    amend(prompt, { problem: error.message });
  }
  return true;
}
