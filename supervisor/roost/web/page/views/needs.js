// What a pane needs of the person, as the inbox and its conversation both show it.

import { identity, remedies } from "../actions.js";
import { h } from "../dom.js";
import { advice } from "../format.js";
import { failure, link } from "../status.js";

/** Only what is shown, so that other changes leave a half-written answer alone. @param {Pane} pane */
export function needsOf(pane) {
  const { name, vendor, ask, stamp, actions, failed_prompt, budget, hold, error, retrying, moved_to } = pane;
  if (ask) return { ...identity(pane), ask };
  const lost = pane.phase === "unreachable" && (pane.held ?? "It does not answer.");
  return { name, vendor, stamp, actions, failed_prompt, budget, hold, error, retrying, moved_to, lost };
}

/** @typedef {Needy & Partial<Pick<Pane, "ask" | "error" | "retrying" | "moved_to">> & {lost?: string | false}} Needs */

/** What is wrong, if anything is. @param {Needs} pane @param {boolean} inFull with the prompt and the error */
export function trouble({ lost, hold, error, failed_prompt, actions, name, moved_to }, inFull) {
  const doubt = hold?.kind === "uncertain" && `This may not have arrived. ${failed_prompt?.why ?? ""}`;
  const why = lost || (failed_prompt && doubt) || hold?.why;
  const screen = hold?.screen?.trim() && hold.screen;
  return [
    why && h("p.notice", {}, advice(why, !!actions?.length)),
    screen && h("pre.screen", { tabindex: 0, "aria-label": `The screen of ${name}` }, screen),
    inFull && failed_prompt && h("p.said", {}, failed_prompt.text),
    inFull && error && hold?.kind !== "budget" && failure(error),
    moved_to && h("p.notice", {}, "Its work moved to ", h("a", { href: link(moved_to) }, moved_to), "."),
  ];
}

/** Its remedies, and then any others. @param {Needs} pane @param {Child[]} others */
export function controls(pane, ...others) {
  return h("div.buttons.actions.wide", {}, remedies(pane), others);
}
