// A pane's turns, its open question, its queue, and a box to write in.

import { at, get, post } from "../api.js";
import { h, icon, list, show } from "../dom.js";
import { keepFresh } from "../fresh.js";
import { canAct, live, watch } from "../live.js";
import { drop, outbox, retry, send, unsent } from "../outbox.js";
import { question, steady } from "../question.js";
import { failure, stuckScreen } from "../status.js";
import { keepDraft, remember } from "../storage.js";
import { button, empty, form } from "../widgets.js";
import { turnsBefore, turnView } from "./turns.js";

const PAGE = 30;
const EARLIER = 100;
const NEAR_END = 80; // px

/** @param {Pane} pane @param {Visit} visit */
export function conversation(pane, { signal }) {
  const { name } = pane;
  const [earlier, history, now, queue, outgoing] = [
    h("div"),
    h("div.stack.loose"),
    h("div"),
    h("div.stack"),
    h("div.stack"),
  ];
  const flow = h("div.stack.flow", {}, earlier, history, now, queue, outgoing);
  const box = h("textarea", { rows: 1, "aria-label": `Message to ${name}`, placeholder: `Message ${name}` });
  const followEnd = keepPlace(flow, signal);
  /** @type {Turn[]} */
  let turns = [];
  let more = false;

  const showTurns = () => {
    list(history, turns, turnView);
    show(earlier, !turns.length ? "none" : more && "more", (what) =>
      what === "more"
        ? button("Show earlier turns", loadEarlier, ".quiet.full")
        : empty("No turns yet", "What you send, and each reply, will appear here."),
    );
  };
  const loadEarlier = async () => {
    const page = await turnsBefore(name, turns[0].id, EARLIER);
    const anchor = history.children[0];
    const top = anchor.getBoundingClientRect().top;
    [turns, more] = [[...page, ...turns], page.length > 0];
    showTurns();
    scrollBy(0, anchor.getBoundingClientRect().top - top);
  };
  /** @param {Turn[]} page */
  const joins = (page) => turns.some((turn) => turn.id === page[0]?.id);
  const status = keepFresh(signal, {
    pane: name,
    kinds: /^(?!usage|gateway|pane\.seen)/,
    load: async () => {
      /** @type {[Turn[], Prompt[]]} */
      const [page, prompts] = await Promise.all([turnsBefore(name, null, PAGE), get(at(name, "prompts"))]);
      const older = page.length > 0 && !joins(page) && (await turnsBefore(name, page[0].id, 1)).length > 0;
      return { page, prompts, older };
    },
    draw: ({ page, prompts, older }) => {
      if (joins(page)) turns = [...turns.filter((turn) => turn.id < page[0].id), ...page];
      else [turns, more] = [page, older];
      showTurns();
      list(queue, prompts, queued);
    },
  });
  flow.prepend(status);
  const showUnsent = () =>
    list(
      outgoing,
      unsent().filter((prompt) => prompt.pane === name),
      (prompt) => unconfirmed(prompt, box),
    );

  watch(signal, () => {
    const { ask, state, error, held, phase } = live.panes.get(name) ?? pane;
    const lost = phase === "unreachable" && (held ?? "It does not answer.");
    const otherwise = { state, error: state === "exited" ? error : null, lost, hold: live.panes.get(name)?.hold };
    show(now, ask ? { ask } : otherwise, (what) => present(name, what));
    steady(flow);
  });
  outbox.addEventListener("change", showUnsent, { signal });
  showUnsent();
  return [flow, canAct() && composer(pane, box, followEnd)];
}

/** Stay at the end as the conversation grows, unless the person has scrolled up. @param {Element} flow @param {AbortSignal} signal */
function keepPlace(flow, signal) {
  let [following, last] = [true, 0];
  const toEnd = () => {
    following = true;
    scrollTo(0, document.documentElement.scrollHeight);
    last = scrollY;
  };
  const scrolled = () => {
    const atEnd = document.documentElement.scrollHeight - scrollY - innerHeight < NEAR_END;
    [following, last] = [atEnd || (following && scrollY >= last), scrollY];
  };
  const resized = new ResizeObserver(() => {
    if (following) toEnd();
    steady(flow);
  });
  resized.observe(flow);
  addEventListener("scroll", scrolled, { signal });
  signal.addEventListener("abort", () => resized.disconnect());
  return toEnd;
}

/** What the agent is doing now. @param {string} name @param {Partial<Pane> & {lost?: string | false}} now */
function present(name, { ask, state, error, lost, hold }) {
  if (ask) return h("div.card", { "data-mark": "asking" }, question(name, ask));
  if (lost) return h("p.notice", {}, lost);
  if (hold?.screen !== undefined) return h("div.card", {}, h("p.notice", {}, hold.why), stuckScreen(name, hold.screen));
  if (state === "exited") return error ? failure(error) : h("p.notice", {}, "It is not running. Resume it to go on.");
  if (state !== "working") return h("div");
  const interrupt = canAct() && button("Interrupt", () => post(at(name, "interrupt")));
  return h("div.busy", {}, h("span.badge", { "data-mark": "working" }, "Working…"), interrupt);
}

/** @param {Prompt} prompt */
function queued({ id, pane, text, state, why }) {
  /** @param {string} verb */
  const revise = (verb) => () => post(at(pane, `prompts/${id}/${verb}`));
  const labels = { queued: "Queued", typing: "Being typed", refused: "Refused" };
  const label = labels[/** @type {keyof typeof labels} */ (state)] ?? "It may not have arrived";
  const actions = canAct() && [
    ["uncertain", "refused"].includes(state) && button("Send again", revise("retry"), ".quiet"),
    state !== "typing" && button("Cancel", revise("cancel"), ".quiet"),
  ];
  return pending(text, why ? `${label}. ${why}` : label, actions);
}

/** @param {import("../outbox.js").Unsent} prompt @param {HTMLTextAreaElement} box */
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
  return h("article.pending", {}, h("p.said", {}, text), h("div.actions", {}, h("small", {}, status), actions));
}

/** It only ever sends a prompt, which waits while a question is open. @param {Pane} pane @param {HTMLTextAreaElement} box @param {() => void} sent */
function composer(pane, box, sent) {
  const draft = `draft:${pane.name}`;
  const submit = () => {
    if (!box.value.trim()) return;
    send(pane, box.value);
    box.value = "";
    remember(draft, "");
    sent();
  };
  keepDraft(draft, box);
  box.addEventListener("keydown", (event) => {
    const sends = event.ctrlKey || event.metaKey || (!event.shiftKey && matchMedia("(pointer: fine)").matches);
    if (event.key !== "Enter" || event.isComposing || !sends) return;
    event.preventDefault();
    submit();
  });
  return form(submit, ".dock.composer", box, h("button.button.primary.round", { "aria-label": "Send" }, icon("send")));
}
