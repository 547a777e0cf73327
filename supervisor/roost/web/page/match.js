// The place in a conversation that a search has found. A link gives its words as `q`, its snippet and its time.

import { hold } from "./scroll.js";

const SLACK = 1; // seconds; some CLIs store whole ones

/** @typedef {{prompt: string, reply: string | null, started_at: number | null}} Said */

/** @param {string} words */
export function patternOf(words) {
  return new RegExp(`(${words.match(/[\p{L}\p{N}]+/gu)?.join("|") ?? "$^"})`, "iu");
}

/** The index of the turn that has the snippet, or -1. @param {Said[]} turns @param {URLSearchParams} query */
export function turnSaying(turns, query) {
  const snippet = (query.get("snippet") ?? "").replace(/^…|…$/g, "");
  /** @param {Said} turn */
  const has = ({ prompt, reply }) => `${prompt} ${reply}`.replace(/\s+/g, " ").includes(snippet);
  return turns.findLastIndex((turn) => hadBegun(turn, query) && has(turn));
}

/** The same; or else the turn of that time, as a search also finds what was said on the way to a reply. @type {typeof turnSaying} */
export function turnMatched(turns, query) {
  const index = turnSaying(turns, query);
  return index < 0 ? turns.findLastIndex((turn) => hadBegun(turn, query)) : index;
}

/** @param {Said} turn @param {URLSearchParams} query */
function hadBegun(turn, query) {
  return (turn.started_at ?? 0) <= Number(query.get("at")) + SLACK;
}

/** Mark the words in a turn, and bring the first into view. @param {Element} turn @param {URLSearchParams} query */
export function reveal(turn, query) {
  const pattern = new RegExp(patternOf(query.get("q") ?? ""), "giu");
  const mark = () => {
    const ranges = rangesOf(turn, pattern);
    CSS.highlights?.set("found", new Highlight(...ranges));
    return ranges[0];
  };
  new MutationObserver(mark).observe(turn, { childList: true, subtree: true }); // its Markdown comes later
  turn.classList.add("found");
  hold(() => {
    const first = mark();
    const top = () => (first ?? turn).getBoundingClientRect().top;
    const box = first?.startContainer.parentElement; // a long prompt scrolls by itself
    box?.scrollBy(0, top() - box.getBoundingClientRect().top - box.clientHeight / 3);
    scrollBy(0, top() - innerHeight / 3);
  });
}

/** @param {Element} within @param {RegExp} pattern */
function rangesOf(within, pattern) {
  const [texts, ranges] = [document.createTreeWalker(within, NodeFilter.SHOW_TEXT), /** @type {Range[]} */ ([])];
  for (let text = texts.nextNode(); text; text = texts.nextNode()) {
    if (!text.parentElement?.checkVisibility()) continue;
    for (const { index, 0: word } of text.textContent?.matchAll(pattern) ?? []) {
      const range = new Range();
      range.setStart(text, index);
      range.setEnd(text, index + word.length);
      ranges.push(range);
    }
  }
  return ranges;
}
