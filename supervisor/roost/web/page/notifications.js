// The service worker, which shows notifications and keeps the page's files for when roost is out of reach.

import { call } from "./api.js";

export const supported = "serviceWorker" in navigator && "PushManager" in window;

export async function install() {
  if (!("serviceWorker" in navigator)) return; // a browser allows none without HTTPS, except on loopback
  const rules = { createScriptURL: (/** @type {string} */ _) => "/worker.js" };
  await navigator.serviceWorker.register(
    (window.trustedTypes?.createPolicy("worker", rules) ?? rules).createScriptURL(""),
  );
  navigator.serviceWorker.addEventListener("message", (event) => location.assign(event.data));
  const files = performance.getEntriesByType("resource").filter(({ name }) => /\.(js|css|svg)$/.test(name));
  await keep(new Set(["/", "/icon.svg", ...files.map(({ name }) => new URL(name).pathname)]));
}

/**
 * Fetch one file at a time, or a question would wait for one of the browser's six connections. Store none until all
 * have come, as files of two releases may not work together.
 * @param {Set<string>} paths
 */
async function keep(paths) {
  const copies = new Map();
  for (const path of paths) {
    const response = await fetch(path);
    if (!response.ok) throw new Error(`${path} answered ${response.status}`);
    copies.set(path, new Response(await response.blob(), response));
  }
  const cache = await caches.open("page");
  await Promise.all([...copies].map(([path, copy]) => cache.put(path, copy)));
}

/** @param {Device} device */
export async function subscribe(device) {
  if ((await Notification.requestPermission()) !== "granted") {
    throw new Error("This browser blocks notifications from the page. Allow them in its settings for the site.");
  }
  const { pushManager } = await navigator.serviceWorker.ready;
  await (await pushManager.getSubscription())?.unsubscribe(); // it may be for another key
  const subscription = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: device.push_key });
  await call("PUT", "/web/push", subscription.toJSON());
}

export async function unsubscribe() {
  await call("DELETE", "/web/push");
  const { pushManager } = await navigator.serviceWorker.ready;
  await (await pushManager.getSubscription())?.unsubscribe();
}
