// Where a conversation opens: at its end, where it was left, or at what a search has found.

import { reveal, turnMatched, turnSaying } from "../match.js";
import { steady } from "../rows.js";
import { hold, isHeld } from "../scroll.js";
import { turnsBefore } from "./turns.js";

const NEAR_END = 80; // px
const PAGE = 100;
const FARTHEST = 1000; // turns; an earlier match opens in the stored session
const CONTEXT = 3; // turns ahead of a match

/** For each URL that was left above its end, the first turn that it had. @type {Map<string, number>} */
const left = new Map();

/** It stays at the end as the conversation grows, unless the person is elsewhere. @param {Pane} pane @param {Element} flow @param {Visit} visit */
export function keepPlace(pane, flow, { query, returning, signal }) {
  const url = location.hash;
  const resumed = returning ? left.get(url) : undefined;
  let seeking = !!resumed || query.has("snippet");
  let [following, last, first] = [!seeking, 0, resumed];
  const toEnd = () => {
    following = true;
    hold(null);
    scrollTo(0, document.documentElement.scrollHeight);
    last = scrollY;
  };
  const scrolled = () => {
    const atEnd = document.documentElement.scrollHeight - scrollY - innerHeight < NEAR_END;
    if (!seeking && !isHeld()) following = atEnd || (following && scrollY >= last);
    last = scrollY;
  };
  const resized = new ResizeObserver(() => {
    if (following) toEnd();
    steady(flow);
  });
  resized.observe(flow);
  flow.addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest(".steps")) following = false; // what unfolds stays in view
  });
  addEventListener("scroll", scrolled, { signal });
  signal.addEventListener("abort", () => {
    resized.disconnect();
    if (following || !first) left.delete(url);
    else left.set(url, first);
  });

  /** The latest turns, with as many before them as the place needs. @param {Turn[]} latest */
  const reachBack = async (latest) => {
    if (!seeking) return latest;
    let [turns, page] = [latest, latest];
    const reached = () => (resumed ? turns[0].id <= resumed : turnSaying(turns, query) >= 0);
    while (page.length && turns.length < FARTHEST && !reached()) {
      page = await turnsBefore(pane.name, turns[0].id, PAGE);
      turns = [...page, ...turns];
    }
    if (resumed) return turns.filter(({ id }) => id >= resumed);
    return turns.slice(Math.max(0, Math.min(turnMatched(turns, query) - CONTEXT, turns.length - latest.length)));
  };
  /** Call this whenever turns are drawn. @param {Turn[]} turns @param {Element} drawn has a child for each */
  const arrive = (turns, drawn) => {
    first = turns[0]?.id;
    if (seeking && !resumed) {
      const turn = drawn.children[turnMatched(turns, query)];
      if (turn) reveal(turn, query);
      else location.replace(`#/search/stored?${query}`); // it was said before this pane had the session
    }
    seeking = false;
  };
  return { toEnd, reachBack, arrive };
}
