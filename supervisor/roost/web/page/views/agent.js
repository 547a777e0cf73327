// One pane: its heading and controls, above its conversation, screen or review.

import { act, actAsShown, identity, stop } from "../actions.js";
import { priced, watchCosts } from "../costs.js";
import { fill, h, show } from "../dom.js";
import { canAct, live } from "../live.js";
import { onDemand } from "../on-demand.js";
import { badge, facts, link, mark, projectName, projectOf, spending } from "../status.js";
import { backButton, button, empty, tabs } from "../widgets.js";
import { conversation } from "./conversation.js";

const VIEWS = [
  { path: "", title: "Conversation", view: conversation },
  { path: "screen", title: "Screen", view: onDemand(async () => (await import("./screen.js")).screen) },
  { path: "review", title: "Review", view: onDemand(async () => (await import("./review.js")).review) },
];

/** @param {Visit} visit */
export function agent(visit) {
  const [name, path] = visit.parts;
  const chosen =
    VIEWS.find((each) => each.path === (path ?? (live.panes.get(name)?.vendor === "shell" ? "screen" : ""))) ??
    VIEWS[0];
  const [title, controls, body] = [h("div.title"), h("div"), h("div.body")];
  let shown = { id: Number.NaN, leave: new AbortController() };
  watchCosts(visit.signal, () => {
    const renamed = [...live.panes.values()].find((each) => each.id === shown.id && each.name !== name);
    if (renamed) return location.replace(`${link(renamed.name)}/${chosen.path}`);
    const pane = live.panes.get(name);
    const about = pane && [
      pane.vendor,
      pane.sandbox && "sandbox",
      pane.branch ?? projectName(projectOf(pane)),
      spending(priced(pane)),
    ];
    show(title, { word: pane ? mark(pane) : "gone", about }, ({ word }) =>
      h("div", {}, h("header", {}, h("h1", {}, name), badge(word)), facts(...(about ?? []))),
    );
    show(controls, canAct() && pane && { ...identity(pane), exited: pane.state === "exited" }, (it) =>
      it.exited ? button("Resume", () => act(it, "resume"), ".primary") : button("Stop", () => stop(it)),
    );
    if (pane?.unseen && canAct() && !document.hidden && !live.offline) actAsShown(pane, "seen").catch(console.warn);
    if ((pane?.id ?? 0) === shown.id) return;
    shown.leave.abort();
    shown = { id: pane?.id ?? 0, leave: new AbortController() };
    const signal = AbortSignal.any([visit.signal, shown.leave.signal]);
    fill(body, pane ? chosen.view(pane, { ...visit, signal }) : empty("No such agent", `No pane is named ${name}.`));
  });
  const views = tabs(
    "Views",
    VIEWS.map((each) => [each.title, `${link(name)}/${each.path}`, each === chosen]),
  );
  return h(
    "div.agent",
    { "data-view": chosen.path },
    h("div.top", {}, h("div.bar", {}, backButton(visit.from), title, controls), views),
    body,
  );
}
