// Acting on a pane, and the buttons for the remedies that the daemon offers.

import { at, get, post, Refusal } from "./api.js";
import { h } from "./dom.js";
import { canAct } from "./live.js";
import { link } from "./status.js";
import { button, confirm, field } from "./widgets.js";

/**
 * Act on this very pane, and never on another that has taken its name.
 * @param {Named} pane @param {string} verb @param {unknown} [body]
 */
export function act(pane, verb, body) {
  return actAsShown(identity(pane), verb, body);
}

/** The same, but only if it is still as it was shown. @param {Named} pane @param {string} verb @param {unknown} [body] */
export async function actAsShown(pane, verb, body) {
  try {
    return await post(at(pane.name, verb), body, pane.stamp);
  } catch (error) {
    if (error instanceof Refusal) error.buttons = remedies({ ...identity(pane), actions: error.actions });
    throw error;
  }
}

/** What `act` needs of a pane. It stays the same as the pane's state changes. @param {Named} pane @returns {Named} */
export function identity({ name, stamp }) {
  return { name, stamp: stamp?.split(".")[0] ?? null };
}

/** @type {Record<string, {label: string, done: string, work: (pane: Needy) => Promise<unknown>}>} */
const REMEDIES = {
  resume: { label: "Resume", done: "Resumed.", work: (pane) => act(pane, "resume") },
  retry: { label: "Send again", done: "Sent again.", work: (pane) => revise(pane, "retry") },
  cancel: { label: "Cancel it", done: "Cancelled.", work: (pane) => revise(pane, "cancel") },
  go: { label: "Go on", done: "Its queue goes on.", work: (pane) => actAsShown(pane, "release") },
  fix: { label: "Have it fixed", done: "It was told.", work: (pane) => actAsShown(pane, "fix", { what: "check" }) },
  interrupt: { label: "Interrupt", done: "Interrupted.", work: (pane) => actAsShown(pane, "interrupt") },
  budget: { label: "Raise the budget…", done: "It has a new budget.", work: raiseBudget },
  handoff: { label: "Hand it off…", done: "Its work has moved.", work: handOff },
  stop: { label: "Stop…", done: "Stopped.", work: stop },
};

/**
 * A button for each of `pane.actions`. Each resolves to its outcome, unless the person draws back.
 * @param {Needy} pane
 */
export function remedies(pane) {
  return (pane.actions ?? []).flatMap((name, index) => {
    const look = index ? "" : ".primary";
    if (name === "screen") return h(`a.button${look}`, { href: link(pane.name, "screen") }, "Answer on its screen");
    if (!canAct() || !Object.hasOwn(REMEDIES, name)) return [];
    const { label, done, work } = REMEDIES[name];
    return button(label, async () => (await work(pane)) && { happened: done }, look);
  });
}

/** @param {Needy} pane @param {string} verb */
function revise(pane, verb) {
  return actAsShown(pane, `prompts/${pane.failed_prompt?.id}/${verb}`);
}

/** @param {Named} pane */
export async function stop(pane) {
  const what = h("p", {}, "Its turn is interrupted, and its program ends. You can resume it later.");
  return (await confirm(`Stop ${pane.name}?`, what, "Stop")) && act(pane, "stop");
}

/** @param {Needy} pane */
async function handOff(pane) {
  /** @type {Vendor[]} */
  const vendors = await get("/v1/vendors");
  const others = vendors.filter(({ name, path }) => path && name !== pane.vendor && name !== "acp");
  if (!others.length) throw new Error("No other agent's CLI is installed.");
  const vendor = h(
    "select",
    {},
    others.map(({ name }) => h("option", {}, name)),
  );
  const what = field("Agent", vendor, "It is told the conversation so far, and takes over the queue.");
  return (await confirm(`Hand ${pane.name} off`, what, "Hand off")) && act(pane, "handoff", { vendor: vendor.value });
}

/** @param {Needy} pane */
export async function raiseBudget(pane) {
  const whose = pane.hold?.team ? `the team ${pane.hold.team}` : pane.name;
  const budget = await askBudget(`A new budget for ${whose}`, pane.hold?.budget ?? pane.budget);
  return budget && act(pane, "budget", { budget, spent: true });
}

/**
 * Ask for a budget, offering twice the one that is spent. Resolves to null if the person draws back.
 * @param {string} title @param {Schemas["Budget"] | null} [spent] @returns {Promise<Schemas["Budget"] | null>}
 */
export async function askBudget(title, spent) {
  const twice = (/** @type {number | undefined} */ limit) => (limit ? 2 * limit : "");
  const dollars = h("input", { type: "number", step: "any", min: 0, value: twice(spent?.dollars) });
  const tokens = h("input", { type: "number", step: 1, min: 1, value: twice(spent?.tokens) });
  const requireOne = () => Object.assign(dollars, { required: !tokens.value });
  tokens.addEventListener("input", requireOne);
  requireOne();
  const hint = h("small", {}, "Give either, or both. What it has spent so far counts.");
  if (!(await confirm(title, [field("Dollars", dollars), field("Tokens", tokens), hint], "Set"))) return null;
  const given = Object.entries({ dollars, tokens }).filter(([, box]) => box.value);
  return Object.fromEntries(given.map(([unit, box]) => [unit, box.valueAsNumber]));
}
