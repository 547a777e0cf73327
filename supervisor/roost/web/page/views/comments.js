// Comments on lines of a diff. They wait in the daemon, and go to the agent together as one prompt.

import { at, post } from "../api.js";
import { fill, h } from "../dom.js";
import { literal, plural } from "../format.js";
import { link } from "../status.js";
import { freshKey } from "../storage.js";
import { button, confirm, field, toast, words } from "../widgets.js";

/** @param {string} name @param {HTMLElement} files holds the diff's rows */
export function commenting(name, files) {
  const dock = h("div.dock.actions.wide");
  /** @type {LineComment[]} */
  let comments = [];
  let once = "";

  /** @param {LineComment[]} waiting */
  const show = (waiting) => {
    if (JSON.stringify(waiting) === JSON.stringify(comments)) return;
    [comments, once] = [waiting, freshKey()];
    if (!comments.length) for (const note of files.querySelectorAll(".comment")) note.remove();
    const label = `Send ${plural(comments.length, "comment")}`;
    fill(dock, comments.length > 0 && [button("Drop comments", discard), button(label, send, ".primary")]);
  };
  /** One with no text is dropped. @param {LineComment[]} changed */
  const write = async (changed) => show(await post(at(name, "drafts"), { comments: changed }));
  const discard = async () => {
    const each = comments.map(({ path, line, text }) => h("li", {}, `${path}:${line} ${text}`));
    const emptied = comments.map((comment) => ({ ...comment, text: "" }));
    if (await confirm("Drop these comments?", h("ul.paths", {}, each), "Drop")) await write(emptied);
  };
  const send = async () => {
    await post(at(name, "comments"), { comments, key: once });
    show([]);
    location.assign(link(name));
  };

  /** @param {string} path @param {import("../patch.js").Line} line @param {HTMLElement} row */
  const adorn = (path, { kind, number, text: code }, row) => {
    if (number === null) return row;
    const place = { path, line: number, code, removed: kind === "removed" };
    const find = () =>
      comments.find(
        (each) => each.path === path && each.line === number && each.code === code && each.removed === place.removed,
      );
    /** @param {LineComment} comment */
    const note = (comment) => h("p.comment", { onclick: edit }, comment.text);
    const edit = async () => {
      if (!getSelection()?.isCollapsed) return;
      const box = h("textarea", { rows: 3, autofocus: true }, find()?.text);
      if (!(await confirm(`${path}:${number}`, [h("pre", {}, literal(code)), field("Comment", box)], "Save"))) return;
      const written = { ...place, text: box.value };
      await write([written]).catch((error) => toast(words(error)));
      if (row.nextElementSibling?.matches(".comment")) row.nextElementSibling.remove();
      const kept = find();
      if (kept) row.after(note(kept));
    };
    row.tabIndex = -1;
    row.addEventListener("click", edit);
    const comment = find();
    return [row, comment && note(comment)];
  };

  files.addEventListener("keydown", moveByKeys);
  return { dock, adorn, show };
}

/** From a file's title, the arrows walk its lines, and Enter comments on one. @param {KeyboardEvent} event */
function moveByKeys(event) {
  const here = /** @type {HTMLElement} */ (event.target);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    const stops = [.../** @type {Element} */ (event.currentTarget).querySelectorAll("summary, [open] .line[tabindex]")];
    /** @type {HTMLElement | undefined} */ (stops[stops.indexOf(here) + step])?.focus();
  } else if (event.key === "Enter" && here.matches(".line")) here.click();
  else return;
  event.preventDefault();
}
