// What a pane's state means to a person, in the words of the workspace's sidebar.

import { h } from "./dom.js";
import { advice, count, dollars, lineCounts, plural } from "./format.js";
import { live } from "./live.js";

/** @param {Pane} pane */
export function mark(pane) {
  if (pane.phase === "unreachable") return "unreachable";
  if (pane.state === "awaiting_input") return "asking";
  if (pane.landing) return "landing";
  if (pane.task?.state === "stuck" || pane.task?.state === "ready") return pane.task.state;
  if (pane.state === "working") return pane.retrying ? "retrying" : "working";
  if (pane.hold) return pane.hold.kind === "limit" ? "limited" : "held";
  if (pane.pr?.halted) return "halted";
  if (pane.unseen === "failed" || (pane.error && pane.state !== "starting")) return "failed";
  if (pane.checking) return "checking";
  if (pane.check?.passed === false) return "check failed";
  return pane.unseen === "completed" ? "done" : pane.state;
}

/** The panes that need the person, oldest first. @param {Iterable<Pane>} panes */
export function needy(panes) {
  /** @param {Pane} pane */
  const needs = (pane) =>
    [
      "asking",
      "held",
      "halted",
      "limited",
      "stuck",
      "ready",
      ...(pane.unseen ? ["failed", "check failed", "done"] : []),
    ].includes(mark(pane));
  return [...panes].filter(needs).sort((a, b) => a.since - b.since);
}

/** @param {string} word a pane's mark */
export function badge(word) {
  return h("span.badge", { "data-mark": word }, word);
}

/** @param {Pane} pane @returns {Project} */
export function projectOf(pane) {
  return { machine: pane.machine, path: pane.project };
}

/**
 * Its folder's name, after as many of its parents as tell it from the others.
 * @param {Project} project @param {Project[]} [others] by default, those of the panes
 */
export function projectName({ machine, path }, others = [...live.panes.values()].map(projectOf)) {
  const rivals = others.filter((each) => each.machine === machine && each.path !== path);
  const parts = path.split("/");
  const endings = parts.map((_, index) => parts.slice(-1 - index).join("/"));
  const name = endings.find((ending) => ending && !rivals.some((each) => each.path.endsWith(`/${ending}`))) ?? path;
  return machine ? `${name} on ${machine}` : name;
}

/** The pane whose session that now is. @param {{vendor: string, session: string, machine?: string | null}} stored */
export function holderOf({ vendor, session, machine = null }) {
  const panes = [...live.panes.values()];
  return panes.findLast((pane) => pane.session === session && pane.vendor === vendor && pane.machine === machine);
}

/** Whether the page can start it. @param {Vendor} vendor */
export function canStart({ path, problem, needs_arguments }) {
  return !!path && !problem && !needs_arguments;
}

/** @param {string} pane @param {string} [view] */
export function link(pane, view) {
  return `#/agents/${encodeURIComponent(pane)}${view ? `/${view}` : ""}`;
}

/** @param {Pick<Pane, "usage"> & {cost?: number | null, unpriced_calls?: number, estimated?: boolean}} spender */
export function spending({ usage, cost, unpriced_calls, estimated }) {
  const tokens = usage.input + usage.output;
  const amount = cost == null || unpriced_calls ? `${count(tokens)} tokens` : dollars(cost);
  return tokens ? `${estimated ? "~" : ""}${amount}` : null;
}

/** @param {{changes?: Changes | null, check?: Check | null, undone?: boolean, conflicts?: string[], pr?: Pane["pr"]}} work of a pane or a turn */
export function workFacts({ changes, check, undone, conflicts, pr }) {
  return [
    !!changes?.files && lineCounts(changes),
    check && (check.passed ? h("span.good", {}, "✓ check passed") : h("span.bad", {}, "✗ check failed")),
    undone && "undone",
    !!conflicts?.length && h("span.bad", {}, `conflicts with ${conflicts.join(", ")}`),
    pr && pullFact(pr),
  ];
}

/** @param {Schemas["PullRequest"]} pull */
export function pullFact({ number, state, checks, review, conflicts, why, unsent, others }) {
  const said = [conflicts && "conflicts", checks && `checks ${checks}`, review?.replace("_", " ")];
  const words = state === "open" ? [...said, unsent && plural(unsent, "comment")].filter(Boolean).join(", ") : "";
  const bad = state === "open" && (why || conflicts || checks === "failed" || review === "changes_requested");
  const look = bad ? "span.bad" : state === "merged" ? "span.good" : "span";
  return h(look, {}, `#${number} ${words || state}${others ? `, and ${others} more` : ""}`);
}

/** A line of short facts. @param {Child[]} each */
export function facts(...each) {
  return h(
    "p.facts",
    {},
    each.map((fact) => !!fact && h("span", {}, fact)),
  );
}

/** The screen at which a pane is stuck, and the way to its keys. @param {string} pane @param {string} screen */
export function stuckScreen(pane, screen) {
  const shown = screen.trim() && h("pre.screen", { tabindex: 0, "aria-label": `The screen of ${pane}` }, screen);
  return h("div.stack", {}, shown, h("a.button", { href: link(pane, "screen") }, "Answer on its screen"));
}

/** @param {Schemas["Error"]} error */
export function failure({ fix, said, actions }) {
  return h(
    "div.notice.bad",
    {},
    h("p", {}, advice(fix ?? "It failed.", !!actions?.length)),
    said && h("pre", {}, said),
  );
}
