// The buttons for what the daemon says can be done about a task.

import { askBudget, raiseBudget } from "../actions.js";
import { post, Refusal } from "../api.js";
import { h } from "../dom.js";
import { live } from "../live.js";
import { button, confirm, field } from "../widgets.js";

/** @typedef {Task & {machine?: string}} Placed */

/** @type {Record<string, {label: string, done: string, work: (task: Placed) => Promise<unknown>}>} */
const REMEDIES = {
  retry: { label: "Retry", done: "It is tried again.", work: retry },
  accept: { label: "Accept", done: "Accepted.", work: (task) => change(task, "retry") },
  start: { label: "Start the backlog", done: "The backlog is started.", work: (task) => startBacklog(task) },
  budget: { label: "Raise its budget…", done: "It goes on.", work: raiseOwnBudget },
  backlog_budget: { label: "Raise the backlog's budget…", done: "The backlog goes on.", work: raiseBacklogBudget },
  drop: { label: "Drop", done: "Dropped.", work: drop },
};

/** @param {Placed} task */
export function taskRemedies(task) {
  return task.actions.flatMap((name, index) => {
    if (!Object.hasOwn(REMEDIES, name)) return [];
    const { label, done, work } = REMEDIES[name];
    const look = index || name === "drop" || task.state === "dropped" ? "" : ".primary";
    return button(label, async () => (await work(task)) && { happened: done }, look);
  });
}

/** @param {Placed} task */
const where = ({ machine }) => (machine ? `?machine=${encodeURIComponent(machine)}` : "");

/** @param {Placed} task @param {string} verb @param {unknown} [body] */
function change(task, verb, body) {
  return post(`/v1/tasks/${encodeURIComponent(task.name)}/${verb}${where(task)}`, body, task.stamp);
}

/** @param {Placed} task @param {Schemas["Budget"]} [budget] */
function startBacklog(task, budget) {
  return post(`/v1/backlog/start${where(task)}`, { folder: task.project, budget });
}

/** @param {Placed} task */
async function retry(task) {
  const note = h("textarea", { rows: 3 });
  const agreed = await confirm(`Retry ${task.name}?`, field("A note for its agent", note, "Optional"), "Retry");
  return agreed && change(task, "retry", { note: note.value.trim() || null });
}

/** @param {Placed} task */
async function drop(task) {
  const what = h(
    "p",
    {},
    "Its work is kept for 30 days.",
    task.pr?.state === "open" && " Its pull request stays open.",
  );
  const agreed = await confirm(`Drop ${task.name}?`, what, "Drop");
  return agreed && change(task, "drop");
}

/** @param {Placed} task */
async function raiseOwnBudget(task) {
  const pane = live.panes.get(task.pane ?? "");
  if (!pane) throw new Error(`${task.name} has no agent any more.`);
  if (!(await raiseBudget(pane))) return null;
  return change(task, "retry").catch((error) => {
    if (error instanceof Refusal && error.code === "changed") return true; // a prompt that waited set it going
    throw error;
  });
}

/** @param {Placed} task */
async function raiseBacklogBudget(task) {
  const budget = await askBudget("A new budget for the backlog", task.backlog_budget);
  return budget && startBacklog(task, budget);
}
