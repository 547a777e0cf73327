// Tokens and cost by day, vendor and project, and the report.

import { get } from "../api.js";
import { h } from "../dom.js";
import { count, dollars, folderName, plural } from "../format.js";
import { freshView } from "../fresh.js";
import { empty, heading, tabs } from "../widgets.js";
import { report } from "./report.js";

const PERIODS = [1, 7, 30, 90]; // days
const REST = 10_000;

/** @typedef {{of: (row: UsageRow) => number, format: (amount: number) => string}} Measure */
/** @type {Measure} */
const COST = { of: (row) => row.cost ?? 0, format: dollars };
/** @type {Measure} */
const TOKENS = { of: (row) => row.input + row.output, format: count };

/** @param {Visit} visit */
export function usage({ parts: [part], query, signal }) {
  const days = PERIODS.find((each) => each === Number(query.get("days"))) ?? 7;
  const first = new Date();
  first.setHours(0, 0, 0, 0);
  first.setDate(first.getDate() - days + 1);
  const views = [
    ["Cost", "cost"],
    ["Tokens", "tokens"],
    ["Report", "report"],
  ];
  const chosen = part ?? "tokens";
  const controls = h(
    "div.controls",
    {},
    tabs(
      "Measure",
      views.map(([title, path]) => [title, `#/usage/${path}?days=${days}`, path === chosen]),
    ),
    tabs(
      "Period",
      PERIODS.map((each) => [each > 1 ? `${each} days` : "Today", `#/usage/${chosen}?days=${each}`, each === days]),
    ),
  );
  const since = first.getTime() / 1000;
  const load = () => Promise.all(["day", "vendor", "project"].map((by) => get(`/v1/usage?by=${by}&since=${since}`)));
  const measure = chosen === "cost" ? COST : TOKENS;
  const body =
    chosen === "report"
      ? report(signal, since)
      : freshView(signal, { kinds: /^usage\./, rest: REST, load }, (rows) => charts(rows, first, days, measure));
  return [heading("Usage"), h("div.stack", {}, controls, body)];
}

/** @param {UsageRow[][]} rows @param {Date} first @param {number} days @param {Measure} measure */
function charts([byDay, byVendor, byProject], first, days, measure) {
  if (!byDay.length) return empty("No usage in this period", "It is read from what each agent's CLI has stored.");
  /** @param {(row: UsageRow) => number} of */
  const total = (of) => byDay.reduce((sum, row) => sum + of(row), 0);
  const unpriced = total((row) => row.unpriced_calls);
  const cost = byDay.some((row) => row.cost !== null) ? dollars(total(COST.of)) : "–";
  return [
    figures([
      [cost, "at list prices"],
      [count(total(TOKENS.of)), "tokens"],
      [count(total((row) => row.calls)), "calls"],
    ]),
    measure === COST &&
      unpriced > 0 &&
      h("p.notice", {}, `The cost leaves out ${plural(unpriced, "call")} with no known price.`),
    days > 1 && h("section.card", {}, h("h2", {}, "By day"), columns(byDay, first, days, measure)),
    h("section.card", {}, h("h2", {}, "By vendor"), bars(byVendor, measure)),
    h("section.card", {}, h("h2", {}, "By project"), bars(byProject, measure)),
  ];
}

/** @param {[string, string][]} each a figure and what it counts */
function figures(each) {
  return h(
    "div.figures",
    {},
    each.map(([figure, what]) => h("p", {}, h("strong", {}, figure), h("small", {}, what))),
  );
}

/** @param {number} share of the longest */
function bar(share) {
  const element = h("span.measure");
  element.style.setProperty("--share", String(share || 0));
  return element;
}

/** @param {UsageRow[]} rows @param {Measure} measure */
function bars(rows, measure) {
  const { of, format } = measure;
  const sorted = rows.toSorted((a, b) => of(b) - of(a));
  const each = sorted.map((row) =>
    h(
      "li",
      { title: row.key },
      h("span", {}, folderName(row.key ?? "unknown")),
      h("span", {}, measure === COST && row.cost === null ? "no price" : format(of(row))),
      bar(of(row) / of(sorted[0])),
    ),
  );
  return h("ul.bars", {}, each);
}

/** @param {UsageRow[]} rows @param {Date} first @param {number} days @param {Measure} measure */
function columns(rows, first, days, { of, format }) {
  const amounts = new Map(rows.map((row) => [row.key, of(row)]));
  const period = Array.from({ length: days }, (_, day) =>
    new Date(Date.UTC(first.getFullYear(), first.getMonth(), first.getDate() + day)).toISOString().slice(0, 10),
  );
  const keys = [...new Set([...period, ...rows.flatMap((row) => row.key ?? [])])].sort(); // the daemon's zone may differ
  const most = Math.max(...amounts.values());
  /** @param {string} key */
  const name = (key) =>
    new Date(key).toLocaleDateString(undefined, { month: "short", day: "numeric", timeZone: "UTC" });
  const each = keys.map((key) => {
    const label = `${name(key)}: ${format(amounts.get(key) ?? 0)}`;
    return h("li", { title: label, "aria-label": label }, bar((amounts.get(key) ?? 0) / most));
  });
  const axis = h("p.axis", {}, h("span", {}, name(keys[0])), h("span", {}, name(keys[keys.length - 1])));
  return h("div", {}, h("p.axis", {}, format(most)), h("ul.columns", {}, each), axis);
}
