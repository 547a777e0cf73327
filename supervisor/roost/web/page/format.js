// Numbers, times and names as people read them.

import { h } from "./dom.js";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const moment = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
});

/** @param {number} number */
export const count = (number) => compact.format(number).replace("K", "k"); // as the commands write it

/** @param {number} cost */
export const dollars = (cost) => (cost > 0 && cost < 0.005 ? "<$0.01" : `$${cost.toFixed(2)}`);

/** @param {number} seconds since the epoch */
export const date = (seconds) => moment.format(seconds * 1000);

/** @param {number} number @param {string} noun */
export const plural = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** @param {string} path */
export const folderName = (path) => path.split("/").findLast(Boolean) ?? path;

/** @param {string} text @param {number} length */
export const excerpt = (text, length) => (text.length > length ? `${text.slice(0, length)}…` : text);

/** The end of a Markdown text, from the start of a line if one is near. @param {string} text @param {number} length */
export function ending(text, length) {
  if (text.length <= length) return text;
  const rest = text.trimEnd().slice(-length);
  const kept = rest.replace(rest.slice(0, length / 2).includes("\n") ? /^.*\n/ : /^\S*\s/, "");
  const inCode =
    (text
      .trimEnd()
      .slice(0, -kept.length)
      .match(/^ *```/gm)?.length ?? 0) % 2;
  return `…\n\n${inCode ? "```\n" : ""}${kept}`;
}

/** @param {number} seconds */
export function span(seconds) {
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return minutes < 1 ? "now" : `${minutes}m`;
  return minutes < 1440 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / 1440)}d`;
}

/** @param {number} since */
const elapsed = (since) => span(Date.now() / 1000 - since);

/** The time since then, which keeps itself true. @param {number} since */
export function age(since) {
  return h("time", { "data-since": since, title: date(since) }, elapsed(since));
}

setInterval(() => {
  for (const time of document.querySelectorAll("time")) time.textContent = elapsed(Number(time.dataset.since));
}, 20_000);

/** Code, with the characters spelt out that would hide or reorder a part of it. @param {string} code */
export function literal(code) {
  const hidden = /(?![\n\t\u200c\u200d])[\p{Cc}\p{Cf}\u2028\u2029]/gu;
  return code.replace(hidden, (character) => `⟨U+${character.codePointAt(0)?.toString(16).toUpperCase()}⟩`);
}

const HAS_BUTTON = /`roost (attach|budget|diff|interrupt|land|queue|resume|send|stop|tasks)\b/;

/**
 * roost's own words. They advise a command in a sentence of its own, which is left out where buttons take its place.
 * @param {string} text @param {boolean} [buttons]
 */
export function advice(text, buttons) {
  const sentences = text.split(/(?<=[.!?]"?\s)/).filter((each) => !(buttons && HAS_BUTTON.test(each)));
  const parts = sentences
    .join("")
    .trim()
    .split(/`([^`\n]+)`/);
  return parts.map((part, index) => (index % 2 ? h("code", {}, part) : part));
}

/** @param {{added: number, removed: number}} changes */
export function lineCounts({ added, removed }) {
  return h("span.counts", {}, h("span.good", {}, `+${added}`), " ", h("span.bad", {}, `−${removed}`));
}
