// All that an unpaired device sees.

import { post } from "../api.js";
import { h, show } from "../dom.js";
import { recall, remember } from "../storage.js";
import { field, form, words } from "../widgets.js";

/** @param {string} code from the link that was opened, if one was @param {() => void} open */
export function pair(code, open) {
  const problem = h("div", { role: "alert" });
  const pasted = h("input", { required: true, autocomplete: "off", autocapitalize: "off", spellcheck: "false" });
  /** @param {string} given */
  const attempt = async (given) => {
    try {
      remember("secret", (await post("/web/pair", { code: given })).secret);
    } catch (error) {
      // A paired device that opens its old link again just goes in.
      if (!recall("secret", "")) return show(problem, words(error), (why) => h("p.notice.bad", {}, why));
    }
    removeEventListener("hashchange", reload);
    open();
  };
  const reload = () => location.reload();
  addEventListener("hashchange", reload);
  if (location.hash.startsWith("#/pair")) history.replaceState(null, "", "/");
  if (code || recall("secret", "")) attempt(code ?? "");
  return h(
    "main.pairing.stack",
    {},
    h("img", { src: "/icon.svg", alt: "" }),
    h("h1", {}, "Pair this device"),
    h("p", {}, "Run ", h("code", {}, "roost web"), " where your agents are. Scan its QR code, or paste its link here."),
    problem,
    form(
      () => attempt(pasted.value.trim().split("/").pop() ?? ""),
      "",
      field("Pairing link", pasted),
      h("button.button.primary", {}, "Pair"),
    ),
  );
}
