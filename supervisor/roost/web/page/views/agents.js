// Every pane, by project.

import { priced, watchCosts } from "../costs.js";
import { doingLine } from "../doing.js";
import { h, icon, list, show } from "../dom.js";
import { age } from "../format.js";
import { canAct, live } from "../live.js";
import { badge, facts, link, mark, projectName, projectOf, spending, workFacts } from "../status.js";
import { empty, heading } from "../widgets.js";

/** @param {Visit} visit */
export function agents({ signal }) {
  const [groups, rest] = [h("div.stack.loose"), h("div")];
  watchCosts(signal, () => {
    const byProject = Map.groupBy(live.panes.values(), (pane) => JSON.stringify(projectOf(pane)));
    const projects = [...byProject.keys()].map((key) => JSON.parse(key));
    list(
      groups,
      projects.map((project) => ({ ...project, name: projectName(project, projects) })),
      group,
    );
    [...byProject.values()].forEach((panes, index) => {
      list(groups.querySelectorAll(".rows")[index], panes.map(priced), row);
    });
    show(rest, !live.panes.size, () => empty("No agents yet", "Start one here, or with `roost new` in a terminal."));
  });
  return [heading("Agents", canAct() && h("a.button", { href: "#/start" }, icon("add"), "New agent")), groups, rest];
}

/** @param {Project & {name: string}} project */
function group({ path, name }) {
  return h("section", {}, h("h2.label", { title: path }, name), h("div.rows"));
}

/** @param {Pane} pane */
function row(pane) {
  return h(
    "a.row",
    { href: link(pane.name) },
    h("header", {}, h("strong", {}, pane.name), badge(mark(pane)), age(pane.since)),
    doingLine(pane),
    facts(
      pane.vendor,
      pane.sandbox && "sandbox",
      pane.branch,
      ...workFacts(pane),
      spending(pane),
      pane.queued && `${pane.queued} queued`,
    ),
  );
}
