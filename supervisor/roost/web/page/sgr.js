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

/** @param {string} parameters @param {Child} text */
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

/** @param {string} row @param {number} [cursor] how many of its characters come before the cursor, if it has that */
export function styled(row, cursor = Number.NaN) {
  const parts = ["", ...row.split(SEQUENCE)];
  /** @type {Child[]} */
  const runs = [];
  let before = cursor;
  for (let at = 0, style = ""; at < parts.length; at += 2) {
    style = parts[at] ?? style; // a link leaves the style as it was
    const characters = [...parts[at + 1]];
    const text = before >= 0 && before < characters.length ? withCursor(characters, before) : parts[at + 1];
    if (text) runs.push(style ? run(style, text) : text);
    before -= characters.length;
  }
  return before >= 0 ? [runs, withCursor([..." ".repeat(before + 1)], before)] : runs;
}

/** @param {string[]} characters @param {number} index */
function withCursor(characters, index) {
  const [before, after] = [characters.slice(0, index), characters.slice(index + 1)];
  return [before.join(""), h("span.cursor", {}, characters[index]), after.join("")];
}
