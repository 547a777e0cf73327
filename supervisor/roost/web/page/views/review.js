// A pane's work, whole or one turn's: its check, its diff by file, and what can be done with it.

import { at, get, post } from "../api.js";
import { h, list, show } from "../dom.js";
import { excerpt, lineCounts, literal, plural } from "../format.js";
import { keepFresh } from "../fresh.js";
import { canAct, live, watch } from "../live.js";
import { byFile, parse, patchView } from "../patch.js";
import { facts, link } from "../status.js";
import { button, confirm, empty, toast } from "../widgets.js";
import { commenting } from "./comments.js";
import { fixButton, land, landingView, lastLanding } from "./landing.js";
import { turnsBefore } from "./turns.js";

const TURNS = 100; // the latest, of which those that changed files are offered

/** @param {Pane} pane @param {Visit} visit */
export function review(pane, { query, signal }) {
  const { name } = pane;
  const turn = Number(query.get("turn")) || null;
  const scope = h("select", { "aria-label": "Which changes" });
  const [undone, warnings, checked, outcome, files] = [h("div"), h("div"), h("div"), h("div.stack"), h("div.stack")];
  const summary = h("div");
  const comments = commenting(name, files);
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
        get(at(name, turn ? `diff?turn=${turn}` : `diff?shown=${!document.hidden}`)),
        turnsBefore(name, null, TURNS),
      ]),
    draw: ([diff, turns]) => {
      revision = diff.revision;
      comments.show(diff.comments);
      const offered = turns.filter((each) => each.changes?.files).map(({ id, prompt }) => ({ id, prompt }));
      if (turn && !offered.some(({ id }) => id === turn)) offered.unshift({ id: turn, prompt: "an earlier one" });
      list(scope, [null, ...offered.reverse()], (each) =>
        h(
          "option",
          { value: each?.id ?? "", selected: each?.id === turn },
          each ? `Turn: ${excerpt(each.prompt, 60)}` : "All its work",
        ),
      );
      if (turn) show(checked, turns.find(({ id }) => id === turn)?.check, (check) => checkView(name, check));
      show(undone, turns.findLast((each) => each.changes?.files)?.undone, () => redoNotice(name));
      const patches = byFile(diff.patch);
      show(summary, { ...diff, patch: "" }, overview);
      list(
        files,
        diff.files.map((file, index) => ({ file, patch: patches[index] ?? "" })),
        ({ file, patch }) => fileView(file, patch, comments),
      );
    },
  });
  if (!turn && pane.branch) {
    keepFresh(signal, {
      pane: name,
      kinds: /^(landing|work)\./,
      load: () => lastLanding(name),
      draw: (landing) => show(outcome, landing, (each) => landingView(name, each)),
    });
  }
  watch(signal, () => {
    if (!turn) show(checked, live.panes.get(name)?.check, (check) => checkView(name, check));
    list(warnings, live.panes.get(name)?.warnings ?? [], (text) => h("p.notice", {}, text));
  });
  const check = async () => toast((await post(at(name, "check"))).passed ? "The check passed." : "The check failed.");
  const actions = h(
    "div.actions.wide",
    {},
    button("Run check", check),
    button(turn ? "Undo from here" : "Undo last turn", () => undo(name, turn)),
    !turn && pane.branch && button("Land", () => land(name, revision), ".primary"),
  );
  return [
    h("div.stack.flow", {}, scope, canAct() && [actions, undone], outcome, warnings, checked, status, summary, files),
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

/** @param {ChangedFile} file @param {string} patch @param {ReturnType<typeof commenting>} comments */
function fileView(file, patch, comments) {
  const path = h("span.path", {}, literal(file.was ? `${file.was} → ${file.path}` : file.path));
  const title = h("summary", {}, path, file.status !== "modified" && h("small", {}, file.status), lineCounts(file));
  const lines = parse(patch).filter(
    ({ kind, text }) => kind !== "note" || !/^(diff |index |--- |\+\+\+ |\w+ file mode 100644|$)/.test(text),
  );
  const view = patchView(lines, canAct() ? (line, row) => comments.adorn(file.path, line, row) : undefined);
  return h("details.file", { open: file.status !== "deleted" }, title, view);
}

/** @param {string} name @param {Check} check */
function checkView(name, { passed, command, output, exit_code }) {
  const verdict = passed ? h("strong.good", {}, "✓ Check passed") : h("strong.bad", {}, "✗ Check failed");
  const how = !passed && h("small", {}, exit_code === null ? "out of time" : `exit ${exit_code}`);
  return h(
    "details.file",
    { open: !passed },
    h("summary", {}, verdict, h("span.path", {}, command), how),
    h("pre.output", { tabindex: 0 }, output || "It printed nothing."),
    !passed && canAct() && fixButton(name, "check"),
  );
}

/** @param {string} name @param {number | null} turn */
async function undo(name, turn) {
  /** @type {Undone} */
  const plan = await post(at(name, "undo"), { turn, dry_run: true });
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
    await post(at(name, "undo"), { turn: Math.min(...plan.turns), revision: plan.revision });
  }
}

/** @param {string} name */
function redoNotice(name) {
  const redo = button("Redo", () => post(at(name, "redo")));
  return h("div.notice.busy", {}, h("p", {}, "Its last changes were undone."), redo);
}
