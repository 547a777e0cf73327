// What an agent is doing now, and for how long.

import { h, show } from "./dom.js";
import { date, literal, span } from "./format.js";
import { live, watch } from "./live.js";

/** @param {number} seconds */
export const duration = (seconds) => (seconds < 60 ? `${Math.max(0, Math.floor(seconds))}s` : span(seconds));

/** @param {number} since */
const elapsed = (since) => duration(Date.now() / 1000 - since);

/** The time since then, which counts the seconds. @param {number} since */
export function stopwatch(since) {
  return h("small.stopwatch", { "data-since": since, title: date(since) }, elapsed(since));
}

setInterval(() => {
  for (const each of document.querySelectorAll(".stopwatch")) {
    each.textContent = elapsed(Number(each.getAttribute("data-since")));
  }
}, 1000);

/** One line while it works. It is blank between two steps, so that nothing below it jumps. @param {Pick<Pane, "state" | "doing" | "doing_since">} pane */
export function doingLine({ state, doing, doing_since }) {
  const told = doing && [h("code", { title: doing }, literal(doing)), doing_since && stopwatch(doing_since)];
  return state === "working" && h("p.doing", {}, told);
}

/** The same, kept fresh. @param {string} name @param {AbortSignal} signal */
export function liveDoing(name, signal) {
  const slot = h("div");
  watch(signal, () => {
    const { state = "unknown", doing = null, doing_since = null } = live.panes.get(name) ?? {};
    show(slot, state === "working" && { state, doing, doing_since }, (now) => h("div", {}, doingLine(now)));
  });
  return slot;
}
