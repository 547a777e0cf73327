// A pane's prompts that are not yet turns, and the box in which to write another.

import { act, identity } from "../actions.js";
import { h, icon } from "../dom.js";
import { advice } from "../format.js";
import { canAct } from "../live.js";
import { draftOf, drop, keepDraft, outbox, retry, send, unsent } from "../outbox.js";
import { rows } from "../rows.js";
import { button, form } from "../widgets.js";

/** @type {Record<string, string>} */
const LABELS = { queued: "Queued", typing: "Being typed", refused: "Refused", uncertain: "It may not have arrived" };

/** @param {Pane} pane @param {AbortSignal} signal @param {() => void} sent */
export function queueOf(pane, signal, sent) {
  const [waiting, outgoing] = [h("div.stack"), h("div.stack")];
  const box = h("textarea", { rows: 1, "aria-label": `Message to ${pane.name}`, placeholder: `Message ${pane.name}` });
  const showQueued = rows(waiting, (/** @type {Prompt & {key: number}} */ prompt) => queued(identity(pane), prompt));
  const showUnsent = rows(outgoing, (/** @type {Unsent} */ prompt) => unconfirmed(prompt, box));
  const update = () => {
    showUnsent(unsent().filter((prompt) => prompt.id === pane.id));
    if (box.value !== draftOf(pane)) box.value = draftOf(pane); // another tab has written in it, or sent it
  };
  outbox.addEventListener("change", update, { signal });
  update();
  return {
    lists: [waiting, outgoing],
    composer: canAct() && composer(pane, box, sent),
    /** @param {Prompt[]} prompts */
    show: (prompts) => showQueued(prompts.map((prompt) => ({ ...prompt, key: prompt.id }))),
  };
}

/** @typedef {import("../outbox.js").Unsent} Unsent */

/** @param {Named} pane @param {Prompt} prompt */
function queued(pane, { id, text, state, why }) {
  const sendAgain = async () => {
    await act(pane, `prompts/${id}/retry`);
    return { happened: "Sent again." };
  };
  const cancel = async () => {
    await act(pane, `prompts/${id}/cancel`);
    return { happened: "Cancelled.", back: button("Send again", sendAgain, ".quiet") };
  };
  const actions = canAct() && [
    ["uncertain", "refused"].includes(state) && button("Send again", sendAgain, ".quiet"),
    state !== "typing" && button("Cancel", cancel, ".quiet"),
  ];
  return pending(text, why ? `${LABELS[state]}. ${why}` : LABELS[state], actions);
}

/** @param {Unsent} prompt @param {HTMLTextAreaElement} box */
function unconfirmed(prompt, box) {
  const edit = () => {
    box.value = [prompt.text, box.value].filter(Boolean).join("\n");
    box.dispatchEvent(new Event("input"));
    drop(prompt);
  };
  const actions = prompt.problem && [
    button("Send again", () => retry(prompt), ".quiet"),
    button("Edit", edit, ".quiet"),
  ];
  return pending(prompt.text, prompt.problem ? `Not sent. ${prompt.problem}` : "Sending…", actions);
}

/** @param {string} text @param {string} status @param {Child} actions */
function pending(text, status, actions) {
  const controls = h("div.buttons.actions", {}, h("small", {}, advice(status, true)), actions);
  return h("article.pending", {}, h("p.said", {}, text), controls);
}

/** It only ever sends a prompt, which waits while a question is open. @param {Pane} pane @param {HTMLTextAreaElement} box @param {() => void} sent */
function composer(pane, box, sent) {
  const submit = () => {
    if (!box.value.trim()) return;
    keepDraft(pane, "");
    send(pane, box.value);
    sent();
  };
  box.addEventListener("input", () => keepDraft(pane, box.value));
  box.addEventListener("keydown", (event) => {
    const sends = event.ctrlKey || event.metaKey || (!event.shiftKey && matchMedia("(pointer: fine)").matches);
    if (event.key !== "Enter" || event.isComposing || !sends) return;
    event.preventDefault();
    submit();
  });
  return form(submit, ".dock.composer", box, h("button.button.primary.round", { "aria-label": "Send" }, icon("send")));
}
