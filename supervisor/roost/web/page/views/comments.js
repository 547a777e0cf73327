// Comments on lines of a diff. They wait in the daemon, and go to the agent together as one prompt.

import { act } from "../actions.js";
import { Refusal } from "../api.js";
import { fill, h, show } from "../dom.js";
import { literal, plural } from "../format.js";
import { canAct } from "../live.js";
import { link } from "../status.js";
import { freshKey } from "../storage.js";
import { button, confirm, deafen, field, words } from "../widgets.js";

/** @typedef {(draft: Draft) => Promise<unknown>} Write */

/** @param {{path: string, line: number, removed?: boolean}} place */
const spot = ({ path, line, removed }) => JSON.stringify([path, line, removed]);

/** @param {Pane} pane @param {number | null} turn @param {HTMLElement} files holds the diff's rows */
export function commenting(pane, turn, files) {
  const dock = h("div.dock");
  /** @type {Map<string, HTMLElement>} the rows that have been built, by their spots */
  const rows = new Map();
  /** @type {Pick<Diff, "comments" | "revision">} */
  let shown = { comments: [], revision: null };
  /** @type {string[]} the ids of those that were sent with no answer */
  let inDoubt = [];

  /** Call it once the diff's files are drawn. @param {typeof shown} diff */
  const draw = ({ comments, revision }) => {
    shown = { comments, revision };
    for (const [key, row] of rows) if (!row.isConnected) rows.delete(key);
    for (const note of files.querySelectorAll(".comment")) note.remove();
    for (const key of new Set(comments.map(spot))) rows.get(key)?.after(...notes(key));
    const arrived = inDoubt.length > 0 && !comments.some(({ id }) => inDoubt.includes(id));
    show(dock, canAct() && (comments.length > 0 || arrived) && { count: comments.length, arrived }, controls);
  };
  /** @param {{count: number, arrived: boolean}} state */
  const controls = ({ count, arrived }) =>
    h(
      "div.actions.wide",
      {},
      arrived && h("a.button", { href: link(pane.name) }, "Sent. See the conversation"),
      count > 0 && button("List", () => listComments(shown.comments, writer())),
      count > 0 && button(`Send ${plural(count, "comment")}`, send, ".primary"),
    );
  /** On the revision that is on show now, whatever comes while the person types. @returns {Write} */
  const writer = ({ revision } = shown) => {
    return async (draft) => {
      const comments = await act(pane, "drafts", { comments: [draft], turn, revision });
      if (revision === shown.revision) draw({ comments, revision });
    };
  };
  const send = async () => {
    inDoubt = shown.comments.map(({ id }) => id);
    await act(pane, "comments", { comments: shown.comments }).catch((error) => {
      if (error instanceof Refusal) inDoubt = [];
      throw error;
    });
    location.assign(link(pane.name));
  };
  /** @param {string} key */
  const notes = (key) =>
    shown.comments
      .filter((each) => spot(each) === key && !each.outdated)
      .map((each) =>
        h("p.comment", { onclick: canAct() && (() => edit({ ...each, was: each.text }, writer())) }, each.text),
      );

  /** @param {string} path @returns {import("../patch.js").Adorn} */
  const adorn = (path) => (line, row) => {
    if (line.number === null) return row;
    const place = { path, line: line.number, code: line.text, removed: line.kind === "removed" };
    rows.set(spot(place), row);
    if (canAct()) {
      row.tabIndex = -1;
      row.addEventListener("click", () => {
        const own = shown.comments.findLast((each) => spot(each) === spot(place) && !each.outdated);
        edit(own ? { ...own, was: own.text } : { ...place, id: freshKey(), text: "" }, writer());
      });
    }
    return [row, notes(spot(place))];
  };

  files.addEventListener("keydown", moveByKeys);
  return { dock, adorn, draw };
}

/** If saving fails, the words stay in the box. @param {Draft} draft @param {Write} write */
async function edit(draft, write) {
  if (!getSelection()?.isCollapsed) return;
  const [box, fault] = [h("textarea", { rows: 3, autofocus: true }, draft.text), h("div")];
  const body = [h("pre", {}, literal(draft.code ?? "")), field("Comment", box), fault];
  let { id } = draft;
  while (await confirm(`${literal(draft.path)}:${draft.line}`, body, "Save")) {
    try {
      return await write({ ...draft, id, text: box.value });
    } catch (error) {
      const edited = error instanceof Refusal && error.code === "conflict" && box.value.trim();
      if (edited) id = freshKey();
      fill(fault, h("p.notice.bad", {}, words(error), edited && " Save keeps yours beside it."));
    }
  }
}

/** All of them, as some are on lines that this diff lacks. A deleted one stays in place. @param {WaitingComment[]} comments @param {Write} write */
function listComments(comments, write) {
  /** @param {WaitingComment} comment */
  const entry = (comment) => {
    const toggle = button("Delete", async () => {
      const deleted = item.classList.contains("deleted");
      await write({ ...comment, was: comment.text, text: deleted ? comment.text : "" });
      item.classList.toggle("deleted");
      deafen(item);
      toggle.textContent = deleted ? "Delete" : "Restore";
    });
    const place = h("span.path", {}, `${literal(comment.path)}:${comment.line}`);
    const outdated =
      comment.outdated && h("small", {}, `Its line has changed. It was: ${literal(comment.code.trim())}`);
    const item = h("li", {}, h("div", {}, place, h("p.verbatim", {}, comment.text), outdated), toggle);
    return item;
  };
  return confirm("Comments that wait", h("ul.waiting", {}, comments.map(entry)), "Close", false);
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
