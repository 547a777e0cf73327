// This device: its access, and its notifications.

import { call } from "../api.js";
import { h, show } from "../dom.js";
import { advice } from "../format.js";
import { live, watch } from "../live.js";
import { subscribe, supported, unsubscribe } from "../notifications.js";
import { button, confirm, heading } from "../widgets.js";

/** @param {Visit} visit */
export function device({ signal }) {
  const cards = h("div");
  watch(signal, () => show(cards, live.device, (own) => h("div.stack", {}, notifications(own), access(own))));
  const keys = "i inbox · a agents · t tasks · n new agent · / search · u usage";
  return [heading("This device"), cards, h("p.facts.shortcuts", {}, `Keys: ${keys}`)];
}

/** @param {Device} own */
function notifications(own) {
  const working = own.notified && !own.push_problem;
  const state = working
    ? "They are on. You hear"
    : `They are ${own.notified ? "not arriving" : "off"}. Turn them on to hear`;
  const actions = [
    !working && button(own.notified ? "Turn on again" : "Turn on", () => subscribe(own), ".primary"),
    (own.notified || !!own.push_problem) && button(own.notified ? "Turn off" : "Leave them off", unsubscribe),
  ];
  const lacking = isSecureContext
    ? "This browser has no Web Push. On an iPhone, add the page to the Home Screen and open it from there."
    : "They need HTTPS. Put a proxy in front, and name it with `roost web --url`.";
  return h(
    "section.card",
    {},
    h("h2", {}, "Notifications"),
    h("p", {}, `${state} when an agent asks, finishes or fails, even with the page closed.`),
    own.push_problem && h("p.notice.bad", {}, own.push_problem),
    supported ? h("div.actions", {}, actions) : h("p.notice", {}, advice(lacking)),
  );
}

/** @param {Device} own */
function access({ name, read_only }) {
  const unpair = async () => {
    if (
      !(await confirm("Unpair this device?", h("p", {}, advice("It will need a new link from `roost web`.")), "Unpair"))
    )
      return;
    await call("DELETE", "/web/device");
    dispatchEvent(new Event("unpaired"));
  };
  const may = read_only
    ? "It is read-only: it can look, but change nothing."
    : "It can do all that you can do in a terminal.";
  return h(
    "section.card",
    {},
    h("h2", {}, "Access"),
    h("p", {}, "Paired as ", h("strong", {}, name), `. ${may}`),
    h("div.actions", {}, button("Unpair", unpair)),
  );
}
