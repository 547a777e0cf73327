// Typing into a pane's terminal: buttons for the keys that a phone lacks, a box for text, and a real keyboard.

import { act } from "../actions.js";
import { serially } from "../api.js";
import { h } from "../dom.js";
import { form, toast } from "../widgets.js";

const BUTTONS = [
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
const NAMED = /^(?:Arrow)?(Up|Down|Left|Right|Enter|Tab|Escape|Backspace|Delete|Insert|Home|End|PageUp|PageDown)$/;
const MOST = 500; // keys in one request

/** @param {Pane} pane @param {HTMLElement} terminal @param {() => void} pressed @param {AbortSignal} signal */
export function keyboard(pane, terminal, pressed, signal) {
  const verbatim = { autocapitalize: "off", autocomplete: "off", autocorrect: "off", spellcheck: "false" };
  const box = h("input", { "aria-label": "Text to type", placeholder: "Text to type", ...verbatim });
  /** Keys keep their order. After a failure none that waited is sent, as it was meant for another screen. */
  let waiting = /** @type {{key: string, boxed: boolean}[]} */ ([]);
  const flush = serially(async () => {
    while (waiting.length) {
      const batch = waiting.splice(0, MOST);
      try {
        await act(pane, "keys", { keys: batch.map(({ key }) => key) });
      } catch (error) {
        const unsent = [...batch, ...waiting].filter(({ boxed }) => boxed);
        [box.value, waiting] = [unsent.map(({ key }) => key).join("") + box.value, []];
        toast(error);
      }
    }
  });
  /** @param {string[]} keys */
  const press = (keys, boxed = false) => {
    waiting.push(...keys.map((key) => ({ key, boxed })));
    pressed();
    flush();
  };
  const buttons = BUTTONS.map(([key, face, label]) =>
    h("button.button", { type: "button", "aria-label": label ?? key, onclick: () => press([key]) }, face),
  );
  const type = () => {
    press(box.value ? [...box.value] : ["Enter"], !!box.value); // one by one, as a word might name a key
    box.value = "";
  };
  const keys = h("div.keys", { onmousedown: (event) => event.preventDefault() }, buttons); // a phone's keyboard stays up
  const dock = h("div.dock.typing", {}, keys, form(type, ".composer", box, h("button.button", {}, "Type")));

  /** @param {KeyboardEvent} event */
  const keydown = (event) => {
    const { target, key } = event;
    if (dock.hidden || !(target instanceof Element) || target.closest("input:not([type=checkbox]), dialog")) return;
    if (key === "Escape" && event.shiftKey) return box.focus();
    const operatesThePage = key === "Tab" || (["Enter", " "].includes(key) && target.matches("a, button, input"));
    const name = nameOf(event);
    if (!name || (operatesThePage && target !== terminal)) return;
    event.preventDefault();
    terminal.focus();
    press([name]);
  };
  /** Into the box, as a line's end would run it. @param {ClipboardEvent} event */
  const paste = (event) => {
    box.focus();
    box.value += event.clipboardData?.getData("text").replace(/\s*\n\s*/g, " ") ?? "";
    event.preventDefault();
  };
  document.addEventListener("keydown", keydown, { signal });
  terminal.addEventListener("paste", paste);
  return dock;
}

/** A key as tmux calls it, or null for one that is the browser's. @param {KeyboardEvent} event */
function nameOf(event) {
  const { key, ctrlKey, altKey, shiftKey } = event;
  const named = key.match(NAMED)?.[1];
  const pastesZoomsOrCopies = ctrlKey && (/^[v+=0-]$/i.test(key) || (/^c$/i.test(key) && !getSelection()?.isCollapsed));
  if (event.metaKey || event.isComposing || pastesZoomsOrCopies || !(named || [...key].length === 1)) return null;
  if (!named && (event.getModifierState("AltGraph") || (altKey && /^Mac/.test(navigator.platform)))) return key;
  return `${ctrlKey ? "C-" : ""}${altKey ? "M-" : ""}${named && shiftKey ? "S-" : ""}${named ?? key}`;
}
