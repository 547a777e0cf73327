// Searching every CLI's stored conversations.

import { get } from "../api.js";
import { h } from "../dom.js";
import { date, folderName } from "../format.js";
import { freshView } from "../fresh.js";
import { live } from "../live.js";
import { facts, link } from "../status.js";
import { empty, form, heading } from "../widgets.js";

/** @param {Visit} visit */
export function search({ query, signal }) {
  const words = query.get("q")?.trim() ?? "";
  const box = h("input", {
    type: "search",
    value: words,
    "aria-label": "Words to find",
    placeholder: "Words to find",
    autofocus: !words,
  });
  const go = () => location.assign(`#/search?${new URLSearchParams({ q: box.value })}`);
  const results = words
    ? freshView(signal, { load: () => get(`/v1/search?${new URLSearchParams({ q: words })}`) }, (hits) =>
        found(words, hits),
      )
    : empty("Search the history", "It has the prompts and replies of every agent, in roost or not.");
  return [
    heading("Search"),
    h("div.stack", {}, form(go, ".composer", box, h("button.button.primary", {}, "Search")), results),
  ];
}

/** @param {string} words @param {Hit[]} hits */
function found(words, hits) {
  if (!hits.length) return empty("Nothing found", "Try fewer or other words.");
  const wanted = new RegExp(`(${words.match(/[\p{L}\p{N}]+/gu)?.join("|") ?? "$^"})`, "iu");
  return h(
    "div.rows",
    {},
    hits.map((hit) => row(hit, wanted)),
  );
}

/** @param {Hit} hit @param {RegExp} wanted */
function row({ vendor, session, cwd, at, snippet }, wanted) {
  const pane = [...live.panes.values()].find((each) => each.session === session && each.vendor === vendor);
  const marked = snippet.split(wanted).map((part, index) => (index % 2 ? h("mark", {}, part) : part));
  const about = facts(pane && h("strong", {}, pane.name), vendor, cwd && folderName(cwd), at && date(at));
  if (pane) return h("a.row", { href: link(pane.name) }, h("p", {}, marked), about);
  return h("div.row", {}, h("p", {}, marked), about, facts(h("code", {}, `roost resume ${vendor} ${session}`)));
}
