// All that an unpaired device sees.

import { pause, post, Refusal } from "../api.js";
import { h, show } from "../dom.js";
import { advice } from "../format.js";
import { forgetNotifications } from "../notifications.js";
import { recall, remember } from "../storage.js";
import { field, form, toast } from "../widgets.js";

const CODE = /(?:^|pair\/)([\w-]{22})/; // whatever follows, such as a full stop, is not part of the link
const RETRY = 2000;

/** @param {() => void} open shows the page, once this device is paired */
export function pair(open) {
  const problem = h("div", { role: "alert" });
  const pasted = h("input", { required: true, autocomplete: "off", autocapitalize: "off", spellcheck: "false" });
  const say = (/** @type {string} */ why) => show(problem, why, () => h("p.notice.bad", {}, advice(why)));
  /** @param {string} link */
  const attempt = async (link) => {
    const failure = await trade(link, () => say("roost cannot be reached. Trying again…"));
    history.replaceState(null, "", "/"); // only now, so that a reload goes on with the same link
    if (!recall("secret", "")) return say(failure?.message ?? "");
    removeEventListener("hashchange", reload);
    open();
    if (failure) toast(failure);
  };
  const reload = () => location.reload();
  addEventListener("hashchange", reload);
  if (location.hash.startsWith("#/pair")) attempt(location.hash);
  if (location.hash === "#/unpaired") say("This device is no longer paired.");
  return h(
    "main.pairing.stack",
    {},
    h("img", { src: "/icon.svg", alt: "" }),
    h("h1", {}, "Pair this device"),
    h("p", {}, "Run ", h("code", {}, "roost web"), " where your agents are. Scan its QR code, or paste its link here."),
    problem,
    form(() => attempt(pasted.value.trim()), "", field("Pairing link", pasted), h("button.button.primary", {}, "Pair")),
  );
}

/** Trade a link for a secret. Resolves to the failure, if it fails. @param {string} link @param {() => void} unreached */
async function trade(link, unreached) {
  const code = link.match(CODE)?.[1];
  if (!code) return new Error("That is not a whole pairing link. Copy it again.");
  for (;;) {
    try {
      remember("secret", (await post("/web/pair", { code })).secret);
      return null;
    } catch (error) {
      if (error instanceof Refusal) {
        if (error.code === "unauthorized" && recall("secret", "")) await forgetDevice();
        return error;
      }
      unreached();
      await pause(RETRY);
    }
  }
}

/** Leave nothing in a browser that is no longer paired. */
export async function forgetDevice() {
  localStorage.clear();
  sessionStorage.clear();
  await forgetNotifications().catch(console.warn);
}
