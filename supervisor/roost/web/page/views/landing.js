// Landing the revision that is on show, and how that goes.

import { at, get, post } from "../api.js";
import { h } from "../dom.js";
import { literal, plural } from "../format.js";
import { canAct, live } from "../live.js";
import { link } from "../status.js";
import { button, confirm, field } from "../widgets.js";

const CANCELLABLE = ["queued", "preparing", "checking"];

/** @param {string} name @param {string | null} revision */
export async function land(name, revision) {
  if (!revision) return;
  /** @type {Landing} */
  const plan = await post(at(name, "land"), { revision, dry_run: true });
  const [squash, message] = [h("input", { type: "checkbox" }), h("input", { placeholder: plan.message ?? "" })];
  const paths = plan.files.map((file) => h("li", {}, literal(file.path)));
  const options = [
    h(
      "p",
      {},
      `${plural(paths.length, "file")} will go onto ${plan.base}. If the project has a check, that must pass.`,
    ),
    plan.note && h("p.notice", {}, plan.note),
    h("ul.paths", {}, paths),
    h("label.switch", {}, squash, "Squash into one commit"),
    field("Commit message", message, "Optional"),
  ];
  if (!(await confirm(`Land ${name}?`, options, "Land"))) return;
  await post(at(name, "land"), {
    revision,
    squash: squash.checked,
    message: message.value || plan.message,
    wait: false,
  });
}

/** The last one, unless it landed and there is new work since. @param {string} name */
export async function lastLanding(name) {
  /** @type {Landing | undefined} */
  const landing = (await get(`/v1/landings?pane=${encodeURIComponent(name)}`)).at(-1);
  return landing?.landed && live.panes.get(name)?.changes?.files ? null : landing;
}

/** @param {string} name @param {Landing} landing */
export function landingView(name, landing) {
  if (landing.landed) {
    const news = `Landed ${landing.branch} on ${landing.base}, which was at ${landing.before.slice(0, 8)}.`;
    return h("div.notice.good", {}, h("p", {}, news), landing.note && h("p", {}, landing.note));
  }
  if (landing.ended_at === null) {
    const cancel = () => post(`/v1/landings/${landing.id}/cancel?pane=${encodeURIComponent(name)}`);
    const offer = canAct() && CANCELLABLE.includes(landing.phase) && button("Cancel", cancel);
    return h("div.notice.busy", {}, h("p", {}, `Landing: ${landing.phase}…`), offer);
  }
  const conflicts = landing.conflicts.length > 0 && [
    h("pre", {}, landing.conflicts.join("\n")),
    canAct() && fixButton(name, "conflicts"),
  ];
  return h("div.notice.bad", {}, h("p", {}, `Not landed. ${landing.why}`), conflicts);
}

/** @param {string} name @param {"check" | "conflicts"} what */
export function fixButton(name, what) {
  const ask = async () => {
    await post(at(name, "fix"), { what });
    location.assign(link(name));
  };
  return button("Ask the agent to fix it", ask, ".quiet.full");
}
