// The shell of the page: its navigation, and the view that each URL shows.

import { fill, h, icon, list } from "./dom.js";
import { caughtUp, live, stayConnected, watch } from "./live.js";
import { checkNotifications, install } from "./notifications.js";
import { onDemand } from "./on-demand.js";
import { flush } from "./outbox.js";
import { hold } from "./scroll.js";
import { link, mark, needy } from "./status.js";
import { recall } from "./storage.js";
import { agents } from "./views/agents.js";
import { inbox } from "./views/inbox.js";
import { forgetDevice, pair } from "./views/pair.js";
import { followTasks, needsYou } from "./views/tasks.js";
import { empty, toasts } from "./widgets.js";

const agent = onDemand(async () => (await import("./views/agent.js")).agent);
/** @type {Record<string, (visit: Visit) => Child>} */
const VIEWS = {
  inbox,
  agents: (visit) => (visit.parts.length ? agent : agents)(visit),
  start: onDemand(async () => (await import("./views/start.js")).start),
  tasks: onDemand(async () => (await import("./views/tasks.js")).tasks),
  search: onDemand(async () => (await import("./views/search.js")).search),
  usage: onDemand(async () => (await import("./views/usage.js")).usage),
  device: onDemand(async () => (await import("./views/device.js")).device),
};
const SECTIONS = /** @type {const} */ (["inbox", "agents", "tasks", "search", "usage", "device"]);
/** @type {Record<string, string>} */
const SHORTCUTS = { i: "inbox", a: "agents", n: "start", t: "tasks", "/": "search", u: "usage" };

const main = h("main", { tabindex: -1 });
const offline = h("p.offline", { role: "alert", hidden: true }, "Offline. Trying to reach roost…");
const waiting = h("span.count");
const unheard = h("span.count", { title: "Notifications do not arrive" });
const roster = h("div.roster");
const sections = SECTIONS.map((name) => h("a", { href: `#/${name}` }, icon(name), h("span", {}, name)));
let visit = new AbortController();
let from = { name: "agents", url: "#/agents" };
let current = "";
let tasksAlone = 0; // that need the person, and have no pane to say so
/** How far each URL was scrolled when it was left. @type {Map<string, number>} */
const scrolled = new Map();

function route() {
  const [path, query] = location.hash.slice(2).split("?");
  const [name, ...parts] = path.split("/").map((part) => new URLSearchParams(`p=${part}`).get("p") ?? "");
  return { name: name || "inbox", parts, query: new URLSearchParams(query) };
}

function navigate() {
  const { name, parts, query } = route();
  if (name === "pair") return location.reload();
  if (name === "unpaired") return location.replace("#/inbox"); // another tab has paired it again
  scrolled.set(current, scrollY);
  current = location.hash || "#/inbox";
  const returning = !!history.state?.visited || current === from.url;
  history.replaceState({ ...history.state, visited: true }, "");
  if (SECTIONS.some((each) => each === name) && (!parts.length || name === "usage")) from = { name, url: current };
  visit.abort();
  visit = new AbortController();
  document.querySelector("dialog")?.close();
  const view = Object.hasOwn(VIEWS, name)
    ? VIEWS[name]
    : () => empty("No such page", h("a", { href: "#/" }, "Go to the inbox"));
  fill(
    main,
    live.device ? view({ parts, query, from, returning, signal: visit.signal }) : h("p.loading", {}, "Connecting…"),
  );
  const y = returning && scrolled.get(current);
  scrollTo(0, 0);
  hold(y ? () => scrollTo(0, y) : null);
  /** @type {HTMLElement} */ (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
  updateShell();
}

function updateShell() {
  const { name, parts } = route();
  const needed = needy(live.panes.values()).length + tasksAlone;
  document.title = `${needed ? `(${needed}) ` : ""}${parts[0] ?? name} · roost`;
  waiting.textContent = needed ? String(needed) : "";
  unheard.textContent = live.device?.push_problem ? "!" : "";
  offline.hidden = !live.offline;
  for (const section of sections) section.ariaCurrent = section.hash === `#/${name}` ? "page" : null;
  const rows = [...live.panes.values()].map((pane) => ({
    pane: pane.name,
    word: mark(pane),
    open: name === "agents" && pane.name === parts[0],
  }));
  list(roster, rows, ({ pane, word, open }) =>
    h(
      "a",
      { href: link(pane), "aria-current": open && "page", "data-mark": word },
      h("span", {}, pane),
      h("small", {}, word),
    ),
  );
}

/** @param {KeyboardEvent} event */
function shortcut(event) {
  const typing = event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
  if (typing || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || !SHORTCUTS[event.key])
    return;
  event.preventDefault();
  location.hash = `#/${SHORTCUTS[event.key]}`;
}

/** A notification was tapped. While the page was hidden, it has not heard what that is about. @param {string} url */
async function openNotified(url) {
  const tappedAt = location.href;
  await caughtUp();
  if (location.href !== tappedAt) return;
  if (new URL(url, tappedAt).href === tappedAt) navigate();
  else location.assign(url);
}

async function unpaired() {
  await forgetDevice();
  history.replaceState(null, "", "/#/unpaired");
  location.reload();
}

function open() {
  sections[0].append(waiting);
  sections[SECTIONS.indexOf("device")].append(unheard);
  const brand = h("p.brand", {}, h("img", { src: "/icon.svg", alt: "" }), "roost");
  fill(document.body, h("nav.shell", { "aria-label": "Main" }, brand, sections, roster), offline, main, toasts);
  addEventListener("hashchange", navigate);
  addEventListener("keydown", shortcut);
  addEventListener("unpaired", unpaired, { once: true });
  navigator.serviceWorker?.addEventListener("message", (event) => openNotified(event.data));
  let greeted = false;
  navigate();
  watch(null, (news) => {
    updateShell();
    if (news || !live.device) return;
    flush();
    checkNotifications(live.device).catch(console.warn);
    if (greeted) return;
    greeted = true;
    navigate();
    followTasks(new AbortController().signal, (all) => {
      tasksAlone = all.filter((task) => needsYou(task) && !task.pane).length;
      updateShell();
    });
    install().catch(console.warn);
  });
  stayConnected();
}

if (route().name === "pair" || !recall("secret", "")) fill(document.body, pair(open));
else open();
