// A pane's work, whole or one turn's: its check, its diff by file, and what can be done with it.

import { act } from "../actions.js";
import { at, get } from "../api.js";
import { fill, h, list, show } from "../dom.js";
import { excerpt, lineCounts, literal, plural } from "../format.js";
import { keepFresh } from "../fresh.js";
import { canAct, live, watch } from "../live.js";
import { fileView } from "../patch.js";
import { rows } from "../rows.js";
import { facts, link } from "../status.js";
import { button, confirm, empty, toast } from "../widgets.js";
import { commenting } from "./comments.js";
import { conflictView, fixButton, land, landingView } from "./landing.js";
import { pullsView, pushPull } from "./pulls.js";
import { turnsBefore } from "./turns.js";

const TURNS = 100; // the latest, of which those that changed files are offered

/** @param {Pane} pane @param {Visit} visit */
export function review(pane, { query, signal }) {
  const { name } = pane;
  const turn = Number(query.get("turn")) || null;
  const scope = h("select", { "aria-label": "Which changes" });
  const [undone, warnings, checked, outcome, files] = [h("div"), h("div"), h("div"), h("div.stack"), h("div.stack")];
  const [summary, conflicts] = [h("div"), h("div")];
  /** @type {(items: {key: number, redo: number[], redo_files: string[]}[]) => void} */
  const showUndone = rows(undone, (each) => redoNotice(pane, each.redo, each.redo_files));
  const comments = commenting(pane, turn, files);
  /** The one on show. @type {string | null} */
  let revision = null;
  scope.addEventListener("change", () => location.assign(link(name, `review${scope.value && `?turn=${scope.value}`}`)));

  const status = keepFresh(signal, {
    pane: name,
    kinds: /^(work\.|turn\.|check\.ended|pane\.state|comments\.)/,
    failed: "There is no diff to show",
    /** @returns {Promise<[Diff, Turn[]]>} */
    load: () =>
      Promise.all([
        get(at(name, `diff?hunks=true&${turn ? `turn=${turn}` : `shown=${!document.hidden}`}`)),
        turnsBefore(name, null, TURNS),
      ]),
    draw: ([diff, turns]) => {
      revision = diff.revision;
      const offered = turns.filter((each) => each.changes?.files).map(({ id, prompt }) => ({ id, prompt }));
      if (turn && !offered.some(({ id }) => id === turn)) offered.unshift({ id: turn, prompt: "an earlier one" });
      list(scope, [null, ...offered.reverse()], (each) =>
        h(
          "option",
          { value: each?.id ?? "", selected: each?.id === turn },
          each ? `Turn: ${excerpt(each.prompt, 60)}` : "All its work",
        ),
      );
      if (turn) show(checked, turns.find(({ id }) => id === turn)?.check, (check) => checkView(pane, check));
      fill(summary, overview(diff));
      list(files, diff.files, (file) => fileView(file, comments.adorn(file.path)));
      comments.draw(diff);
    },
  });
  keepFresh(signal, {
    pane: name,
    kinds: /^(landing\.|work\.|conflicts\.|turn\.started)/,
    /** @returns {Promise<WorkStatus>} */
    load: () => get(at(name, "work")),
    draw: ({ landing, overtaken, redo, redo_files, base_conflicts }) => {
      showUndone(redo.length ? [{ key: 0, redo, redo_files }] : []);
      show(outcome, landing && { landing, overtaken }, (each) => landingView(pane, each.landing, overtaken));
      const bases = !overtaken && landing?.conflicts.length ? [landing.base] : base_conflicts;
      const others = [...new Set([...bases, ...(live.panes.get(name)?.conflicts ?? [])])];
      show(conflicts, others.length > 0 && others, () => conflictView(pane, others, bases.length > 0));
    },
  });
  watch(signal, () => {
    if (!turn) show(checked, live.panes.get(name)?.check, (check) => checkView(pane, check));
    list(warnings, live.panes.get(name)?.warnings ?? [], (text) => h("p.notice", {}, text));
  });
  const check = async () => toast((await act(pane, "check")).passed ? "The check passed." : "The check failed.");
  const actions = h(
    "div.actions.wide",
    {},
    button("Run check", check),
    button(turn ? "Undo from here" : "Undo last turn", () => undo(pane, turn)),
    !turn && pane.branch && button("Pull request", () => pushPull(name, revision)),
    !turn && pane.branch && button("Land", () => land(pane, revision), ".primary"),
  );
  const pulls = !turn && pane.branch && pullsView(pane, signal);
  return [
    h(
      "div.stack.flow",
      {},
      scope,
      canAct() && actions,
      outcome,
      pulls,
      undone,
      conflicts,
      warnings,
      checked,
      status,
      summary,
      files,
    ),
    canAct() && comments.dock,
  ];
}

/** @param {Diff} diff */
function overview({ files, whole, left_out, doubt, revision }) {
  /** @param {"added" | "removed"} what */
  const total = (what) => files.reduce((sum, file) => sum + file[what], 0);
  const counts = lineCounts({ added: total("added"), removed: total("removed") });
  return h(
    "div.stack",
    {},
    files.length
      ? facts(plural(files.length, "file"), counts, revision?.slice(0, 7), canAct() && "Tap a line to comment")
      : empty("No changes", "Files that the agent changes will appear here."),
    doubt && h("p.notice", {}, doubt),
    !whole && h("p.notice", {}, "The diff is too large to show whole."),
    left_out.length > 0 && h("p.notice", {}, `Left out: ${left_out.join(", ")}`),
  );
}

/** @param {Pane} pane @param {Check} check */
function checkView(pane, { passed, command, output, exit_code }) {
  const verdict = passed ? h("strong.good", {}, "✓ Check passed") : h("strong.bad", {}, "✗ Check failed");
  const how = !passed && h("small", {}, exit_code === null ? "out of time" : `exit ${exit_code}`);
  return h(
    "details.file",
    { open: !passed },
    h("summary", {}, verdict, h("span.path", {}, command), how),
    h("pre.output", { tabindex: 0 }, output || "It printed nothing."),
    !passed && canAct() && fixButton(pane, "check"),
  );
}

/** @param {Pane} pane @param {number | null} turn */
async function undo(pane, turn) {
  /** @type {Undone} */
  const plan = await act(pane, "undo", { turn, dry_run: true });
  const what = [
    h(
      "ul.paths",
      {},
      plan.files.map((file) => h("li", {}, literal(file.path))),
    ),
    h(
      "p",
      {},
      plan.committed ? "The files go back, and the agent's commits stay." : "These files go back to how they were.",
      " Redo reverses it.",
    ),
    plan.left_out.length > 0 && h("p.notice", {}, `Left out: ${plan.left_out.join(", ")}`),
  ];
  if (await confirm(`Undo ${plural(plan.turns.length, "turn")}?`, what, "Undo")) {
    await act(pane, "undo", { turn: Math.min(...plan.turns), revision: plan.revision });
  }
}

/** @param {Pane} pane @param {number[]} turns @param {string[]} files */
function redoNotice(pane, turns, files) {
  const redo = async () => (await act(pane, "redo", { turns })) && { happened: "They are back." };
  const news = h("p", {}, `Its changes to ${literal(excerpt(files.join(", "), 80)) || "files"} were undone.`);
  return h("div.notice.busy", {}, news, h("div.buttons", {}, canAct() && button("Redo", redo)));
}
