// Comments on lines of a diff. They wait on this device, and go to the agent together as one prompt.

import { at, post } from "../api.js";
import { fill, h } from "../dom.js";
import { literal, plural } from "../format.js";
import { link } from "../status.js";
import { freshKey, recall, remember } from "../storage.js";
import { button, confirm, field } from "../widgets.js";

/** @param {string} name @param {HTMLElement} files holds the diff's rows */
export function commenting(name, files) {
  const key = `comments:${name}`;
  const dock = h("div.dock.actions.wide");
  /** @type {LineComment[]} */
  let comments = recall(key, []);
  let once = "";

  /** @param {LineComment[]} changed */
  const keep = (changed) => {
    [comments, once] = [changed, freshKey()];
    remember(key, comments);
    if (!comments.length) for (const note of files.querySelectorAll(".comment")) note.remove();
    const label = `Send ${plural(comments.length, "comment")}`;
    fill(dock, comments.length > 0 && [button("Discard", discard), button(label, send, ".primary")]);
  };
  const discard = async () => {
    const each = comments.map(({ path, line, text }) => h("li", {}, `${path}:${line} ${text}`));
    if (await confirm("Discard these comments?", h("ul.paths", {}, each), "Discard")) keep([]);
  };
  const send = async () => {
    await post(at(name, "comments"), { comments, key: once });
    keep([]);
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
      const [old, written] = [find(), box.value.trim() ? [{ ...place, text: box.value }] : []];
      keep([...comments.filter((each) => each !== old), ...written]);
      if (row.nextElementSibling?.matches(".comment")) row.nextElementSibling.remove();
      row.after(...written.map(note));
    };
    row.tabIndex = -1;
    row.addEventListener("click", edit);
    const comment = find();
    return [row, comment && note(comment)];
  };

  files.addEventListener("keydown", moveByKeys);
  keep(comments);
  return { dock, adorn };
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
