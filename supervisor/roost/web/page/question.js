// A question, whole, with the answers that it takes. Every answer names the question that it is for.

import { at, post } from "./api.js";
import { h } from "./dom.js";
import { literal } from "./format.js";
import { canAct } from "./live.js";
import { markdown } from "./markdown.js";
import { editView } from "./patch.js";
import { link } from "./status.js";
import { button, confirm, field, form } from "./widgets.js";

const SETTLE = 600; // ms for which answers take no tap, after they appear or move

/** @typedef {(answer: Answer) => Promise<unknown>} Give */
/** @type {WeakMap<Element, {top: number, height: number, timer?: number}>} */
const places = new WeakMap();

/** @param {string} pane @param {Ask} ask */
export function question(pane, ask) {
  /** @type {Give} */
  const give = (answer) => post(at(pane, "answer"), { ...answer, ask: ask.id });
  const screen = h("a", { href: link(pane, "screen") }, "its screen");
  const words = brief(ask);
  return h(
    "div.question",
    {},
    !ask.options.length && h("p.lead", {}, lead(ask)),
    ask.command && h("pre.command", {}, literal(ask.command)),
    words && h(ask.kind === "tool" ? "pre" : "p.verbatim", {}, literal(words)),
    ask.detail && detail(ask.kind, ask.detail),
    !ask.whole && h("p.notice", {}, "Part of this may be missing. See ", screen, "."),
    !ask.takes.length && h("p.notice", {}, "This can be answered only on ", screen, "."),
    h("fieldset.answers", { disabled: !canAct(), "aria-label": "Answers" }, choices(ask, give), verdicts(ask, give)),
  );
}

/** What its `text` says that the other parts do not. @param {Ask} ask */
function brief({ kind, text, command, detail, options }) {
  if (command || (kind === "plan" && detail)) return "";
  const parts = [detail, ...options.map((option) => option.question)];
  return text
    .split("\n")
    .filter((line) => !parts.some((part) => part?.includes(line)))
    .join("\n");
}

/** @param {Ask} ask */
function lead({ kind, command, tool }) {
  if (kind === "tool") return command ? "Wants to run" : `Wants to use ${literal(tool ?? "a tool")}`;
  return { plan: "Has a plan", trust: "Asks whether to trust this folder", auth: "Needs a sign-in" }[kind] ?? "Asks";
}

/** @param {string} kind @param {string} text */
function detail(kind, text) {
  if (kind === "plan") return markdown(literal(text));
  return /^@@ -\d/m.test(text) ? editView(text) : h("pre", {}, literal(text));
}

/** @param {Ask} ask @param {Give} give */
function verdicts({ takes, options }, give) {
  const reason = h("textarea", { rows: 3 });
  const denyWithReason = async () => {
    if (await confirm("Deny, and say why", field("What the agent is told", reason), "Deny")) {
      await give({ approve: false, reason: reason.value });
    }
  };
  const deny = takes.includes("deny") && button("Deny", () => give({ approve: false }), options.length ? ".quiet" : "");
  const approve = takes.includes("approve") && button("Approve", () => give({ approve: true }), ".primary");
  const lesser = [
    takes.includes("reason") && button("Deny with a reason…", denyWithReason, ".quiet"),
    takes.includes("always") && button("Always allow this", () => give({ approve: true, always: true }), ".quiet"),
  ];
  const rows = options.length ? [[approve], [deny, lesser]] : [[deny, approve], lesser];
  return rows.map((row) => h("div.actions.wide", {}, row));
}

/** One question with one answer takes a tap. Anything more is a form. @param {Ask} ask @param {Give} give */
function choices({ options, takes }, give) {
  const numbered = options.map((option, index) => ({ ...option, number: index + 1 }));
  const questions = [...new Set(options.map((option) => option.question))];
  const oneTap = questions.length < 2 && !options.some((option) => option.multiple);
  /** @param {typeof numbered[number]} option */
  const choice = ({ label, description, number, multiple, question }) => {
    const words = h("span", {}, h("strong", {}, literal(label)), description && h("small", {}, literal(description)));
    if (oneTap) return button(words, () => give({ choices: [number] }), ".option");
    const input = h("input", { type: multiple ? "checkbox" : "radio", name: `q${question}`, value: number });
    return h("label.button.option", {}, input, words);
  };
  const groups = questions.map((text) => {
    const own = numbered.filter((option) => option.question === text);
    return h("fieldset", { disabled: !takes.includes("choice") }, h("legend", {}, literal(text)), own.map(choice));
  });
  if (oneTap && !takes.includes("text")) return groups;
  const text = h("input", { "aria-label": "Your own answer", placeholder: "Your own answer", required: oneTap });
  const submit = () => give({ choices: [...new FormData(whole).values()].map(Number), text: text.value || null });
  const last = h(
    "div.actions.inline",
    {},
    takes.includes("text") && text,
    h(oneTap ? "button.button" : "button.button.primary", {}, "Answer"),
  );
  /** @type {HTMLFormElement} */
  const whole = form(submit, "", groups, last);
  return whole;
}

/**
 * When one question goes, another slides under the thumb that was on its way. So answers that have just appeared or
 * moved take no tap for a moment. Call this after each change to `view`.
 * @param {Element} view
 */
export function steady(view) {
  const height = document.documentElement.scrollHeight;
  const atEnd = scrollY + innerHeight > height - 1; // only then has a page that got shorter had to scroll back
  for (const answers of view.querySelectorAll(".answers")) {
    const top = Math.round(answers.getBoundingClientRect().top + scrollY);
    const before = places.get(answers);
    let timer = before?.timer;
    if (before?.top !== top || (atEnd && height < before.height)) {
      clearTimeout(timer);
      answers.ariaDisabled = "true";
      timer = setTimeout(() => answers.removeAttribute("aria-disabled"), SETTLE);
    }
    places.set(answers, { top, height, timer });
  }
}
