// The service worker. It never sees the device's secret, and keeps nothing about panes.

const PATIENCE = 4000;
const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

worker.addEventListener("activate", (event) => event.waitUntil(worker.clients.claim()));

worker.addEventListener("fetch", (event) => {
  if (!/^\/(v1|web)\//.test(new URL(event.request.url).pathname)) event.respondWith(fileFor(event.request));
});

/** The daemon's copy; or the kept one, so that the page can open and say that it is offline. @param {Request} request */
async function fileFor(request) {
  const kept = await caches.match(request, { ignoreVary: true });
  if (!kept) return fetch(request);
  const late = new Promise((resolve) => setTimeout(resolve, PATIENCE, kept));
  const fresh = fetch(request).then((response) => (response.ok ? response : kept));
  return Promise.race([fresh.catch(() => kept), late]);
}

worker.addEventListener("push", (event) => {
  const { pane, kind, text } = event.data?.json() ?? {};
  const url = `/#/${["asks", "stuck", "ready"].includes(kind) ? "inbox" : "agents"}/${encodeURIComponent(pane)}`;
  const options = { body: text, tag: pane, renotify: true, icon: "/icon.png", data: url };
  event.waitUntil(worker.registration.showNotification(`${pane} ${kind}`, options));
});

worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(bringUp(event.notification.data));
});

/** @param {string} url */
async function bringUp(url) {
  const [page] = await worker.clients.matchAll({ type: "window", includeUncontrolled: true });
  page?.postMessage(url);
  await (page ? page.focus() : worker.clients.openWindow(url));
}
