// A pane's live screen, at the size that it has.

import { at, follow, pause } from "../api.js";
import { h, list } from "../dom.js";
import { canAct, live, watch } from "../live.js";
import { styled } from "../sgr.js";
import { recall, remember } from "../storage.js";
import { keyboard } from "./keyboard.js";

const AGAIN = 1000;
const NEAR_END = 40; // px

/** @param {Pane} pane @param {Visit} visit */
export function screen(pane, { signal }) {
  const { name } = pane;
  const rows = h("div");
  const terminal = h("div.terminal", { tabindex: 0, role: "group", "aria-label": `The screen of ${name}` }, rows);
  const view = keepInView(terminal, signal);
  /** @param {Schemas["Screen"][]} frames */
  const paint = (frames) => {
    const { text, cursor } = frames[frames.length - 1];
    const lines = text.trimEnd().split("\n");
    const each = Array.from({ length: Math.max(lines.length, (cursor?.[1] ?? 0) + 1) }, (_, y) => ({
      y,
      line: lines[y] ?? "",
      x: cursor?.[1] === y ? cursor[0] : undefined,
    }));
    list(rows, each, ({ line, x }) => h("div", {}, styled(line, x)));
    view.adjust();
  };
  const wraps = h("input", { type: "checkbox", checked: !recall("unwrapped", false) });
  wraps.addEventListener("change", () => remember("unwrapped", !wraps.checked));
  const dock = canAct() && keyboard(pane, terminal, view.follow, signal);
  let round = new AbortController();
  watch(signal, (news) => {
    if (dock) dock.hidden = live.panes.get(name)?.state === "exited";
    if (news && !news.some((event) => event.pane === name && event.kind === "launch.started")) return;
    round.abort();
    round = new AbortController();
    if (!document.hidden) stream(name, AbortSignal.any([signal, round.signal]), paint);
  });
  fitAboveKeyboard(signal);
  const hint = dock && h("small.shortcuts", {}, "Your keys go to the terminal. Shift+Esc leaves it.");
  return [h("div.above", {}, hint, h("label.switch", {}, wraps, "Wrap long lines")), terminal, dock];
}

/** @param {string} name @param {AbortSignal} signal @param {(frames: Schemas["Screen"][]) => void} paint */
async function stream(name, signal, paint) {
  while (!signal.aborted) {
    await follow(at(name, "screen/stream"), signal, paint).catch(() => null);
    await pause(AGAIN, signal);
  }
}

/** Show the end and the cursor, unless the person has scrolled away. @param {HTMLElement} terminal @param {AbortSignal} signal */
function keepInView(terminal, signal) {
  let [following, top, height] = [true, 0, 0];
  const adjust = () => {
    if (following) {
      terminal.scrollTop = terminal.scrollHeight;
      terminal.querySelector(".cursor")?.scrollIntoView({ block: "nearest", inline: "nearest" });
    }
    [top, height] = [terminal.scrollTop, terminal.clientHeight];
  };
  terminal.addEventListener("scroll", () => {
    if (terminal.scrollTop === top || terminal.clientHeight !== height) return; // not the person's doing
    top = terminal.scrollTop;
    following = terminal.scrollHeight - top - height < NEAR_END;
  });
  const resized = new ResizeObserver(adjust);
  resized.observe(terminal);
  signal.addEventListener("abort", () => resized.disconnect());
  const follow = () => {
    following = true;
    adjust();
  };
  return { adjust, follow };
}

/** An iPhone lays its keyboard over the page, and only the visual viewport tells. @param {AbortSignal} signal */
function fitAboveKeyboard(signal) {
  const fit = () => {
    if (!visualViewport) return;
    document.body.style.setProperty("--visible", `${Math.round(visualViewport.height * visualViewport.scale)}px`);
    if (visualViewport.scale === 1) scrollTo(0, 0);
  };
  visualViewport?.addEventListener("resize", fit, { signal });
  fit();
}
