// How a view shows what it has to fetch. It follows the event stream, and catches up by itself after a failure.

import { pause, Refusal, serially } from "./api.js";
import { h, show } from "./dom.js";
import { watch } from "./live.js";
import { button, empty, words } from "./widgets.js";

const FIRST_RETRY = 2000;
const LAST_RETRY = 30_000;

/**
 * Fetch something and draw it: now, after each event that bears on it, and whenever the connection is back.
 * Returns an element that says that it is loading, or why it cannot, and is otherwise empty.
 * @template T
 * @param {AbortSignal} signal ends all this
 * @param {object} source
 * @param {() => Promise<T>} source.load
 * @param {(loaded: T) => unknown} source.draw should use `list` or `show`, which leave alone what has not changed
 * @param {RegExp} [source.kinds] of the events that bear on it
 * @param {string} [source.pane] the only one whose events do
 * @param {number} [source.rest] milliseconds between loads, where they cost the daemon much
 * @param {string} [source.failed] the heading above a failure
 */
export function keepFresh(signal, { load, draw, kinds, pane, rest = 0, failed = "That did not load" }) {
  const status = h("div", {}, h("p.loading", {}, "Loading…"));
  let [begun, drawn, delay, timer] = [0, 0, FIRST_RETRY, 0];
  const attempt = async () => {
    if (signal.aborted) return;
    const number = ++begun;
    clearTimeout(timer);
    const outcome = await load().then(
      (loaded) => () => succeed(loaded, number),
      (error) => () => fail(error),
    );
    if (!signal.aborted && number > drawn) outcome();
    if (rest) await pause(rest, signal);
  };
  /** @param {T} loaded @param {number} number */
  const succeed = (loaded, number) => {
    [drawn, delay] = [number, FIRST_RETRY];
    status.replaceChildren();
    draw(loaded);
  };
  /** What was drawn before stays, as the page says when it is offline. @param {unknown} error */
  const fail = (error) => {
    const refused = error instanceof Refusal;
    if (refused || !drawn) show(status, words(error), (why) => empty(failed, why, button("Try again", restart)));
    if (refused && error.code !== "unavailable") return;
    timer = setTimeout(refresh, delay);
    delay = Math.min(2 * delay, LAST_RETRY);
  };
  let refresh = attempt;
  /** This waits for no earlier load, which may hang on a connection that has died. */
  const restart = () => {
    refresh = serially(attempt);
    return refresh();
  };
  watch(signal, (news) => {
    if (!news) restart();
    else if (news.some((event) => kinds?.test(event.kind) && (!pane || event.pane === pane))) refresh();
  });
  return status;
}

/**
 * The same, for a view that is drawn whole, and anew whenever what was loaded differs.
 * @template T
 * @param {AbortSignal} signal @param {Omit<Parameters<typeof keepFresh<T>>[1], "draw">} source
 * @param {(loaded: T) => Child} render
 */
export function freshView(signal, source, render) {
  const body = h("div");
  const draw = (/** @type {T} */ loaded) => show(body, { loaded }, () => h("div.stack", {}, render(loaded)));
  return h("div.stack", {}, keepFresh(signal, { ...source, draw }), body);
}
