// Searching every CLI's stored conversations.

import { get } from "../api.js";
import { fill, h, list, show } from "../dom.js";
import { date } from "../format.js";
import { keepFresh } from "../fresh.js";
import { live, watch } from "../live.js";
import { patternOf } from "../match.js";
import { facts, holderOf, link, projectName } from "../status.js";
import { button, empty, form, heading } from "../widgets.js";
import { stored } from "./stored.js";

const PAGE = 20;
const MOST = 999; // the route gives one more, which tells whether there are more

/** @param {Visit} visit */
export function search(visit) {
  if (visit.parts.length) return stored(visit);
  const words = visit.query.get("q")?.trim() ?? "";
  const box = h("input", {
    type: "search",
    value: words,
    "aria-label": "Words to find",
    placeholder: "Words to find",
    autofocus: !words,
  });
  const go = () => location.assign(`#/search?${new URLSearchParams({ q: box.value })}`);
  const found = words
    ? results(words, visit.signal)
    : empty("Search the history", "It has the prompts and replies of every agent, in roost or not.");
  return [
    heading("Search"),
    h("div.stack", {}, form(go, ".composer", box, h("button.button.primary", {}, "Search")), found),
  ];
}

/** @param {string} words @param {AbortSignal} signal */
function results(words, signal) {
  const [lost, rows, status, rest] = [h("div"), h("div.rows"), h("div"), h("div")];
  let round = new AbortController();
  /** @type {Hit[]} */
  let shown = [];
  const showRows = () => {
    const places = shown.flatMap(({ machine, cwd }) => (cwd ? { machine: machine ?? null, path: cwd } : []));
    const each = shown.map((hit) => ({
      ...hit,
      pane: holderOf(hit)?.name,
      place: hit.cwd ? projectName({ machine: hit.machine ?? null, path: hit.cwd }, places) : hit.machine,
    }));
    list(rows, each, (hit) => row(hit, words));
  };
  /** @param {number} limit */
  const fetchUpTo = (limit) => {
    round.abort();
    round = new AbortController();
    history.replaceState({ ...history.state, limit }, ""); // Back finds as many
    /** @param {Hit[]} hits */
    const draw = (hits) => {
      shown = hits.slice(0, limit);
      showRows();
      show(rest, { limit, count: hits.length }, ({ count }) => {
        if (count <= limit) return count ? h("div") : empty("Nothing found", "Try fewer or other words.");
        if (limit === MOST) return h("small", {}, "There are more. Add a word to narrow the search.");
        return button("Show more", () => fetchUpTo(Math.min(2 * limit, MOST)), ".quiet.full");
      });
    };
    const load = () => get(`/v1/search?${new URLSearchParams({ q: words, limit: String(limit + 1) })}`);
    rest.replaceChildren();
    fill(status, keepFresh(AbortSignal.any([signal, round.signal]), { kinds: /^machine\.connected/, load, draw }));
  };
  fetchUpTo(history.state?.limit ?? PAGE);
  watch(signal, () => {
    showRows();
    const away = [...live.panes.values()].flatMap((pane) => (pane.phase === "unreachable" && pane.machine) || []);
    show(lost, [...new Set(away)].join(", "), (names) =>
      h("p.notice", {}, `No word from ${names}, so it is left out.`),
    );
  });
  return [lost, rows, status, rest];
}

/** @param {Hit & {pane?: string, place?: string}} hit @param {string} words */
function row({ vendor, account, session, machine, at, snippet, pane, place }, words) {
  const query = new URLSearchParams({ q: words, snippet, at: String(at), vendor, session });
  if (account) query.set("account", account);
  if (machine) query.set("machine", machine);
  const marked = snippet.split(patternOf(words)).map((part, index) => (index % 2 ? h("mark", {}, part) : part));
  return h(
    "a.row",
    { href: `${pane ? `${link(pane)}/` : "#/search/stored"}?${query}` },
    h("p", {}, marked),
    facts(pane && h("strong", {}, pane), vendor, place, at && date(at)),
  );
}
