// Tokens and cost by day, vendor and project, and the report.

import { get } from "../api.js";
import { h } from "../dom.js";
import { count, dollars, plural } from "../format.js";
import { freshView } from "../fresh.js";
import { projectName } from "../status.js";
import { empty, figures, heading, tabs } from "../widgets.js";
import { report } from "./report.js";

const PERIODS = [1, 7, 30, 90]; // days
const DAY = 86_400; // seconds
const REST = 10_000;

/** @typedef {{of: (row: UsageRow) => number, format: (amount: number) => string}} Measure */
/** @type {Measure} */
const COST = { of: (row) => row.cost ?? 0, format: dollars };
/** @type {Measure} */
const TOKENS = { of: (row) => row.input + row.output, format: count };

/** @param {Visit} visit */
export function usage({ parts: [part], query, signal }) {
  const chosen = part ?? "tokens";
  const asked = PERIODS.find((each) => each === Number(query.get("days")));
  const days = asked ?? (chosen === "report" ? 1 : 7);
  const first = new Date();
  first.setHours(0, 0, 0, 0);
  first.setDate(first.getDate() - days + 1);
  const views = [
    ["Cost", "cost"],
    ["Tokens", "tokens"],
    ["Report", "report"],
  ];
  const shortest = chosen === "report" ? "24 hours" : "Today";
  const controls = h(
    "div.controls",
    {},
    tabs(
      "Measure",
      views.map(([title, path]) => [title, `#/usage/${path}${asked ? `?days=${asked}` : ""}`, path === chosen]),
    ),
    tabs(
      "Period",
      PERIODS.map((each) => [each > 1 ? `${each} days` : shortest, `#/usage/${chosen}?days=${each}`, each === days]),
    ),
  );
  const since = first.getTime() / 1000;
  const load = () => Promise.all(["day", "vendor", "project"].map((by) => get(`/v1/usage?by=${by}&since=${since}`)));
  const measure = chosen === "cost" ? COST : TOKENS;
  const body =
    chosen === "report"
      ? report(signal, Date.now() / 1000 - days * DAY)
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
  const projects = byProject.flatMap(({ key }) => (key ? projectAt(key) : []));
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
    h(
      "section.card",
      {},
      h("h2", {}, "By vendor"),
      bars(byVendor, measure, (key) => key),
    ),
    h(
      "section.card",
      {},
      h("h2", {}, "By project"),
      bars(byProject, measure, (key) => projectName(projectAt(key), projects)),
    ),
  ];
}

/** @param {number} share of the longest */
function bar(share) {
  const element = h("span.measure");
  element.style.setProperty("--share", String(share || 0));
  return element;
}

/** @param {string} key a path, after its machine if that is another @returns {Project} */
function projectAt(key) {
  const [, machine = null, path] = key.match(/^(?:([^/:]+):)?(.*)$/s) ?? [];
  return { machine, path };
}

/** @param {UsageRow[]} rows @param {Measure} measure @param {(key: string) => string} name */
function bars(rows, measure, name) {
  const { of, format } = measure;
  const sorted = rows.toSorted((a, b) => of(b) - of(a));
  const each = sorted.map((row) =>
    h(
      "li",
      { title: row.key },
      h("span", {}, row.key ? name(row.key) : "unknown"),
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
  const labels = keys.map((key) => `${name(key)}: ${format(amounts.get(key) ?? 0)}`);
  const each = keys.map((key, day) => h("li", { "aria-label": labels[day] }, bar((amounts.get(key) ?? 0) / most)));
  const [chart, figure] = [h("ul.columns", {}, each), h("strong.day")];
  /** @param {number} day */
  const choose = (day) => {
    figure.textContent = labels[day];
    for (const column of each) column.classList.toggle("chosen", column === each[day]);
  };
  /** A column may be narrower than a finger, so one can slide along them. @param {PointerEvent} event */
  const point = (event) => {
    const { left, width } = chart.getBoundingClientRect();
    choose(Math.max(0, Math.min(keys.length - 1, Math.floor(((event.clientX - left) / width) * keys.length))));
  };
  chart.addEventListener("pointerdown", point);
  chart.addEventListener("pointermove", point);
  choose(keys.length - 1);
  const axis = h("p.axis", {}, h("span", {}, name(keys[0])), h("span", {}, name(keys[keys.length - 1])));
  return h("div", {}, h("p.axis", {}, format(most), figure), chart, axis);
}
