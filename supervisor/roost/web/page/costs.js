// What each pane has cost. Pricing reads the CLIs' stores, so it is asked for only now and then.

import { get } from "./api.js";
import { keepFresh } from "./fresh.js";
import { watch } from "./live.js";

const REST = 10_000;

/** @type {Map<string | null, UsageRow>} */
let rows = new Map();

/** As `watch`, and also when the costs change. @param {AbortSignal} signal @param {() => void} update */
export function watchCosts(signal, update) {
  /** @param {UsageRow[]} fresh */
  const draw = (fresh) => {
    rows = new Map(fresh.map((row) => [row.key, row]));
    update();
  };
  keepFresh(signal, { kinds: /^usage\./, rest: REST, load: () => get("/v1/usage?by=pane", signal), draw });
  watch(signal, update);
}

/** The pane with its cost, if that is known. @param {Pane} pane */
export function priced(pane) {
  const row = rows.get(pane.name);
  const own = row && row.input <= pane.usage.input; // a removed pane may have had the name too
  return { ...pane, cost: own ? row.cost : null, unpriced_calls: row?.unpriced_calls };
}
