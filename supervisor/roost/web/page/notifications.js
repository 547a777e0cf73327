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
  await (await caches.open("page")).addAll([
    ...new Set(["/", "/icon.svg", ...files.map(({ name }) => new URL(name).pathname)]),
  ]);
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
