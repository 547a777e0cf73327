// Showing the files of a diff, from the hunks that the daemon serves.

import { fill, h, whenNear } from "./dom.js";
import { lineCounts, literal } from "./format.js";

const CHUNK = 100; // lines that are built at once, when they come near the viewport

/** @typedef {(line: DiffLine, row: HTMLElement) => Child} Adorn gives what to show for a line's row */

/** @param {ChangedFile} file @param {Adorn} [adorn] */
export function fileView(file, adorn) {
  const path = h("span.path", {}, literal(file.was ? `${file.was} → ${file.path}` : file.path));
  const title = h("summary", {}, path, file.status !== "modified" && h("small", {}, file.status), lineCounts(file));
  const hunks = (file.hunks ?? []).flatMap(({ heading, lines }, index) =>
    index || heading ? [note(`⋯ ${heading}`), ...lines] : lines,
  );
  const view = linesView([...(file.notes ?? []).map(note), ...hunks], adorn);
  return h("details.file", { open: file.status !== "deleted" }, title, view);
}

/** The edit that a question is about. It is the CLI's own text, which is only coloured. @param {string} text */
export function editView(text) {
  const first = text.search(/^@@/m);
  const [head, rest] = [text.slice(0, first), text.slice(first)].map((part) => part.match(/[^\n]+/g) ?? []);
  /** @type {Record<string, DiffLine["kind"]>} */
  const kinds = { "+": "added", "-": "removed", " ": "same" };
  const coloured = rest.map((row) =>
    kinds[row[0]] ? { kind: kinds[row[0]], number: null, text: row.slice(1).replace(/\r$/, "") } : note(row),
  );
  return linesView([...head.map(note), ...coloured]);
}

/** @param {string} text @returns {DiffLine} */
function note(text) {
  return { kind: "note", number: null, text };
}

/** @param {DiffLine[]} lines @param {Adorn} [adorn] */
function linesView(lines, adorn = (_, row) => row) {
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

/** @param {DiffLine} line */
function row({ kind, number, text }) {
  return h(`div.line.${kind}`, { "data-number": number }, h("code", {}, literal(text)));
}
