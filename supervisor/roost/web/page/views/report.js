// What each pane did in a period, and what it needs, as `roost report` has it.

import { get } from "../api.js";
import { h } from "../dom.js";
import { date, excerpt, literal, plural, span } from "../format.js";
import { freshView } from "../fresh.js";
import { live } from "../live.js";
import { badge, facts, link, mark, spending, stuckScreen, workFacts } from "../status.js";
import { empty } from "../widgets.js";
import { pullLine } from "./pulls.js";
import { needsYou, taskCard } from "./tasks.js";

const REST = 5000;
const OPEN_UP_TO = 3; // turns; more are folded away

/** @param {AbortSignal} signal @param {number} since */
export function report(signal, since) {
  /** @returns {Promise<[PaneReport[], Task[]]>} */
  const load = () => Promise.all([get(`/v1/report?since=${since}`), get("/v1/tasks")]);
  const kinds = /^(pane|turn|task|check|landing)\./;
  return freshView(signal, { kinds, rest: REST, load }, ([panes, tasks]) => cards(panes, tasks, since));
}

/** @param {PaneReport[]} panes @param {Task[]} all @param {number} since */
function cards(panes, all, since) {
  const tasks = [...all.filter(needsYou), ...all.filter((task) => task.state === "done" && task.changed_at >= since)];
  return panes.length || tasks.length
    ? [...tasks.map(taskCard), ...panes.map(card)]
    : empty("Nothing to report", "No agent did anything in this period.");
}

/** @param {PaneReport} done */
function card(done) {
  const pane = done.removed ? undefined : live.panes.get(done.pane);
  const waited = done.waits.reduce((sum, wait) => sum + (wait.until ?? Date.now() / 1000) - wait.since, 0);
  const title = h(
    "header",
    {},
    h("h2", {}, done.removed ? done.pane : h("a", { href: link(done.pane) }, done.pane)),
    done.removed ? h("small", {}, "removed") : badge(pane ? mark(pane) : done.state),
  );
  const about = facts(
    done.vendor,
    done.branch,
    ...workFacts(done),
    spending(done),
    waited >= 60 && `waited ${span(waited)}`,
  );
  const turns = h(
    "details.brief",
    { open: done.turns.length <= OPEN_UP_TO },
    h("summary", {}, plural(done.turns.length + done.earlier_turns, "turn")),
    done.earlier_turns > 0 && h("small", {}, `The first ${done.earlier_turns} are left out.`),
    done.turns.map(line),
  );
  const needs = done.needs.map((need) => h("p.notice", {}, literal(need)));
  return h(
    "article.card",
    {},
    h("div", {}, title, about),
    needs,
    !!done.screen && stuckScreen(done.pane, done.screen),
    done.landings.map(landed),
    done.pulls.map(pullLine),
    done.turns.length > 0 && turns,
  );
}

/** @param {Landing} landing */
function landed({ branch, base, commit, why, phase, asked_at }) {
  const otherwise = why ? `Not landed. ${why}` : `Landing: ${phase}`;
  const outcome = commit ? `Landed on ${base} as ${commit.slice(0, 8)}` : otherwise;
  return facts(date(asked_at), branch, outcome);
}

/** @param {Turn} turn */
function line(turn) {
  const outcome = h(turn.outcome === "failed" ? "span.bad" : "span", {}, turn.outcome ?? "running");
  return h(
    "div",
    {},
    h("strong", {}, excerpt(turn.prompt, 100)),
    h("p", {}, excerpt(turn.reply ?? (turn.error?.said || turn.error?.fix || ""), 200)),
    facts(date(turn.started_at), outcome, ...workFacts(turn)),
  );
}
