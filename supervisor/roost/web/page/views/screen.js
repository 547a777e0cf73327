// A pane's live screen, at the size that it has, with the keys that a phone lacks.

import { at, follow, pause, post } from "../api.js";
import { h, list } from "../dom.js";
import { canAct, live, watch } from "../live.js";
import { styled } from "../sgr.js";
import { recall, remember } from "../storage.js";
import { button, form } from "../widgets.js";

const KEYS = [
  ["Escape", "Esc"],
  ["Tab", "Tab"],
  ["BTab", "⇧Tab", "Shift+Tab"],
  ["C-c", "^C", "Ctrl+C"],
  ["C-d", "^D", "Ctrl+D"],
  ["BSpace", "⌫", "Backspace"],
  ["Left", "←"],
  ["Down", "↓"],
  ["Up", "↑"],
  ["Right", "→"],
  ["Space", "Space"],
  ["Enter", "Enter"],
];
const AGAIN = 1000;

/** @param {Pane} pane @param {Visit} visit */
export function screen({ name }, { signal }) {
  const rows = h("div");
  const terminal = h("div.terminal", { tabindex: 0, role: "group", "aria-label": `The screen of ${name}` }, rows);
  /** @param {Schemas["Screen"][]} frames */
  const paint = (frames) => {
    const atEnd = terminal.scrollHeight - terminal.scrollTop - terminal.clientHeight < 40;
    const lines = frames[frames.length - 1].text.trimEnd().split("\n");
    list(rows, [...lines.entries()], ([, line]) => h("div", {}, styled(line)));
    if (atEnd) terminal.scrollTop = terminal.scrollHeight;
  };
  (async () => {
    while (!signal.aborted) {
      const hidden = new AbortController();
      const stop = AbortSignal.any([signal, hidden.signal]);
      document.addEventListener("visibilitychange", () => hidden.abort(), { signal: stop });
      if (!document.hidden) await follow(at(name, "screen/stream"), stop, paint).catch(() => null);
      await pause(AGAIN, stop);
      hidden.abort();
    }
  })();
  const wraps = h("input", { type: "checkbox", checked: !recall("unwrapped", false) });
  wraps.addEventListener("change", () => remember("unwrapped", !wraps.checked));
  const dock = keyboard(name);
  watch(signal, () => {
    dock.hidden = live.panes.get(name)?.state === "exited";
  });
  return [h("label.switch", {}, wraps, "Wrap long lines"), terminal, canAct() && dock];
}

/** @param {string} name */
function keyboard(name) {
  /** @type {Promise<unknown>} */
  let last = Promise.resolve();
  /** Keys keep their order, and are never sent again. @param {string[]} keys */
  const press = (keys) => {
    const sent = last.then(() => post(at(name, "keys"), { keys }));
    last = sent.catch(() => null);
    return sent;
  };
  const keys = KEYS.map(([key, face, label]) => {
    const control = button(face, () => {
      control.ariaBusy = null; // a second tap is a second press
      return press([key]);
    });
    control.ariaLabel = label ?? key;
    return control;
  });
  const text = h("input", {
    "aria-label": "Text to type",
    placeholder: "Text to type",
    maxlength: 500,
    autocapitalize: "off",
  });
  const type = async () => {
    await press(text.value ? [...text.value] : ["Enter"]); // one by one, as a word might name a key
    text.value = "";
  };
  return h("div.dock", {}, h("div.keys", {}, keys), form(type, ".composer", text, h("button.button", {}, "Type")));
}
