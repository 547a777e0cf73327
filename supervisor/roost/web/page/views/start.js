// Starting an agent in a project that roost knows, or on a stored session that the URL names.

import { get, post } from "../api.js";
import { fill, h, list, show } from "../dom.js";
import { keepFresh } from "../fresh.js";
import { canAct } from "../live.js";
import { canStart, link, projectName } from "../status.js";
import { keepDraft, recall, remember } from "../storage.js";
import { empty, field, form, heading } from "../widgets.js";

/** @param {Visit} visit */
export function start({ query, signal }) {
  const title = heading(query.has("session") ? "Resume a session" : "New agent");
  if (!canAct()) return [title, empty("This device is read-only", "It cannot start agents.")];
  return [title, query.has("session") ? resuming(query, signal) : starting(signal)];
}

/** @param {AbortSignal} signal */
function starting(signal) {
  const [project, vendor, none, found] = [h("select"), h("select", { required: true }), h("div"), h("div")];
  const branch = h("input", { autocapitalize: "off", spellcheck: "false" });
  const branchField = field("Branch", branch, "Optional. With one, the agent works in a worktree of its own.");
  const whole = startForm("Start", [field("Project", project), field("Agent", vendor), found], branchField, () => {
    const { machine, path, repository } = JSON.parse(project.value);
    return { vendor: vendor.value, machine, cwd: path, worktree: repository && branch.value.trim() };
  });
  let offered = { machine: /** @type {string | null | undefined} */ (undefined), leave: new AbortController() };
  const followChoice = () => {
    const { machine, repository } = JSON.parse(project.value);
    branchField.hidden = !repository;
    if (machine === offered.machine) return;
    offered.leave.abort();
    offered = { machine, leave: new AbortController() };
    vendor.replaceChildren();
    fill(found, followVendors(AbortSignal.any([signal, offered.leave.signal]), machine, vendor));
  };
  project.addEventListener("change", followChoice);
  whole.hidden = true;
  const status = followProjects(signal, (projects, all) => {
    offer(project, options(projects));
    whole.hidden = !projects.length;
    if (projects.length) followChoice();
    show(none, all && !projects.length, () =>
      empty("roost knows no project yet", "Start the first agent from a terminal, with `roost new`."),
    );
  });
  return [status, none, whole];
}

/** @param {URLSearchParams} query @param {AbortSignal} signal */
function resuming(query, signal) {
  const [vendor, session, account, machine] = ["vendor", "session", "account", "machine"].map((key) => query.get(key));
  const project = h("select");
  /** @param {Project[]} projects */
  const offerProjects = (projects) =>
    offer(project, [["", "The folder that it had"], ...options(projects.filter((each) => each.machine === machine))]);
  offerProjects([]);
  followProjects(signal, offerProjects);
  const where = field("Project", project, `If its folder is gone, choose another. ${vendor} keeps the conversation.`);
  const chosen = () => ({ vendor, session, account, machine, cwd: project.value && JSON.parse(project.value).path });
  return startForm("Resume", [where], [], chosen);
}

/**
 * The panes' projects come first, as the first scan of the stores for `all` of them may be long.
 * @param {AbortSignal} signal @param {(projects: Project[], all: boolean) => unknown} update
 */
function followProjects(signal, update) {
  const quick = new AbortController();
  keepFresh(signal, {
    load: () => get("/web/projects?past=true"),
    draw: (projects) => {
      quick.abort();
      status.replaceChildren();
      update(projects, true);
    },
  });
  const status = keepFresh(AbortSignal.any([signal, quick.signal]), {
    load: () => get("/web/projects"),
    draw: (projects) => update(projects, false),
  });
  return status;
}

/** @param {AbortSignal} signal @param {string | null} machine @param {HTMLSelectElement} select */
function followVendors(signal, machine, select) {
  /** @param {Vendor[]} vendors */
  const draw = (vendors) => {
    const names = vendors.filter(canStart).map(({ name }) => [name, name]);
    offer(select, [["", names.length ? "Choose…" : "None is installed"], ...names], recall("vendor", ""));
  };
  const load = () => get(machine ? `/v1/machines/${encodeURIComponent(machine)}/vendors` : "/v1/vendors");
  return keepFresh(signal, { kinds: /^machine\.connected/, load, draw });
}

/** @param {Project[]} projects */
function options(projects) {
  return projects.map((each) => [JSON.stringify(each), `${projectName(each, projects)} (${each.path})`]);
}

/** What is chosen stays so. @param {HTMLSelectElement} select @param {string[][]} each a value and its label */
function offer(select, each, otherwise = "") {
  const chosen = select.value || otherwise;
  list(select, each, ([value, label]) => h("option", { value }, label));
  if (each.some(([value]) => value === chosen)) select.value = chosen;
}

/**
 * The fields that any start has, among the caller's own.
 * @param {string} verb @param {Child} first @param {Child} later @param {() => object} chosen what those ask for
 */
function startForm(verb, first, later, chosen) {
  const prompt = h("textarea", { rows: 4 });
  const name = h("input", { autocapitalize: "off", spellcheck: "false" });
  const sandbox = h("select", {}, h("option", { value: "" }, "As configured"), h("option", { value: "yes" }, "Yes"));
  sandbox.value = recall("sandbox", "");
  keepDraft("draft", prompt);
  const submit = async () => {
    const given = { ...chosen(), name: name.value.trim(), prompt: prompt.value.trim(), sandbox: !!sandbox.value };
    /** @type {Pane} */
    const pane = await post("/v1/panes", Object.fromEntries(Object.entries(given).filter(([, value]) => value)));
    remember("draft", "");
    remember("vendor", pane.vendor);
    remember("sandbox", sandbox.value);
    location.replace(link(pane.name));
  };
  return form(
    submit,
    "",
    first,
    field("First prompt", prompt),
    field("Name", name, "Optional"),
    later,
    field("Sandbox", sandbox, "In one, it has only its checkout and its model."),
    h("button.button.primary", {}, verb),
  );
}
