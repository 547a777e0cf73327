// The shell of the page: its navigation, and the view that each URL shows.

import { fill, h, icon, list } from "./dom.js";
import { live, stayConnected, watch } from "./live.js";
import { install } from "./notifications.js";
import { flush } from "./outbox.js";
import { link, mark, needy } from "./status.js";
import { recall } from "./storage.js";
import { agent } from "./views/agent.js";
import { agents } from "./views/agents.js";
import { device } from "./views/device.js";
import { inbox } from "./views/inbox.js";
import { pair } from "./views/pair.js";
import { search } from "./views/search.js";
import { start } from "./views/start.js";
import { tasks } from "./views/tasks.js";
import { usage } from "./views/usage.js";
import { empty, toasts } from "./widgets.js";

/** @type {Record<string, (visit: Visit) => Child>} */
const VIEWS = {
  inbox,
  agents: (visit) => (visit.parts.length ? agent : agents)(visit),
  start,
  tasks,
  search,
  usage,
  device,
};
const SECTIONS = /** @type {const} */ (["inbox", "agents", "tasks", "search", "usage", "device"]);
/** @type {Record<string, string>} */
const SHORTCUTS = { i: "inbox", a: "agents", n: "start", t: "tasks", "/": "search", u: "usage" };

const main = h("main", { tabindex: -1 });
const offline = h("p.offline", { role: "alert", hidden: true }, "Offline. Trying to reach roost…");
const waiting = h("span.count");
const roster = h("div.roster");
const sections = SECTIONS.map((name) => h("a", { href: `#/${name}` }, icon(name), h("span", {}, name)));
let visit = new AbortController();
let from = "agents";

function route() {
  const [path, query] = location.hash.slice(2).split("?");
  const [name, ...parts] = path.split("/").map((part) => new URLSearchParams(`p=${part}`).get("p") ?? "");
  return { name: name || "inbox", parts, query: new URLSearchParams(query) };
}

function navigate() {
  const { name, parts, query } = route();
  if (name === "pair") return location.reload();
  if (SECTIONS.some((each) => each === name) && !parts.length) from = name;
  visit.abort();
  visit = new AbortController();
  document.querySelector("dialog")?.close();
  const view = Object.hasOwn(VIEWS, name)
    ? VIEWS[name]
    : () => empty("No such page", h("a", { href: "#/" }, "Go to the inbox"));
  fill(main, live.device ? view({ parts, query, from, signal: visit.signal }) : h("p.loading", {}, "Connecting…"));
  scrollTo(0, 0);
  /** @type {HTMLElement} */ (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
  updateShell();
}

function updateShell() {
  const { name, parts } = route();
  const needed = needy(live.panes.values()).length;
  document.title = `${needed ? `(${needed}) ` : ""}${parts[0] ?? name} · roost`;
  waiting.textContent = needed ? String(needed) : "";
  offline.hidden = !live.offline;
  for (const section of sections) section.ariaCurrent = section.hash === `#/${name}` ? "page" : null;
  const rows = [...live.panes.values()].map((pane) => ({
    pane: pane.name,
    word: mark(pane),
    open: pane.name === parts[0],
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
  if (typing || event.ctrlKey || event.metaKey || event.altKey || !SHORTCUTS[event.key]) return;
  event.preventDefault();
  location.hash = `#/${SHORTCUTS[event.key]}`;
}

function open() {
  sections[0].append(waiting);
  const brand = h("p.brand", {}, h("img", { src: "/icon.svg", alt: "" }), "roost");
  fill(document.body, h("nav.shell", { "aria-label": "Main" }, brand, sections, roster), offline, main, toasts);
  addEventListener("hashchange", navigate);
  addEventListener("keydown", shortcut);
  addEventListener("unpaired", () => {
    localStorage.clear();
    location.reload();
  });
  let greeted = false;
  navigate();
  watch(null, (news) => {
    updateShell();
    if (news || !live.device) return;
    flush();
    if (greeted) return;
    greeted = true;
    navigate();
    install().catch(console.warn);
  });
  stayConnected();
}

const { name, parts } = route();
if (name === "pair" || !recall("secret", "")) fill(document.body, pair(name === "pair" ? parts[0] : "", open));
else open();
