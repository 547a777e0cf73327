// A pane's turns: fetching the latest first, and showing one.

import { at, get } from "../api.js";
import { h } from "../dom.js";
import { date } from "../format.js";
import { markdown } from "../markdown.js";
import { facts, failure, link, spending, workFacts } from "../status.js";

/**
 * The last turns before an id, or before the end, oldest first. Each has only its last step.
 * @param {string} pane @param {number | null} id @param {number} limit @returns {Promise<Turn[]>}
 */
export function turnsBefore(pane, id, limit) {
  return get(at(pane, `turns?before=${id ?? Number.MAX_SAFE_INTEGER}&limit=${limit}&steps=1`));
}

/** @param {Turn} turn @param {Child} [steps] */
export function turnView(turn, steps) {
  const diff = !!turn.changes?.files && h("a", { href: link(turn.pane, `review?turn=${turn.id}`) }, "See its changes");
  const cut = turn.outcome === "interrupted" && "interrupted";
  return h(
    "article.turn",
    {},
    h("p.said", {}, turn.prompt),
    steps,
    turn.reply && markdown(turn.reply),
    turn.notices.map((notice) => h("p.notice", {}, notice)),
    turn.error && failure(turn.error),
    turn.outcome && facts(date(turn.ended_at ?? turn.started_at), cut, spending(turn), ...workFacts(turn), diff),
  );
}
