// Landing the revision that is on show, and how that goes.

import { act } from "../actions.js";
import { post } from "../api.js";
import { h } from "../dom.js";
import { date, literal, plural } from "../format.js";
import { canAct } from "../live.js";
import { facts, link } from "../status.js";
import { button, confirm, field } from "../widgets.js";

const CANCELLABLE = ["queued", "preparing", "checking"];

/** @param {Pane} pane @param {string | null} revision */
export async function land(pane, revision) {
  if (!revision) return;
  /** @type {Landing} */
  const plan = await act(pane, "land", { revision, dry_run: true });
  const [squash, message] = [h("input", { type: "checkbox" }), h("input", { placeholder: plan.message ?? "" })];
  const paths = plan.files.map((file) => h("li", {}, literal(file.path)));
  const onto = (plan.repositories ?? []).map((each) => `${each.base} in ${each.path}`).join(" and ") || plan.base;
  const options = [
    h("p", {}, `${plural(paths.length, "file")} will go onto ${onto}. If the project has a check, that must pass.`),
    plan.note && h("p.notice", {}, plan.note),
    h("ul.paths", {}, paths),
    h("label.switch", {}, squash, "Squash into one commit"),
    field("Commit message", message, "Optional"),
  ];
  if (!(await confirm(`Land ${pane.name}?`, options, "Land"))) return;
  await act(pane, "land", {
    revision,
    squash: squash.checked,
    message: message.value || plan.message,
    wait: false,
  });
}

/** @param {Pane} pane @param {Landing} landing @param {boolean} overtaken the work has gone on since it ended */
export function landingView(pane, landing, overtaken) {
  const { base, landed, phase, why } = landing;
  if (landing.ended_at === null) {
    const cancel = () => post(`/v1/landings/${landing.id}/cancel?pane=${encodeURIComponent(pane.name)}`);
    const offer = canAct() && CANCELLABLE.includes(phase) && button("Cancel", cancel);
    return h("div.notice.busy", {}, h("p", {}, `Landing on ${base}: ${phase}…`), offer);
  }
  if (overtaken) {
    return facts(
      date(landing.ended_at),
      `An earlier revision ${landed ? `went onto ${base}.` : `did not land. ${why}`}`,
    );
  }
  if (landed) {
    const moved = (landing.repositories ?? []).filter((each) => each.commit !== each.before);
    const places = moved.map((each) => `${each.base} in ${each.path}, which was at ${each.before.slice(0, 8)}`);
    const where = places.join(", and on ") || `${base}, which was at ${landing.before.slice(0, 8)}`;
    const news = `Landed ${landing.branch} on ${where}.`;
    return h("div.notice.good", {}, h("p", {}, news), landing.note && h("p", {}, landing.note));
  }
  const conflicts = landing.conflicts.length > 0 && h("pre", {}, literal(landing.conflicts.join("\n")));
  return h("div.notice.bad", {}, h("p", {}, `Not landed. ${why}`), conflicts);
}

/** @param {Pane} pane @param {string[]} others panes and branches @param {boolean} withBase which the agent can mend */
export function conflictView(pane, others, withBase) {
  const news = h("p", {}, `It conflicts with ${literal(others.join(", "))}.`);
  return h("div.notice", {}, news, withBase && canAct() && fixButton(pane, "conflicts"));
}

/** @param {Pane} pane @param {"check" | "conflicts"} what */
export function fixButton(pane, what) {
  const ask = async () => {
    await act(pane, "fix", { what });
    location.assign(link(pane.name));
  };
  return button("Ask the agent to fix it", ask, ".quiet.full");
}
