// A pane's turns, its open question, its queue, and a box to write in.

import { actAsShown, identity } from "../actions.js";
import { at, get } from "../api.js";
import { liveDoing } from "../doing.js";
import { h, list, show } from "../dom.js";
import { advice, literal } from "../format.js";
import { keepFresh } from "../fresh.js";
import { canAct, live, watch } from "../live.js";
import { answeredElsewhere, question, revoker } from "../question.js";
import { rows, steady } from "../rows.js";
import { failure } from "../status.js";
import { button, empty } from "../widgets.js";
import { controls, needsOf, trouble } from "./needs.js";
import { keepPlace } from "./place.js";
import { queueOf } from "./queue.js";
import { stepFolds } from "./steps.js";
import { turnsBefore, turnView } from "./turns.js";

const PAGE = 30;
const EARLIER = 100;

/** @param {Pane} pane @param {Visit} visit */
export function conversation(pane, visit) {
  const [{ name }, { signal }] = [pane, visit];
  const [earlier, history, now] = [h("div"), h("div.stack.loose"), h("div")];
  const flow = h("div.stack.flow", {}, earlier, history, approvals(pane, signal), liveDoing(name, signal), now);
  const folds = stepFolds(signal);
  const place = keepPlace(pane, flow, visit);
  const queue = queueOf(pane, signal, place.toEnd);
  flow.append(...queue.lists);
  /** @type {Turn[]} */
  let turns = [];
  let more = false;

  const showTurns = () => {
    list(history, turns.map(folds.take), (turn) => turnView(turn, folds.of(turn)));
    place.arrive(turns, history);
    show(earlier, !turns.length ? "none" : more && "more", (what) =>
      what === "more"
        ? button("Show earlier turns", loadEarlier, ".quiet.full")
        : empty("No turns yet", "What you send, and each reply, will appear here."),
    );
  };
  const loadEarlier = async () => {
    const page = await turnsBefore(name, turns[0].id, EARLIER);
    const anchor = history.children[0];
    const top = anchor.getBoundingClientRect().top;
    [turns, more] = [[...page, ...turns], page.length > 0];
    showTurns();
    scrollBy(0, anchor.getBoundingClientRect().top - top);
  };
  /** @param {Turn[]} page */
  const joins = (page) => turns.some((turn) => turn.id === page[0]?.id);
  const status = keepFresh(signal, {
    pane: name,
    kinds: /^(?!usage|gateway|pane\.seen)/,
    load: async () => {
      /** @type {[Turn[], Prompt[]]} */
      const [page, prompts] = await Promise.all([
        turnsBefore(name, null, PAGE).then(place.reachBack),
        get(at(name, "prompts")),
      ]);
      const older = page.length > 0 && !joins(page) && (await turnsBefore(name, page[0].id, 1)).length > 0;
      return { page, prompts, older };
    },
    draw: ({ page, prompts, older }) => {
      if (joins(page)) turns = [...turns.filter((turn) => turn.id < page[0].id), ...page];
      else [turns, more] = [page, older];
      showTurns();
      queue.show(prompts);
    },
  });
  flow.prepend(status);

  const showNow = rows(now, (/** @type {Parameters<typeof present>[0] & {key: 0}} */ it) => present(it), {
    ended: answeredElsewhere,
  });
  watch(signal, () => {
    const latest = live.panes.get(name) ?? pane;
    showNow([{ ...needsOf(latest), state: latest.state, task: latest.task, machine: latest.machine, key: 0 }]);
    steady(flow);
  });
  return [flow, queue.composer];
}

/** What the agent is doing now, or needs. @param {import("./needs.js").Needs & Partial<Pick<Pane, "state" | "task" | "machine">>} pane */
function present(pane) {
  const { ask, state, hold, lost, retrying, actions, task } = pane;
  if (ask) return h("div.card", { "data-mark": "asking" }, question(pane, ask));
  if (!lost && (task?.state === "stuck" || task?.state === "ready")) {
    const why = h("p.notice", {}, `Its task is ${task.state}. `, advice(task.why ?? "", true));
    const href = pane.machine ? "#/inbox" : `#/tasks/${encodeURIComponent(task.name)}`; // the board is this machine's
    return h("div.stack", {}, why, h("div.buttons.actions.wide", {}, h("a.button.primary", { href }, "See the task")));
  }
  if (state === "working" && !lost) {
    const word = retrying ? `Its calls are refused. Retry ${retrying.attempts}…` : "Working…";
    const interrupt = canAct() && button("Interrupt", () => actAsShown(pane, "interrupt"));
    return h("div.busy", {}, h("span.badge", { "data-mark": "working" }, word), interrupt);
  }
  if (state === "exited") {
    return pane.error ? failure(pane.error) : h("p.notice", {}, "It is not running. Resume it to go on.");
  }
  if (hold?.kind === "uncertain" || hold?.kind === "refused") return h("div"); // the prompt's own row has its buttons
  return hold || lost || pane.moved_to || actions?.length
    ? h("div.stack", {}, trouble(pane, false), controls(pane))
    : h("div");
}

/** What was approved for good, with the way back. @param {Pane} pane @param {AbortSignal} signal */
function approvals(pane, signal) {
  const listed = h("div.stack");
  const element = h("details.allowed", { hidden: true }, h("summary", {}, "Always allowed"), listed);
  const showAll = rows(listed, (/** @type {Schemas["Allowed"] & {key: string}} */ { id, text, kind }) =>
    h(
      "div.busy",
      {},
      h("pre", {}, literal(text)),
      h("div.buttons", {}, canAct() && revoker(identity(pane), id, kind === "host")),
    ),
  );
  keepFresh(signal, {
    pane: pane.name,
    kinds: /^(ask\.answered|approval\.)/,
    load: () => get(at(pane.name, "allowed")),
    draw: (/** @type {Schemas["Allowed"][]} */ allowed) => {
      showAll(allowed.map((each) => ({ ...each, key: each.id })));
      element.hidden = !listed.children.length;
    },
  });
  return element;
}
