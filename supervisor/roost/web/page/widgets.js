// The controls and notices that every view is made of.

import { Refusal } from "./api.js";
import { h, icon } from "./dom.js";
import { advice } from "./format.js";

const SETTLE = 600; // ms for which controls take no tap, after they appear or move

export const toasts = h("div.toasts", { role: "status" });

/** @param {unknown} news a sentence, or an error */
export function toast(news) {
  const failed = news instanceof Error;
  const buttons = news instanceof Refusal ? news.buttons : [];
  const note = h(failed ? "p.toast.bad" : "p.toast", {}, advice(words(news), buttons.length > 0), buttons);
  note.addEventListener("click", () => note.remove());
  toasts.replaceChildren(note);
  setTimeout(() => note.remove(), failed ? 10_000 : 4000);
}

/** @param {unknown} news */
export function words(news) {
  return news instanceof Error ? news.message : String(news);
}

/** Do `work` unless the control is busy, and say if it fails. @param {Element} control @param {() => unknown} work */
async function attempt(control, work) {
  if (control.ariaBusy || control.closest("[aria-disabled]")) return;
  control.ariaBusy = "true";
  try {
    // The row that has the control hears first, and so holds still from the start.
    const done = Promise.resolve().then(work);
    control.dispatchEvent(new CustomEvent("attempt", { bubbles: true, detail: done }));
    await done;
  } catch (error) {
    toast(error);
  }
  control.ariaBusy = null;
}

/** Have the buttons in an element take no tap for a moment. Returns the timer. @param {Element} controls */
export function deafen(controls) {
  controls.ariaDisabled = "true";
  return setTimeout(() => controls.removeAttribute("aria-disabled"), SETTLE);
}

/** @param {Child} label @param {() => unknown} work @param {string} look classes, as in `.primary` */
export function button(label, work, look = "") {
  /** @type {HTMLButtonElement} */
  const control = h(`button.button${look}`, { type: "button", onclick: () => attempt(control, work) }, label);
  return control;
}

/** @param {() => unknown} work @param {string} look @param {Child[]} children */
export function form(work, look, ...children) {
  const element = h(`form.form${look}`, {}, children);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(element, work);
  });
  return element;
}

/** @param {string} label @param {HTMLElement} control @param {string} [hint] */
export function field(label, control, hint) {
  return h("label.field", {}, h("span", {}, label), control, hint && h("small", {}, hint));
}

/**
 * Ask before something is done. Resolves to whether the person agreed.
 * @param {string} title @param {Child} body @param {string} verb @param {boolean} [cancellable]
 * @returns {Promise<boolean>}
 */
export function confirm(title, body, verb, cancellable = true) {
  const dialog = h("dialog", { "aria-label": title });
  const cancel = cancellable && button("Cancel", () => dialog.close());
  const choices = h("div.actions", {}, cancel, h("button.button.primary", {}, verb));
  dialog.append(form(() => dialog.close("yes"), "", h("h2", {}, title), body, choices));
  deafen(choices); // they may open under the second half of a double tap
  document.body.appendChild(dialog).showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}

/** @param {string} title @param {Child[]} extras */
export function heading(title, ...extras) {
  return h("header.heading", {}, h("h1", {}, title), extras);
}

/** @param {Visit["from"]} from */
export function backButton(from) {
  return h("a.button.quiet.back", { href: from.url, "aria-label": `Back to ${from.name}` }, icon("back"));
}

/** @param {string} title @param {Child} hint @param {Child[]} extras */
export function empty(title, hint, ...extras) {
  return h("div.empty", {}, h("h2", {}, title), h("p", {}, typeof hint === "string" ? advice(hint) : hint), extras);
}

/** Links to the variants of a view. @param {string} label @param {[string, string, boolean][]} links text, URL, current */
export function tabs(label, links) {
  const each = links.map(([text, href, current]) => h("a", { href, "aria-current": current && "page" }, text));
  return h("nav.tabs", { "aria-label": label }, each);
}

/** @param {[string, string][]} each a figure and what it counts */
export function figures(each) {
  return h(
    "div.figures",
    {},
    each.map(([figure, what]) => h("p", {}, h("strong", {}, figure), h("small", {}, what))),
  );
}
