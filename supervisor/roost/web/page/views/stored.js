// A session that a search has found, as its CLI stored it. No pane need have it.

import { get } from "../api.js";
import { h, list, show } from "../dom.js";
import { date } from "../format.js";
import { keepFresh } from "../fresh.js";
import { canAct, watch } from "../live.js";
import { markdown } from "../markdown.js";
import { reveal, turnMatched } from "../match.js";
import { facts, failure, holderOf, link, spending } from "../status.js";
import { backButton, button } from "../widgets.js";

const PAGE = 30;

/** @param {Visit} visit */
export function stored({ query, from, signal }) {
  const [vendor, session, machine] = [query.get("vendor") ?? "", query.get("session") ?? "", query.get("machine")];
  const [about, control, earlier, drawn, later] = [h("div"), h("div"), h("div"), h("div.stack.loose"), h("div")];
  /** @type {Schemas["Exchange"][]} */
  let turns = [];
  let [start, end] = [0, 0];
  const showTurns = () => {
    list(drawn, turns.slice(start, end), exchange);
    show(earlier, start > 0, () => button("Show earlier turns", showEarlier, ".quiet.full"));
    show(later, end < turns.length, () => button("Show later turns", showLater, ".quiet.full"));
  };
  const showEarlier = () => {
    const anchor = drawn.children[0];
    const { top } = anchor.getBoundingClientRect();
    start = Math.max(0, start - PAGE);
    showTurns();
    scrollBy(0, anchor.getBoundingClientRect().top - top);
  };
  const showLater = () => {
    end += PAGE;
    showTurns();
  };
  /** @param {Schemas["Transcript"]} transcript */
  const draw = (transcript) => {
    const [opening, match] = [!turns.length, Math.max(0, turnMatched(transcript.turns, query))];
    if (opening) [start, end] = [Math.max(0, match - PAGE / 2), match + PAGE / 2];
    turns = transcript.turns;
    show(about, { cwd: transcript.cwd }, ({ cwd }) => facts(vendor, machine, cwd));
    showTurns();
    if (opening && turns.length) reveal(drawn.children[match - start], query);
  };
  const named = new URLSearchParams({ vendor, session, ...(machine && { machine }) });
  const status = keepFresh(signal, { kinds: /^machine\.connected/, load: () => get(`/v1/transcript?${named}`), draw });
  watch(signal, () => {
    const holder = holderOf({ vendor, session, machine })?.name;
    const offer = holder ? ["Open", link(holder)] : canAct() && ["Resume…", `#/start?${query}`];
    show(control, offer, ([label, href]) => h("a.button.primary", { href }, label));
  });
  const title = h("div.title", {}, h("h1", {}, "A stored session"), about);
  return h(
    "div.agent",
    { "data-view": "" },
    h("div.top", {}, h("div.bar", {}, backButton(from), title, control)),
    h("div.body", {}, h("div.stack.flow", {}, status, earlier, drawn, later)),
  );
}

/** @param {Schemas["Exchange"]} turn */
function exchange(turn) {
  return h(
    "article.turn",
    {},
    h("p.said", {}, turn.prompt),
    turn.reply && markdown(turn.reply),
    turn.error && failure(turn.error),
    facts(turn.started_at && date(turn.started_at), turn.outcome === "interrupted" && "interrupted", spending(turn)),
  );
}
