// What each pane did in a period, and what it needs, as `roost report` has it.

import { remedies } from "../actions.js";
import { get } from "../api.js";
import { h, list, show } from "../dom.js";
import { advice, date, dollars, excerpt, literal, plural, span } from "../format.js";
import { keepFresh } from "../fresh.js";
import { live } from "../live.js";
import { badge, facts, link, mark, spending, stuckScreen, workFacts } from "../status.js";
import { empty, figures } from "../widgets.js";
import { pullLine } from "./pulls.js";
import { needsYou, taskCard } from "./tasks.js";

const REST = 5000;
const OPEN_UP_TO = 3; // turns or denials; more are folded away
/** @type {Record<string, string>} */
const WAITED_FOR = {
  limit: "a limit",
  budget: "its budget",
  failure: "a failure",
  screen: "an unknown screen",
  draft: "a draft",
  uncertain: "an uncertain prompt",
  refused: "a refused prompt",
  question: "an answer",
};

/** @param {AbortSignal} signal @param {number} since */
export function report(signal, since) {
  const [summary, taskCards, cards] = [h("div"), h("div.stack"), h("div.stack")];
  const status = keepFresh(signal, {
    kinds: /^(pane|turn|task|check|landing|call|machine)\./,
    rest: REST,
    /** @returns {Promise<[PaneReport[], Task[]]>} */
    load: () => Promise.all([get(`/v1/report?since=${since}`), get(`/v1/tasks?since=${since}`)]),
    draw: ([panes, all]) => {
      const changed = all.filter((task) => !needsYou(task) && task.state !== "waiting" && task.changed_at >= since);
      const tasks = [...all.filter(needsYou), ...changed];
      show(summary, totalsOf(panes, tasks), (each) =>
        each.none ? empty("Nothing to report", "No agent did anything in this period.") : totals(each),
      );
      list(taskCards, tasks, taskCard);
      list(cards, panes.map(withPresent), card);
    },
  });
  return [status, summary, taskCards, cards];
}

/** @param {PaneReport[]} panes @param {Task[]} tasks */
function totalsOf(panes, tasks) {
  const turns = panes.flatMap((pane) => pane.turns);
  const costs = panes.flatMap((pane) => pane.cost ?? []);
  const byOutcome = Map.groupBy(turns, (turn) => turn.outcome ?? "running");
  return {
    none: !panes.length && !tasks.length,
    turns: turns.length,
    outcomes: [...byOutcome].map(([outcome, each]) => `${each.length} ${outcome}`).join(", "),
    cost: costs.length ? dollars(costs.reduce((sum, cost) => sum + cost)) : "–",
    unpriced: panes.reduce((sum, pane) => sum + pane.unpriced_calls, 0),
    needy: [
      ...new Set([
        ...panes.flatMap((pane) => (pane.needs.length ? pane.pane : [])),
        ...tasks.filter(needsYou).map((task) => task.pane ?? task.name),
      ]),
    ],
  };
}

/** @param {ReturnType<typeof totalsOf>} totals */
function totals({ turns, outcomes, cost, unpriced, needy }) {
  const counted = figures([
    [String(turns), "turns"],
    [cost, "at list prices"],
    [String(needy.length), "need you"],
  ]);
  const unknown = unpriced && `No price for ${plural(unpriced, "call")}`;
  return h("div.stack", {}, counted, facts(outcomes, unknown, needy.length && `Waiting: ${needy.join(", ")}`));
}

/** A report, with what its pane now offers. @param {PaneReport} done */
function withPresent(done) {
  const pane = done.removed ? undefined : live.panes.get(done.pane);
  const { name, stamp, actions, failed_prompt, budget, hold } = pane ?? { name: done.pane, stamp: null };
  return { done, word: pane ? mark(pane) : done.state, needy: { name, stamp, actions, failed_prompt, budget, hold } };
}

/** @param {ReturnType<typeof withPresent>} report */
function card({ done, word, needy }) {
  const title = h(
    "header",
    {},
    h("h2", {}, done.removed ? done.pane : h("a", { href: link(done.pane) }, done.pane)),
    done.removed ? h("small", {}, "removed") : badge(word),
  );
  const about = facts(
    done.account ? `${done.vendor}:${done.account}` : done.vendor,
    done.branch ?? done.cwd,
    done.queued && `${done.queued} queued`,
    ...workFacts(done),
    spending(done),
  );
  const turns = h(
    "details.brief",
    { open: done.turns.length <= OPEN_UP_TO },
    h("summary", {}, plural(done.turns.length + done.earlier_turns, "turn")),
    done.earlier_turns > 0 && h("small", {}, `The first ${done.earlier_turns} are left out.`),
    done.turns.map(line),
  );
  const denials = h(
    "details.brief",
    { open: done.denials.length <= OPEN_UP_TO },
    h("summary", {}, plural(done.denials.length, "denial")),
    done.denials.map(({ command, by, rule, at }) =>
      h("div", {}, h("code", {}, literal(command)), facts(date(at), `Denied by ${by}`, rule)),
    ),
  );
  const buttons = remedies(needy);
  const open = h("a.button", { href: link(done.pane) }, "Open");
  const next = done.screen ? stuckScreen(done.pane, done.screen) : h("div.actions.wide", {}, buttons, open);
  return h(
    "article.card",
    { "aria-label": done.pane },
    h("div", {}, title, about),
    done.needs.map((need) => h("p.notice", {}, advice(literal(need), buttons.length > 0 && !need.startsWith("`")))),
    !done.removed && done.needs.length > 0 && next,
    done.landings.map(landed),
    done.pulls.map(pullLine),
    done.turns.length > 0 && turns,
    done.denials.length > 0 && denials,
    done.waits.length > 0 && facts(...waited(done.waits)),
    done.moved_to && h("p", {}, "Its work moved to ", h("a", { href: link(done.moved_to) }, done.moved_to), "."),
  );
}

/** @param {PaneReport["waits"]} waits */
function waited(waits) {
  return [...Map.groupBy(waits, ({ kind }) => kind)].map(([kind, each]) => {
    const seconds = each.reduce((sum, { since, until }) => sum + (until ?? Date.now() / 1000) - since, 0);
    return `Waited ${seconds < 60 ? `${Math.round(seconds)}s` : span(seconds)} for ${WAITED_FOR[kind] ?? kind}`;
  });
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
