// The service worker, which shows notifications and keeps the page's files for when roost is out of reach.

import { call, get } from "./api.js";

export const supported = "serviceWorker" in navigator && "PushManager" in window;
let subscribing = false;

export async function install() {
  if (!("serviceWorker" in navigator)) return; // a browser allows none without HTTPS, except on loopback
  const rules = { createScriptURL: (/** @type {string} */ _) => "/worker.js" };
  await navigator.serviceWorker.register(
    (window.trustedTypes?.createPolicy("worker", rules) ?? rules).createScriptURL(""),
  );
  await keep(await get("/web/files"));
}

/**
 * Fetch one file at a time, or a question would wait for one of the browser's six connections. Store none until all
 * have come, as files of two releases may not work together.
 * @param {string[]} paths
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
  subscribing = true;
  try {
    const { pushManager } = await navigator.serviceWorker.ready;
    await (await pushManager.getSubscription())?.unsubscribe(); // it may be for another key
    const subscription = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: device.push_key });
    await call("PUT", "/web/push", subscription.toJSON());
  } finally {
    subscribing = false;
  }
}

export async function unsubscribe() {
  await call("DELETE", "/web/push");
  await forgetNotifications();
}

/** End this browser's subscription, and close the notifications that it shows. */
export async function forgetNotifications() {
  const registration = supported && (await navigator.serviceWorker.getRegistration());
  if (!registration) return;
  for (const notification of await registration.getNotifications()) notification.close();
  await (await registration.pushManager.getSubscription())?.unsubscribe();
}

/** A browser may end or renew a subscription, and tells nobody. So the daemon is told what it now has. @param {Device} device */
export async function checkNotifications(device) {
  const registration = supported && !subscribing && (await navigator.serviceWorker.getRegistration());
  if (!registration) return;
  const subscription = Notification.permission === "granted" && (await registration.pushManager.getSubscription());
  if (subscribing) return;
  if (device.notified && subscription) await call("PUT", "/web/push", subscription.toJSON());
  else if (device.notified) await call("DELETE", "/web/push?withdrawn=true");
  else if (subscription && !(await get("/web/device")).notified) await subscription.unsubscribe(); // an earlier pairing's
}
