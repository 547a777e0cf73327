// Pushing the revision that is on show, and how its pull requests stand.

import { act } from "../actions.js";
import { at, get } from "../api.js";
import { h, list } from "../dom.js";
import { date, literal } from "../format.js";
import { keepFresh } from "../fresh.js";
import { canAct, live } from "../live.js";
import { facts, pullFact } from "../status.js";
import { button, confirm, field, toast } from "../widgets.js";

/** @param {string} name @param {string | null} revision */
export async function pushPull(name, revision) {
  const pane = live.panes.get(name);
  if (!revision || !pane) return;
  const open = pane.pr?.state === "open" ? pane.pr : null;
  const [title, draft, follow] = [h("input"), h("input", { type: "checkbox" }), h("input", { type: "checkbox" })];
  const options = [
    h("p", {}, "This work is committed and pushed, in your name. If the project has a check, that must pass."),
    field("Title", title, "Optional"),
    !open && h("label.switch", {}, draft, "As a draft"),
    !open?.following &&
      pane.vendor !== "shell" &&
      h("label.switch", {}, follow, "Have the agent mend failed checks, comments and conflicts"),
  ];
  if (!(await confirm(open ? `Update #${open.number}?` : `Open a pull request for ${name}?`, options, "Push"))) return;
  const asked = { revision, title: title.value || null, draft: draft.checked, follow: follow.checked, detach: true };
  /** @type {Schemas["Pushed"]} */
  const { pulls, note } = await act(pane, "pr", asked);
  const did = { opened: "Opened", updated: "Updated", none: "Nothing new for" };
  toast([...pulls.map((each) => `${did[each.action]} #${each.number}.`), note ?? ""].join(" ").trim());
}

/** @param {Named} pane @param {AbortSignal} signal */
export function pullsView(pane, signal) {
  const place = h("div.stack");
  keepFresh(signal, {
    pane: pane.name,
    kinds: /^pr\./,
    /** @returns {Promise<Schemas["PullDetail"][]>} */
    load: () => get(at(pane.name, "pr")),
    draw: (pulls) => list(place, pulls, (pull) => card(pane, pull)),
  });
  return place;
}

/** @param {Named} pane @param {Schemas["PullDetail"]} pull */
function card(pane, pull) {
  const unfollow = () => act(pane, "pr/unfollow");
  return h(
    "article.card",
    { "aria-label": `Pull request ${pull.number}` },
    h("div", {}, h("h2", {}, outward(pull.url, pull.title)), pullLine(pull)),
    pull.why && h("p.notice", {}, pull.why),
    pull.failed.map((check) => facts(h("span.bad", {}, "✗ ", outward(check.url, check.name)), check.summary)),
    pull.comments.map(comment),
    canAct() && pull.following && button("Stop following", unfollow, ".quiet.full"),
  );
}

/** @param {Schemas["PullDetail"]} pull */
export function pullLine(pull) {
  const about = [pull.draft && "draft", pull.following && "followed", `into ${pull.base}`];
  return facts(pullFact({ ...pull, others: 0 }), ...about, outward(pull.url, "On the forge"));
}

/** @param {Schemas["PullComment"]} said */
function comment({ author, text, url, at: time, path, line, trusted, sent, edited }) {
  const told = edited ? "edited since it was sent to the agent" : "sent to the agent";
  const fate = sent ? told : !trusted && "shown to you only";
  const place = path && literal(line ? `${path}:${line}` : path);
  const about = facts(outward(url, author), place, date(time), fate);
  return h("div", {}, about, h("pre.output", { tabindex: 0 }, literal(text)));
}

/** Other people chose both. @param {string | null} url @param {string} text */
export function outward(url, text) {
  const safe = url && /^https?:\/\//.test(url);
  return safe ? h("a", { href: url, target: "_blank", rel: "noreferrer" }, literal(text)) : literal(text);
}
