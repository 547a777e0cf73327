// A question, whole, with the answers that it takes. Every answer names the question that it is for.

import { act } from "./actions.js";
import { h } from "./dom.js";
import { literal } from "./format.js";
import { canAct, live } from "./live.js";
import { markdown } from "./markdown.js";
import { editView } from "./patch.js";
import { link } from "./status.js";
import { button, confirm, field, form } from "./widgets.js";

/** @typedef {(answer: Answer) => Promise<unknown>} Give */

/** @param {Named} pane @param {Ask} ask */
export function question(pane, ask) {
  /** @type {Give} */
  const give = async (answer) => {
    /** @type {Pane} */
    const { answered } = await act(pane, "answer", { ...answer, ask: ask.id });
    const own = answered?.ask === ask.id ? answered : null; // a rule may have answered the next one already
    const happened = answer.always ? "Always allowed." : answer.approve ? "Approved." : "Denied.";
    return {
      happened: "approve" in answer ? happened : "Answered.",
      back: own?.allowed && revoker(pane, own.allowed, ask.kind === "network"),
    };
  };
  const screen = h("a", { href: link(pane.name, "screen") }, "its screen");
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
    h(
      "fieldset.buttons.answers",
      { disabled: !canAct(), "aria-label": "Answers" },
      choices(ask, give),
      verdicts(ask, give),
    ),
  );
}

/** What became of a question that was shown, if it is no longer open. @param {Named & {ask?: Ask | null}} shown */
export function answeredElsewhere({ name, ask }) {
  const pane = live.panes.get(name);
  if (!ask || !pane || pane.phase === "unreachable") return null;
  if (pane.answered?.ask === ask.id) return { happened: pane.answered.text };
  return pane.ask ? null : { happened: "Answered in its terminal, or withdrawn." };
}

/** A button that takes back a lasting approval. @param {Named} pane @param {string} id @param {boolean} isHost */
export function revoker(pane, id, isHost) {
  const happened = isHost ? "Revoked. A sandbox that runs keeps it until it is stopped." : "It will ask again.";
  const revoke = () => act(pane, `allowed/${id}/revoke`).then(() => ({ happened }));
  return button("Revoke", revoke, ".quiet");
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
function verdicts({ takes, options, kind, command, text }, give) {
  const reason = h("textarea", { rows: 3 });
  const denyWithReason = async () => {
    const agreed = await confirm("Deny, and say why", field("What the agent is told", reason), "Deny");
    return agreed && give({ approve: false, reason: reason.value });
  };
  const allowAlways = async () => {
    const whom =
      kind === "network" ? "No sandbox of this project will ask about this host" : "This agent will not ask about this";
    const what = [
      h("pre", {}, literal(command ?? text)),
      h("p", {}, `${whom} again, until you revoke it in the conversation.`),
    ];
    return (await confirm("Always allow this?", what, "Always allow")) && give({ approve: true, always: true });
  };
  const deny = takes.includes("deny") && button("Deny", () => give({ approve: false }), options.length ? ".quiet" : "");
  const approve = takes.includes("approve") && button("Approve", () => give({ approve: true }), ".primary");
  const lesser = [
    takes.includes("reason") && button("Deny with a reason…", denyWithReason, ".quiet"),
    takes.includes("always") && button("Always allow…", allowAlways, ".quiet"),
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
