// Views whose code is fetched when they are first opened, which keeps the page's first load small.

import { get } from "./api.js";
import { h } from "./dom.js";
import { keepFresh } from "./fresh.js";

/**
 * @template {[Visit] | [Pane, Visit]} Given
 * @param {() => Promise<(...given: Given) => Child>} fetchView @returns {(...given: Given) => Child}
 */
export function onDemand(fetchView) {
  /** @type {((...given: Given) => Child) | undefined} */
  let view;
  let failed = false;
  const load = async () => {
    // A browser remembers an import that has failed; or roost was upgraded, and this page is of the release before.
    if (failed) await get("/web/device").then(() => location.reload());
    view = await fetchView().catch(() => {
      failed = true;
      throw new Error("roost cannot be reached.");
    });
    return view;
  };
  return (...given) => {
    if (view) return view(...given);
    const [{ signal }, done] = [/** @type {Visit} */ (given.at(-1)), new AbortController()];
    const status = keepFresh(AbortSignal.any([signal, done.signal]), {
      load,
      draw: (loaded) => {
        done.abort();
        const parent = status.parentElement;
        status.replaceWith(...h("div", {}, loaded(...given)).childNodes);
        /** @type {HTMLElement | null | undefined} */ (parent?.querySelector("[autofocus]"))?.focus();
      },
    });
    return status;
  };
}
