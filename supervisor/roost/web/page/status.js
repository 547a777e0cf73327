// What a pane's state means to a person, in the words of the workspace's sidebar.

import { h } from "./dom.js";
import { count, dollars, folderName, lineCounts } from "./format.js";

/** @param {Pane} pane */
export function mark(pane) {
  if (pane.phase === "unreachable") return "unreachable";
  if (pane.state === "awaiting_input") return "asking";
  if (pane.state === "working") return pane.retrying ? "retrying" : "working";
  if (pane.hold) return pane.hold.kind === "limit" ? "limited" : "held";
  if (pane.unseen === "failed" || (pane.error && pane.state !== "starting")) return "failed";
  if (pane.unseen === "completed") return pane.check?.passed === false ? "failed" : "done";
  return pane.state;
}

/** The panes that need the person, oldest first. @param {Iterable<Pane>} panes */
export function needy(panes) {
  /** @param {Pane} pane */
  const needs = (pane) =>
    ["asking", "held", "limited", ...(pane.unseen ? ["failed", "done"] : [])].includes(mark(pane));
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

/** @param {Project} project */
export function projectName({ machine, path }) {
  return machine ? `${folderName(path)} on ${machine}` : folderName(path);
}

/** @param {string} pane @param {string} [view] */
export function link(pane, view) {
  return `#/agents/${encodeURIComponent(pane)}${view ? `/${view}` : ""}`;
}

/** @param {Pick<Pane, "usage"> & {cost?: number | null, estimated?: boolean}} spender */
export function spending({ cost, usage, estimated }) {
  const tokens = usage.input + usage.output;
  return tokens ? `${estimated ? "~" : ""}${cost == null ? `${count(tokens)} tokens` : dollars(cost)}` : null;
}

/** @param {{changes?: Changes | null, check?: Check | null, checking?: boolean, conflicts?: string[]}} work of a pane or a turn */
export function workFacts({ changes, check, checking, conflicts }) {
  return [
    !!changes?.files && lineCounts(changes),
    checking
      ? "checking…"
      : check && (check.passed ? h("span.good", {}, "✓ check passed") : h("span.bad", {}, "✗ check failed")),
    !!conflicts?.length && h("span.bad", {}, `conflicts with ${conflicts.join(", ")}`),
  ];
}

/** A line of short facts. @param {Child[]} each */
export function facts(...each) {
  return h(
    "p.facts",
    {},
    each.map((fact) => !!fact && h("span", {}, fact)),
  );
}

/** @param {Schemas["Error"]} error */
export function failure({ fix, said, kind }) {
  return h("div.notice.bad", {}, h("p", {}, fix ?? `It failed (${kind}).`), said && h("pre", {}, said));
}
