// Lists in which nothing moves under a finger. A row that was acted on stays in its place, and says what happened.

import { fill, h, list } from "./dom.js";
import { deafen } from "./widgets.js";

const READING = 1500; // ms for which a row says what happened, before it shows what is next
const LINGER = 10_000; // after which it goes, if nothing is next

/** @typedef {{happened: string, back?: Child}} Outcome What a button in a row may resolve to. `back` takes it back. */

/**
 * Returns the function that shows the items. A row has its buttons in `.buttons`, where its outcome takes their place.
 * @template {{key: string | number}} T
 * @param {Element} parent @param {(item: T) => Element} render
 * @param {object} [options]
 * @param {number} [options.stay] how long a row stays whose action can be taken back; without it, until the view is left
 * @param {(item: T) => Outcome | null} [options.ended] what to say of a row that has changed by another's hand
 * @returns {(items: T[]) => void}
 */
export function rows(parent, render, { stay, ended } = {}) {
  /** @typedef {{item: T, round: number, pinned?: boolean, busy?: number, read?: number, until?: number}} Row */
  /** @type {Row[]} one for each child */
  let shown = [];
  /** @type {T[]} */
  let wanted = [];

  /** @param {Row} row @param {Outcome} outcome */
  const settle = (row, { happened, back }) => {
    const element = parent.children[shown.indexOf(row)];
    const controls = /** @type {HTMLElement} */ (element.querySelector(".buttons"));
    controls.style.minHeight = `${controls.getBoundingClientRect().height}px`;
    fill(controls, h("div.outcome", { "aria-live": "polite" }, h("span", {}, happened), back));
    element.classList.add("settled");
    const lasts = back ? stay : LINGER;
    Object.assign(row, { pinned: true, read: Date.now() + READING, until: Date.now() + (lasts ?? Infinity) });
    for (const delay of lasts ? [READING, lasts] : [READING]) setTimeout(draw, delay + 20);
  };

  /** What a row becomes, or nothing if it goes. @param {Row} row @param {T | undefined} next */
  const advance = (row, next) => {
    if (row.busy) return row;
    const outcome = !row.read && JSON.stringify(next) !== JSON.stringify(row.item) && ended?.(row.item);
    if (outcome) settle(row, outcome);
    if (Date.now() < ((next ? row.read : row.until) ?? 0)) return row;
    return next && { item: next, round: row.round + (row.read ? 1 : 0), pinned: row.pinned };
  };

  const draw = () => {
    const coming = new Map(wanted.map((item) => [item.key, item]));
    const stayed = shown.flatMap((row) => advance(row, coming.get(row.item.key)) ?? []);
    const known = new Map(stayed.map((row) => [row.item.key, row]));
    shown = wanted.map((item) => known.get(item.key) ?? { item, round: 0 }).filter((row) => !row.pinned);
    for (const [index, row] of stayed.entries()) if (row.pinned) shown.splice(index, 0, row);
    const drawn = shown.map(({ item, round }) => ({ item, round }));
    list(parent, drawn, ({ item }) => render(item));
    steady(parent);
  };

  parent.addEventListener("attempt", async (event) => {
    const row = shown[[...parent.children].findIndex((child) => event.composedPath().includes(child))];
    Object.assign(row, { pinned: true, busy: (row.busy ?? 0) + 1 });
    const result = await /** @type {CustomEvent} */ (event).detail.catch(() => null);
    row.busy = (row.busy ?? 1) - 1;
    if (result?.happened) settle(row, result);
    draw();
  });
  return (items) => {
    wanted = items;
    draw();
  };
}

/** @type {WeakMap<Element, {top: number, seenAt: number, height: number, timer?: number}>} */
const places = new WeakMap();

/**
 * When one row goes, another slides under the thumb that was on its way. So controls that have just appeared or moved
 * take no tap for a moment. Call this after each change to the size of `view`.
 * @param {Element} view
 */
export function steady(view) {
  const height = document.documentElement.scrollHeight;
  const atEnd = scrollY + innerHeight > height - 1; // only then has a page that got shorter had to scroll back
  for (const controls of view.querySelectorAll(".buttons, .outcome")) {
    const seenAt = Math.round(controls.getBoundingClientRect().top);
    const [top, before] = [seenAt + Math.round(scrollY), places.get(controls)];
    let timer = before?.timer;
    if (!before || (before.seenAt !== seenAt && (before.top !== top || (atEnd && height < before.height)))) {
      clearTimeout(timer);
      timer = deafen(controls);
    }
    places.set(controls, { top, seenAt, height, timer });
  }
}
