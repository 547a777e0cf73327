// The board of the backlog, and one task in full.

import { get, post } from "../api.js";
import { h, show } from "../dom.js";
import { advice, dollars, excerpt, literal, plural } from "../format.js";
import { freshView, keepFresh } from "../fresh.js";
import { canAct, live } from "../live.js";
import { fileView } from "../patch.js";
import { rows } from "../rows.js";
import { badge, canStart, facts, link, projectName, pullFact, workFacts } from "../status.js";
import { freshKey } from "../storage.js";
import { button, confirm, empty, field, heading, toast } from "../widgets.js";
import { outward } from "./pulls.js";
import { taskRemedies } from "./task_remedies.js";

/** @typedef {import("./task_remedies.js").Placed} Placed */

const ORDER = ["stuck", "ready", "landing", "reviewing", "checking", "working", "waiting", "done", "dropped"];
const SHOWN = 200;
const RECENT = 30 * 86400; // seconds for which a task stays once it is done or dropped

/** @param {Visit} visit */
export function tasks({ parts: [name], signal }) {
  if (name) {
    const load = () => get(`/v1/tasks/${encodeURIComponent(name)}?hunks=true&shown=true`);
    return [heading(name), freshView(signal, { kinds: /^(task|review|turn)\./, load }, detail)];
  }
  const [cards, rest] = [h("div.stack"), h("div")];
  const showAll = taskRows(cards);
  const status = followTasks(signal, (all) => {
    showAll(all.toSorted((a, b) => ORDER.indexOf(a.state) - ORDER.indexOf(b.state)).slice(0, SHOWN));
    show(rest, { count: all.length }, ({ count }) =>
      count
        ? h("small", {}, count > SHOWN && `${count - SHOWN} more.`)
        : empty("No tasks", "Each task gets an agent of its own."),
    );
  });
  return [heading("Tasks", canAct() && button("Add", add, ".primary")), h("div.stack", {}, status, cards, rest)];
}

/** This machine's tasks, and those of other machines whose agents wait for the person. @returns {Promise<Placed[]>} */
async function loadTasks() {
  const recent = `/v1/tasks?since=${Date.now() / 1000 - RECENT}`;
  const waiting = [...live.panes.values()].filter(({ task }) => task?.state === "stuck" || task?.state === "ready");
  const machines = new Set(waiting.flatMap((pane) => pane.machine ?? []));
  const far = [...machines].map(async (machine) => {
    /** @type {Task[]} */
    const all = await get(`${recent}&machine=${encodeURIComponent(machine)}`).catch(() => []);
    return all.filter((task) => task.pane && needsYou(task)).map((task) => ({ ...task, machine }));
  });
  return (await Promise.all([get(recent), ...far])).flat();
}

/** Call `update` with the tasks, now and at each change. @param {AbortSignal} signal @param {(tasks: Placed[]) => unknown} update */
export function followTasks(signal, update) {
  return keepFresh(signal, { kinds: /^(tasks?|backlog|machine)\./, load: loadTasks, draw: update });
}

/** @param {Task} task */
export function needsYou(task) {
  return task.state === "stuck" || task.state === "ready" || (task.state === "waiting" && !!task.proposed_by);
}

/** Returns the function that shows tasks in `parent`. @param {Element} parent */
export function taskRows(parent) {
  const showAll = rows(parent, (/** @type {Placed & {key: string}} */ task) => taskCard(task));
  return (/** @type {Placed[]} */ all) =>
    showAll(all.map((task) => ({ ...task, key: `${task.machine}:${task.name}` })));
}

/** @param {Placed} task */
export function taskCard(task) {
  const { name, title, state, pane, attempts, cost, commit, machine, actions } = task;
  const href = machine ? link(pane ?? "") : `#/tasks/${encodeURIComponent(name)}`;
  const top = h("header", {}, h("h2", {}, h("a", { href }, title)), badge(state));
  const about = facts(
    name,
    projectName({ machine: machine ?? null, path: task.project }),
    task.vendor,
    attempts > 1 && plural(attempts, "attempt"),
    cost !== null && dollars(cost),
    commit?.slice(0, 8),
    task.issue && outward(task.issue, "Its issue"),
    task.pr && pullFact(task.pr),
    task.pr && outward(task.pr.url, "On the forge"),
  );
  const why = advice(task.why ?? "", state !== "dropped" && actions.length > 0);
  const landing = actions[0] === "land" ? "a.button.primary" : "a.button";
  return h(
    "article.card",
    { "aria-label": name, "data-mark": state },
    h("div", {}, top, about),
    why.some(Boolean) && h("p", {}, why),
    h(
      "div.buttons.actions.wide",
      {},
      pane && h("a.button", { href: link(pane) }, "Open"),
      canAct() && taskRemedies(task),
      pane && actions.includes("land") && h(landing, { href: link(pane, "review") }, "Review and land"),
    ),
  );
}

async function add() {
  /** @type {[Project[], Vendor[], Task[]]} */
  const [projects, vendors, all] = await Promise.all([
    get("/web/projects?past=true"),
    get("/v1/vendors"),
    get("/v1/tasks"),
  ]);
  const own = projects.filter((each) => !each.machine && each.repository).map((each) => each.path);
  const paths = new Set([...all.map((task) => task.project), ...own]); // the tasks' panes may all have gone
  const known = [...paths].map((path) => ({ machine: null, path }));
  const project = h(
    "select",
    { required: true },
    known.map((each) => h("option", { value: each.path }, projectName(each, known))),
  );
  const vendor = h(
    "select",
    {},
    h("option", { value: "" }, "As the project says"),
    vendors.filter(canStart).map((each) => h("option", {}, each.name)),
  );
  const [text, ending, source] = [
    h("textarea", { rows: 4, required: true }),
    h(
      "select",
      {},
      h("option", { value: "" }, "As the project says"),
      h("option", { value: "wait" }, "Wait for me"),
      h("option", { value: "land" }, "Land it"),
      h("option", { value: "pr" }, "Open a pull request"),
    ),
    freshKey(),
  ];
  const form = [
    field("Task", text),
    field("Project", project),
    field("Agent", vendor),
    field("Once it passes", ending),
  ];
  while (await confirm("Add a task", form, "Add")) {
    // biome-ignore lint/suspicious/noThenProperty: it is the name that the API has
    const options = { vendor: vendor.value ? [vendor.value] : null, then: ending.value || null };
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
