// A mirror of the panes, which the event stream keeps fresh.

import { at, follow, get, pause, serially } from "./api.js";

const PATIENCE = 15_000;
const OFFLINE_AFTER = 2000;
const RETRY = 1000;
const UNWATCHED = 30_000; // a hidden tab polls, as a browser has only six connections for all of a site's tabs
const FEW = 4; // up to so many panes are fetched by name, and more as the whole list

export const live = {
  /** @type {Map<string, Pane>} */
  panes: new Map(),
  /** @type {Device | null} null until the first contact */
  device: null,
  offline: false,
};

/** @typedef {PaneEvent[] | null} News null if anything may have changed */
/** @type {Set<(news: News) => unknown>} */
const watchers = new Set();
/** @type {PaneEvent[]} */
let unread = [];
let round = new AbortController();

/** Call `update` now, and at each change. @param {AbortSignal | null} signal @param {(news: News) => unknown} update */
export function watch(signal, update) {
  watchers.add(update);
  signal?.addEventListener("abort", () => watchers.delete(update));
  update(null);
}

export function canAct() {
  return live.device?.read_only === false;
}

/** Start afresh, at once. */
export function reconnect() {
  round.abort();
}

/** Start afresh, and resolve once the mirror is up to date. @returns {Promise<void>} */
export function caughtUp() {
  return new Promise((resolve) => {
    /** @param {News} news */
    const hear = (news) => !news && watchers.delete(hear) && resolve();
    watchers.add(hear);
    reconnect();
  });
}

/** @param {News} news */
function tell(news) {
  for (const update of [...watchers]) if (watchers.has(update)) update(news);
}

/** @param {Pane[]} panes */
function mirror(panes) {
  live.panes = new Map(panes.map((pane) => [pane.name, pane]));
}

function goOffline() {
  if (live.offline) return;
  live.offline = true;
  tell([]);
}

const catchUp = serially(async () => {
  const [news, signal] = [unread, AbortSignal.any([round.signal, AbortSignal.timeout(PATIENCE)])];
  unread = [];
  const names = [...new Set(news.map((event) => event.pane ?? ""))];
  const moved = news.some((event) => /^pane\.(created|removed|renamed)/.test(event.kind));
  if (moved || names.length > FEW || !names.every((name) => live.panes.has(name))) {
    mirror(await get("/v1/panes", signal));
  } else {
    for (const pane of await Promise.all(names.map((name) => get(at(name), signal)))) live.panes.set(pane.name, pane);
  }
  if (news.some((event) => event.kind === "device.changed")) live.device = await get("/web/device", signal);
  tell(news);
});

/** @param {AbortSignal} signal */
async function connect(signal) {
  const soon = AbortSignal.any([signal, AbortSignal.timeout(PATIENCE)]);
  const slow = setTimeout(goOffline, OFFLINE_AFTER);
  try {
    const [device, { seq }] = await Promise.all([get("/web/device", soon), get("/v1/events/latest", soon)]);
    mirror(await get("/v1/panes", soon));
    Object.assign(live, { device, offline: false });
    return seq;
  } finally {
    clearTimeout(slow);
  }
}

export async function stayConnected() {
  addEventListener("online", reconnect);
  addEventListener("offline", reconnect);
  addEventListener("unanswered", () => {
    const doubted = round; // a dead stream looks like a quiet one
    setTimeout(() => live.offline || doubted.abort(), RETRY);
  });
  document.addEventListener("visibilitychange", reconnect);
  for (;;) {
    round = new AbortController();
    const { signal } = round;
    try {
      const seq = await connect(signal);
      tell(null);
      if (!document.hidden) {
        await follow(`/v1/events/stream?after_seq=${seq}`, signal, (events) => {
          unread.push(...events);
          catchUp().catch(reconnect);
        });
      }
    } catch {
      if (!signal.aborted) goOffline();
    }
    await pause(document.hidden ? UNWATCHED : RETRY, signal);
  }
}
