// What needs the person: questions, and then turns that have ended unseen. Each group has its oldest first.

import { act, actAsShown } from "../actions.js";
import { h, show, whenNear } from "../dom.js";
import { advice, age, ending, plural } from "../format.js";
import { keepFresh } from "../fresh.js";
import { canAct, live, watch } from "../live.js";
import { markdown } from "../markdown.js";
import { discard, orphans, outbox } from "../outbox.js";
import { answeredElsewhere, question } from "../question.js";
import { rows, steady } from "../rows.js";
import { badge, facts, failure, link, mark, needy, projectName, projectOf, workFacts } from "../status.js";
import { button, empty, heading } from "../widgets.js";
import { controls, needsOf, trouble } from "./needs.js";
import { followTasks, needsYou, taskRows } from "./tasks.js";
import { turnsBefore } from "./turns.js";

const STAY = 30_000; // ms for which a card stays, if what was done to it can be taken back
const LONGEST_REPLY = 500; // characters

/** `#/inbox/PANE`, which a notification opens, goes to that pane's card. @param {Visit} visit */
export function inbox({ parts: [wanted], signal }) {
  const [lost, cards, taskCards, unsent, rest] = [h("div"), h("div.stack"), h("div.stack"), h("div.stack"), h("div")];
  const gone =
    wanted &&
    !live.panes.get(wanted)?.task &&
    !live.panes.get(wanted)?.ask &&
    h("p.notice", {}, `That question of ${wanted} is no longer open.`);
  const view = h("div.stack", {}, gone, lost, cards, taskCards, unsent, rest);
  const showCards = rows(cards, (/** @type {ReturnType<typeof gist>} */ pane) => card(pane, signal), {
    stay: STAY,
    ended: answeredElsewhere,
  });
  const [showTasks, showUnsent] = [taskRows(taskCards), rows(unsent, orphanCard, { stay: STAY })];
  followTasks(signal, (tasks) => {
    showTasks(tasks.filter(needsYou));
    rest.hidden = tasks.some(needsYou);
  });
  outbox.addEventListener("change", () => showUnsent(orphans()), { signal });
  watch(signal, () => {
    const panes = needy(live.panes.values())
      .filter((pane) => !["stuck", "ready"].includes(mark(pane))) // its task has a card
      .sort((a, b) => Number(!a.ask) - Number(!b.ask));
    showCards(panes.map(gist));
    showUnsent(orphans());
    const all = [...live.panes.values()];
    show(
      rest,
      !panes.length &&
        !orphans().length && { all: all.length, working: all.filter((pane) => pane.state === "working").length },
      calm,
    );
    const unheard = new Set(
      all.filter((pane) => pane.phase === "unreachable").map((pane) => pane.machine ?? pane.name),
    );
    show(lost, [...unheard].join(", "), (names) =>
      h("p.notice", {}, `No word from ${names}. Questions there are not shown.`),
    );
    steady(view);
  });
  const resized = new ResizeObserver(() => steady(view));
  resized.observe(view);
  signal.addEventListener("abort", () => resized.disconnect());
  requestAnimationFrame(() => [...cards.children].find((each) => each.ariaLabel === wanted)?.scrollIntoView());
  return [heading("Inbox"), view];
}

/** Only what its card shows. @param {Pane} pane */
function gist(pane) {
  const { id, vendor, since, unseen, earlier_error: earlier, changes, check, conflicts, pr } = pane;
  const about = { key: id, vendor, since, word: mark(pane), project: projectName(projectOf(pane)) };
  const ended = pane.ask ? null : { unseen, earlier, changes, check, conflicts, pr };
  return { .../** @type {import("./needs.js").Needs} */ (needsOf(pane)), ...about, ended };
}

/** @param {ReturnType<typeof gist>} pane @param {AbortSignal} signal */
function card(pane, signal) {
  const { name, vendor, since, ask, word, project, ended } = pane;
  const top = h("header", {}, h("h2", {}, h("a", { href: link(name) }, name)), badge(word), age(since));
  const about = facts(vendor, project, ...(ended ? workFacts(ended) : []));
  const element = h("article.card", { "aria-label": name, "data-mark": word }, h("div", {}, top, about));
  if (ask) {
    element.append(question(pane, ask));
    return element;
  }
  const said = h("div.stack", {}, ended?.earlier && h("p", {}, "An earlier turn failed."), trouble(pane, true));
  const open = h("a.button", { href: link(name) }, "Open");
  if (word === "halted") {
    const unfollow = () => act(pane, "pr/unfollow").then(() => ({ happened: "It is no longer followed." }));
    const toPush = h("a.button.primary", { href: link(name, "review") }, "Review, to push");
    said.append(h("p.notice", {}, advice(ended?.pr?.why ?? "", true)));
    element.append(said, controls(pane, toPush, canAct() && button("Stop following", unfollow), open));
    return element;
  }
  if (ended?.earlier) said.append(failure(ended.earlier));
  if (!said.firstChild) {
    const drawn = new AbortController();
    /** @param {Turn[]} turns */
    const draw = ([turn]) => {
      drawn.abort();
      if (turn?.reply) said.append(markdown(ending(turn.reply, LONGEST_REPLY))); // which is where it asks, or sums up
      if (canAct() && /\?\W*$/.test(turn?.reply?.slice(-20) ?? "")) open.textContent = "Reply";
    };
    const load = () => turnsBefore(name, null, 1);
    whenNear(element, () => keepFresh(AbortSignal.any([signal, drawn.signal]), { load, draw }));
  }
  const dismiss = async () => {
    await actAsShown(pane, "seen");
    return { happened: "Dismissed.", back: button("Undo", undo, ".quiet") };
  };
  const undo = async () => {
    await actAsShown(pane, "unseen", { outcome: ended?.unseen });
    return { happened: "It is back." };
  };
  const review = !!ended?.changes?.files && h("a.button", { href: link(name, "review") }, "Review");
  element.append(said, controls(pane, canAct() && !pane.hold && button("Dismiss", dismiss), open, review));
  return element;
}

/** @param {import("../outbox.js").Unsent} prompt */
function orphanCard(prompt) {
  const { pane, text } = prompt;
  const copy = () => navigator.clipboard.writeText(text).then(() => ({ happened: "Copied." }));
  const throwAway = () => {
    const restore = discard(prompt);
    return { happened: "Discarded.", back: button("Undo", () => restore() ?? { happened: "It is back." }, ".quiet") };
  };
  return h(
    "article.card",
    { "aria-label": `Written for ${pane}` },
    h("p", {}, `You wrote this for ${pane}, which has been removed.`),
    h("p.said", {}, text),
    h("div.buttons.actions.wide", {}, isSecureContext && button("Copy", copy), button("Discard", throwAway)),
  );
}

/** @param {{all: number, working: number}} agents */
function calm({ all, working }) {
  const hint = working ? `${plural(working, "agent")} at work.` : "Questions and finished work will appear here.";
  return empty("Nothing needs you", hint, h("a.button", { href: "#/agents" }, all ? "See all agents" : "Agents"));
}
