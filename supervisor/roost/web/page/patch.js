// Reading and showing a unified diff.

import { fill, h, whenNear } from "./dom.js";
import { literal } from "./format.js";

const CHUNK = 100; // lines that are built at once, when they come near the viewport

/** @typedef {{kind: "added" | "removed" | "same" | "note", number: number | null, text: string}} Line */

/** Each file's part of a patch. Git gives two to a file that changed its type. @param {string} patch */
export function byFile(patch) {
  /** @type {Map<string, string>} */
  const parts = new Map();
  for (const part of patch.split(/\n(?=diff --git )/)) {
    const [header] = part.split("\n", 1);
    parts.set(header, parts.has(header) ? `${parts.get(header)}\n${part}` : part);
  }
  return [...parts.values()];
}

/** A removed line has its number in the old file, and any other in the new. @param {string} patch @returns {Line[]} */
export function parse(patch) {
  let [before, after, inHunk] = [0, 0, false];
  const rows = patch.replace(/\n$/, "").split("\n");
  return rows.map((row) => {
    const hunk = /^@@ -(\d+)(?:,\d+)? \+(\d+)/.exec(row);
    if (hunk) [before, after, inHunk] = [Number(hunk[1]), Number(hunk[2]), true];
    else if (row.startsWith("diff ")) inHunk = false;
    const text = row.slice(1).replace(/\r$/, "");
    if (inHunk && row[0] === "+") return { kind: "added", number: after++, text };
    if (inHunk && row[0] === "-") return { kind: "removed", number: before++, text };
    if (!inHunk || row[0] !== " ") return { kind: "note", number: null, text: row };
    before++;
    return { kind: "same", number: after++, text };
  });
}

/** @param {Line[]} lines @param {(line: Line, row: HTMLElement) => Child} [adorn] gives what to show for a line's row */
export function patchView(lines, adorn = (_, row) => row) {
  const view = h("div.patch");
  for (let start = 0; start < lines.length; start += CHUNK) {
    const part = lines.slice(start, start + CHUNK);
    const chunk = view.appendChild(h("div.chunk"));
    chunk.style.setProperty("--lines", String(part.length));
    const build = () =>
      fill(
        chunk,
        part.map((line) => adorn(line, row(line))),
      );
    if (lines.length <= CHUNK / 4) build();
    else whenNear(chunk, build);
  }
  return view;
}

/** @param {Line} line */
function row({ kind, number, text }) {
  return h(`div.line.${kind}`, { "data-number": number }, h("code", {}, literal(text)));
}
