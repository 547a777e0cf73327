// A row of a terminal as styled text. Each SGR sequence that roost writes states a whole style.

import { h } from "./dom.js";

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are escape sequences
const SEQUENCE = /\x1b\[([\d;:]*)m|\x1b\]8;;[^\x1b]*\x1b\\/;
/** @type {Record<number, string>} */
const FLAGS = { 1: "bold", 2: "dim", 3: "italic", 4: "underline", 8: "concealed", 9: "struck" };

/** @param {number} index of the 256 colours */
function palette(index) {
  if (index < 16) return `var(--ansi-${index})`;
  if (index > 231) return `rgb(${Array(3).fill(8 + 10 * (index - 232))})`;
  return `rgb(${[36, 6, 1].map((step) => Math.floor((index - 16) / step) % 6).map((level) => level && 55 + 40 * level)})`;
}

/** @param {string} parameters @param {string} text */
function run(parameters, text) {
  const span = h("span", {}, text);
  const codes = parameters.split(";").map((code) => Number.parseInt(code, 10));
  /** @type {Record<number, string>} by the tens of their codes */
  const colors = {};
  let inverse = false;
  while (codes.length) {
    const code = codes.shift() ?? 0;
    const [tens, unit] = [Math.floor(code / 10), code % 10];
    if (code === 7) inverse = true;
    else if (FLAGS[code]) span.classList.add(FLAGS[code]);
    else if (unit === 8)
      colors[tens] = codes.shift() === 5 ? palette(codes.shift() ?? 0) : `rgb(${codes.splice(0, 3)})`;
    else if (tens > 8) colors[tens - 6] = palette(unit + 8);
    else colors[tens] = palette(unit);
  }
  span.style.color = (inverse ? (colors[4] ?? "var(--screen)") : colors[3]) ?? "";
  span.style.backgroundColor = (inverse ? (colors[3] ?? "var(--ansi-7)") : colors[4]) ?? "";
  return span;
}

/** @param {string} row */
export function styled(row) {
  const [first, ...rest] = row.split(SEQUENCE);
  /** @type {Child[]} */
  const runs = [first];
  for (let at = 0, style = ""; at < rest.length; at += 2) {
    style = rest[at] ?? style; // a link leaves the style as it was
    if (rest[at + 1]) runs.push(run(style, rest[at + 1]));
  }
  return runs;
}
