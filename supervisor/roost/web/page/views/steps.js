// A turn's steps, folded, with the words and the answers between them. They are fetched only while the fold is open.

import { at, get } from "../api.js";
import { duration, stopwatch } from "../doing.js";
import { fill, h, list, show } from "../dom.js";
import { literal, plural } from "../format.js";
import { keepFresh } from "../fresh.js";
import { button } from "../widgets.js";

const LATEST = 100;
const EARLIER = 500;
/** @type {Record<string, string>} */
const DECIDERS = { policy: " by the policy", "on-ask": " by roost", terminal: " in its terminal" };

/** The folds of a conversation. Each outlasts its turn's element, and so stays open. @param {AbortSignal} signal */
export function stepFolds(signal) {
  /** @type {Map<number, ReturnType<typeof fold>>} */
  const folds = new Map();
  return {
    /** Give a turn to its fold. Returns the rest of it, which does not change at every step. @param {Turn} turn @returns {Turn} */
    take(turn) {
      const own = folds.get(turn.id) ?? fold(turn, signal);
      folds.set(turn.id, own);
      own.update(turn);
      return { ...turn, steps: [], answers: [], usage: turn.outcome ? turn.usage : { input: 0, cached: 0, output: 0 } };
    },
    /** @param {Turn} turn */
    of: (turn) => folds.get(turn.id)?.element,
  };
}

/** @param {Turn} turn @param {AbortSignal} signal */
function fold({ id, pane, outcome }, signal) {
  const [label, earlier, rows, status] = [h("summary"), h("div"), h("ol"), h("div")];
  let [count, first, shown] = [0, 0, new AbortController()];
  /** @param {Turn} turn */
  const draw = (turn) => {
    const steps = turn.steps.filter((step) => step.number >= first);
    const answers = turn.answers.filter((answer) => first <= 1 || answer.step >= first);
    /** @param {ToolStep | TurnAnswer} each */
    const place = (each) => ("number" in each ? each.number : each.step + 0.5);
    const inOrder = [...steps, ...answers].sort((a, b) => place(a) - place(b));
    list(rows, inOrder, (each) => ("number" in each ? stepRow(each) : answerRow(each)));
    show(earlier, first > 1, () => button("Show earlier steps", () => follow(first - EARLIER), ".quiet.full"));
  };
  /** @param {number} number of the first step to show */
  const follow = (number) => {
    shown.abort();
    [first, shown] = [Math.max(1, number), new AbortController()];
    const load = () => get(at(pane, `turns?before=${id + 1}&limit=1&steps=${count - first + LATEST}`));
    const kinds = outcome ? undefined : /^turn\.(steps|ended)/;
    const source = { pane, kinds, load, draw: (/** @type {Turn[]} */ [turn]) => draw(turn), rest: 200 };
    fill(status, keepFresh(AbortSignal.any([signal, shown.signal]), source));
  };
  const toggled = () => (element.open ? follow(first || count - LATEST + 1) : shown.abort());
  /** @type {HTMLDetailsElement} */
  const element = h("details.steps", { ontoggle: toggled }, label, earlier, rows, status);
  /** @param {Turn} turn with at least its last step */
  const update = ({ steps, answers }) => {
    count = steps.at(-1)?.number ?? 0;
    label.textContent = count ? plural(count, "step") : plural(answers.length, "answer");
    element.hidden = !count && !answers.length;
  };
  return { element, update };
}

/** @param {ToolStep} step */
function stepRow({ tool, summary, state, words, started_at, ended_at }) {
  const took = ended_at == null ? stopwatch(started_at) : h("small", {}, duration(ended_at - started_at));
  const call = h("code", {}, h("b", {}, literal(tool)), " ", literal(summary));
  const ending = h("span.ending", {}, state !== "done" && h("small", {}, state), took);
  return h("li", {}, words && h("p.verbatim", {}, words), h("p.step", { "data-state": state }, call, ending));
}

/** @param {TurnAnswer} answer */
function answerRow({ question, approved, said, by }) {
  const verb = !approved ? "Denied" : said ? "Answered" : "Approved";
  const heading = h("small", {}, `${verb}${DECIDERS[by] ?? ""}: `, literal(question));
  return h("li.answer", {}, heading, said && h("p.verbatim", {}, said));
}
