// The board of the backlog, and one task in full.

import { get, post } from "../api.js";
import { h, list, show } from "../dom.js";
import { dollars, excerpt, folderName, literal, plural } from "../format.js";
import { freshView, keepFresh } from "../fresh.js";
import { canAct } from "../live.js";
import { fileView } from "../patch.js";
import { badge, facts, link, projectName, workFacts } from "../status.js";
import { freshKey } from "../storage.js";
import { button, confirm, empty, field, heading, toast } from "../widgets.js";

const ORDER = ["stuck", "ready", "landing", "reviewing", "checking", "working", "waiting", "done", "dropped"];
const SHOWN = 200;

/** @param {Visit} visit */
export function tasks({ parts: [name], signal }) {
  if (name) {
    const load = () => get(`/v1/tasks/${encodeURIComponent(name)}?hunks=true`);
    return [heading(name), freshView(signal, { kinds: /^(task|review|turn)\./, load }, detail)];
  }
  const [cards, rest] = [h("div.stack"), h("div")];
  const status = followTasks(signal, (all) => {
    list(cards, all.toSorted((a, b) => ORDER.indexOf(a.state) - ORDER.indexOf(b.state)).slice(0, SHOWN), taskCard);
    show(rest, { count: all.length }, ({ count }) =>
      count
        ? h("small", {}, count > SHOWN && `${count - SHOWN} more.`)
        : empty("No tasks", "Each task gets an agent of its own."),
    );
  });
  return [heading("Tasks", canAct() && button("Add", add, ".primary")), h("div.stack", {}, status, cards, rest)];
}

/** Call `update` with all the tasks, now and at each change. @param {AbortSignal} signal @param {(tasks: Task[]) => unknown} update */
export function followTasks(signal, update) {
  return keepFresh(signal, { kinds: /^(tasks?|backlog)\./, load: () => get("/v1/tasks"), draw: update });
}

/** @param {Task} task */
export function needsYou(task) {
  return task.state === "stuck" || task.state === "ready" || (task.state === "waiting" && !!task.proposed_by);
}

/** @param {Task} task */
export function taskCard(task) {
  const { name, title, state, pane, attempts, cost, commit } = task;
  const path = `/v1/tasks/${encodeURIComponent(name)}`;
  const top = h(
    "header",
    {},
    h("h2", {}, h("a", { href: `#/tasks/${encodeURIComponent(name)}` }, title)),
    badge(state),
  );
  const about = facts(
    name,
    folderName(task.project),
    task.vendor,
    attempts > 1 && plural(attempts, "attempt"),
    cost !== null && dollars(cost),
    commit?.slice(0, 8),
  );
  const retry = async () => {
    const note = h("textarea", { rows: 3 });
    if (await confirm(`Retry ${name}?`, field("A note for its agent", note, "Optional"), "Retry")) {
      await post(`${path}/retry`, { note: note.value.trim() || null });
    }
  };
  const drop = async () =>
    (await confirm(`Drop ${name}?`, h("p", {}, "Its work is kept for 30 days."), "Drop")) && post(`${path}/drop`);
  const actions = h(
    "div.actions.wide",
    {},
    pane && h("a.button", { href: link(pane) }, "Open"),
    canAct() && state === "stuck" && button("Retry", retry),
    canAct() && state === "waiting" && task.proposed_by && button("Accept", () => post(`${path}/retry`)),
    canAct() &&
      state === "waiting" &&
      task.why?.startsWith("`roost tasks start`") &&
      button("Start", () => post("/v1/backlog/start", { folder: task.project })),
    canAct() && !["done", "dropped"].includes(state) && button("Drop", drop),
    pane && needsYou(task) && h("a.button.primary", { href: link(pane, "review") }, "Review and land"),
  );
  const why = task.why?.replace(/[^.]*`roost (tasks|diff|land) .*$/s, "").trim(); // the buttons take the commands' place
  return h(
    "article.card",
    { "aria-label": name, "data-mark": state },
    h("div", {}, top, about),
    why && h("p", {}, why),
    actions,
  );
}

async function add() {
  /** @type {[Project[], Vendor[], Task[]]} */
  const [projects, vendors, all] = await Promise.all([
    get("/web/projects?past=true"),
    get("/v1/vendors"),
    get("/v1/tasks"),
  ]);
  const names = new Map(all.map((task) => [task.project, folderName(task.project)])); // their panes may all have gone
  for (const each of projects) if (!each.machine) names.set(each.path, projectName(each));
  const project = h(
    "select",
    { required: true },
    [...names].map(([path, name]) => h("option", { value: path }, name)),
  );
  const vendor = h(
    "select",
    {},
    h("option", { value: "" }, "As the project says"),
    vendors.filter((each) => each.path).map((each) => h("option", {}, each.name)),
  );
  const [text, lands, source] = [
    h("textarea", { rows: 4, required: true }),
    h("input", { type: "checkbox" }),
    freshKey(),
  ];
  const form = [
    field("Task", text),
    field("Project", project),
    field("Agent", vendor),
    h("label.switch", {}, lands, "Land it once it passes"),
  ];
  while (await confirm("Add a task", form, "Add")) {
    // biome-ignore lint/suspicious/noThenProperty: it is the name that the API has
    const options = { vendor: vendor.value ? [vendor.value] : null, then: lands.checked ? "land" : null };
    try {
      const { backlog } = await post("/v1/tasks", {
        folder: project.value,
        tasks: [{ text: text.value, source }],
        ...options,
      });
      return backlog.note && toast(backlog.note);
    } catch (error) {
      toast(error);
    }
  }
}

/** @param {TaskDetail} task */
function detail(task) {
  /** @param {string} title @param {Child[]} body */
  const part = (title, ...body) => h("article.card", {}, h("h2", {}, title), body);
  return [
    taskCard(task),
    part("Task", h("pre", {}, literal(task.text))),
    task.turns.map((turn) =>
      part(
        excerpt(turn.prompt, 100),
        h("p", {}, turn.reply ?? turn.error?.said ?? ""),
        facts(turn.outcome ?? "running", ...workFacts(turn)),
      ),
    ),
    task.reviews.map((review) => part(`Review by ${review.by}`, h("pre", {}, literal(review.reply ?? "It goes on.")))),
    task.files && [h("h2", {}, "What landed"), task.files.map((file) => fileView(file))],
  ];
}
