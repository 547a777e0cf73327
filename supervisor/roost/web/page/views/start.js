// Starting an agent in a project that roost knows.

import { get, post } from "../api.js";
import { h, list } from "../dom.js";
import { freshView } from "../fresh.js";
import { canAct } from "../live.js";
import { link, projectName } from "../status.js";
import { keepDraft, recall, remember } from "../storage.js";
import { empty, field, form, heading } from "../widgets.js";

/** @param {Visit} visit */
export function start({ signal }) {
  const load = () => Promise.all([get("/web/projects?past=true"), get("/v1/vendors")]);
  return [
    heading("New agent"),
    canAct() ? freshView(signal, { load }, choices) : empty("This device is read-only", "It cannot start agents."),
  ];
}

/** @param {[Project[], Vendor[]]} offered */
function choices([projects, vendors]) {
  if (!projects.length)
    return empty("roost knows no project yet", "Start the first agent from a terminal, with `roost new`.");

  const [project, vendor] = [h("select"), h("select", { required: true })];
  const offerVendors = () => {
    const remote = JSON.parse(project.value).machine; // it may have what this one lacks
    const names = vendors.filter((each) => remote || each.path).map((each) => each.name);
    list(vendor, ["", ...names], (name) =>
      h("option", { value: name, selected: name === recall("vendor", "") }, name || "Choose…"),
    );
  };
  /** @param {Project[]} known */
  const offerProjects = (known) =>
    list(project, known, (each) => h("option", { value: JSON.stringify(each) }, `${projectName(each)} (${each.path})`));
  offerProjects(projects);
  offerVendors();
  project.addEventListener("change", offerVendors);

  const prompt = h("textarea", { rows: 4 });
  const [name, branch] = [0, 1].map(() => h("input", { autocapitalize: "off", spellcheck: "false" }));
  const sandbox = h("select", {}, h("option", { value: "" }, "As configured"), h("option", { value: "yes" }, "Yes"));
  sandbox.value = recall("sandbox", "");
  keepDraft("draft", prompt);
  const submit = async () => {
    const { machine, path } = JSON.parse(project.value);
    const given = { name: name.value.trim(), worktree: branch.value.trim(), prompt: prompt.value.trim(), machine };
    const options = Object.fromEntries(
      Object.entries({ ...given, sandbox: !!sandbox.value }).filter(([, value]) => value),
    );
    /** @type {Pane} */
    const pane = await post("/v1/panes", { vendor: vendor.value, cwd: path, ...options });
    remember("draft", "");
    remember("vendor", vendor.value);
    remember("sandbox", sandbox.value);
    location.replace(link(pane.name));
  };
  return form(
    submit,
    "",
    field("Project", project),
    field("Agent", vendor),
    field("First prompt", prompt),
    field("Name", name, "Optional"),
    field("Branch", branch, "Optional. With one, the agent works in a worktree of its own."),
    field("Sandbox", sandbox, "In one, it has only its checkout and its model."),
    h("button.button.primary", {}, "Start"),
  );
}
