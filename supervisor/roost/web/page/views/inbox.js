// What needs the person: questions, and then turns that have ended unseen. Each group has its oldest first.

import { at, post } from "../api.js";
import { h, list, show, whenNear } from "../dom.js";
import { age, excerpt, plural } from "../format.js";
import { canAct, live, watch } from "../live.js";
import { markdown } from "../markdown.js";
import { question, steady } from "../question.js";
import { badge, facts, failure, link, mark, needy, projectName, projectOf, stuckScreen, workFacts } from "../status.js";
import { button, empty, heading } from "../widgets.js";
import { followTasks, needsYou, taskCard } from "./tasks.js";
import { turnsBefore } from "./turns.js";

/** `#/inbox/PANE`, which a notification opens, goes to that pane's card. @param {Visit} visit */
export function inbox({ parts: [wanted], signal }) {
  const [lost, cards, rest] = [h("div"), h("div.stack"), h("div")];
  const gone =
    wanted &&
    !live.panes.get(wanted)?.task &&
    !live.panes.get(wanted)?.ask &&
    h("p.notice", {}, `That question of ${wanted} is no longer open.`);
  const taskCards = h("div.stack");
  const view = h("div.stack", {}, gone, lost, cards, taskCards, rest);
  followTasks(signal, (tasks) => {
    list(taskCards, tasks.filter(needsYou), taskCard);
    rest.hidden = taskCards.children.length > 0;
  });
  watch(signal, () => {
    const ownCard = (/** @type {Pane} */ pane) => pane.machine || !["stuck", "ready"].includes(mark(pane));
    const panes = needy(live.panes.values())
      .filter(ownCard)
      .sort((a, b) => Number(!a.ask) - Number(!b.ask));
    list(cards, panes.map(gist), card);
    const all = [...live.panes.values()];
    show(
      rest,
      !panes.length && { all: all.length, working: all.filter((pane) => pane.state === "working").length },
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

/** Only what its card shows, so that other changes leave a half-written answer alone. @param {Pane} pane */
function gist(pane) {
  const { name, vendor, since, ask, error, earlier_error: earlier, hold, changes, check, conflicts } = pane;
  const cutOff = pane.state === "exited" && error?.kind === "cut_off";
  const about = { name, vendor, since, ask, word: mark(pane), project: projectName(projectOf(pane)) };
  return { ...about, ended: ask ? null : { error, earlier, cutOff, hold, changes, check, conflicts } };
}

/** @param {ReturnType<typeof gist>} pane */
function card({ name, vendor, since, ask, word, project, ended }) {
  const top = h("header", {}, h("h2", {}, h("a", { href: link(name) }, name)), badge(word), age(since));
  const about = facts(vendor, project, ...(ended ? workFacts(ended) : []));
  const element = h("article.card", { "aria-label": name, "data-mark": word }, h("div", {}, top, about));
  if (ask) {
    element.append(question(name, ask));
    return element;
  }
  const said = h("div", {}, ended?.hold ? h("p.notice", {}, ended.hold.why) : ended?.error && failure(ended.error));
  if (ended?.earlier) said.append(h("p", {}, "An earlier turn failed."), failure(ended.earlier));
  if (!said.firstChild) {
    whenNear(element, async () => {
      const [turn] = await turnsBefore(name, null, 1).catch(() => []);
      if (turn?.reply) said.append(markdown(excerpt(turn.reply, 400)));
    });
  }
  const actions = h(
    "div.actions.wide",
    {},
    canAct() && !!ended?.cutOff && button("Resume", () => post(at(name, "resume")), ".primary"),
    canAct() && ended?.hold?.kind === "failure" && button("Go on", () => post(at(name, "release"))),
    canAct() && !ended?.hold && button("Dismiss", () => post(at(name, "seen"))),
    h("a.button", { href: link(name) }, "Open"),
    !!ended?.changes?.files && h("a.button", { href: link(name, "review") }, "Review"),
  );
  const screen = ended?.hold?.screen;
  element.append(said, screen === undefined ? actions : stuckScreen(name, screen));
  return element;
}

/** @param {{all: number, working: number}} agents */
function calm({ all, working }) {
  const hint = working ? `${plural(working, "agent")} at work.` : "Questions and finished work will appear here.";
  return empty("Nothing needs you", hint, h("a.button", { href: "#/agents" }, all ? "See all agents" : "Agents"));
}
