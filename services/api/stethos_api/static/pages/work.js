// What needs work, in which order and by when, and the plant's report.

import { get, items, path, request } from "../api.js";
import { download, h } from "../dom.js";
import { count, day, isoDay, joined, percent, sentence, span, words } from "../format.js";
import { linkWorkOrder } from "../parts/alarm-actions.js";
import { severityBadge, statusBadge } from "../parts/badges.js";
import { action, ask, input, select } from "../parts/forms.js";
import { card, heading, table, twoLines } from "../parts/layout.js";
import { failureButton } from "../parts/records.js";
import { empty, watched } from "../parts/states.js";
import { assetLink } from "../parts/tables.js";
import { remember } from "../router.js";
import { may } from "../session.js";

const ROWS_AT_ONCE = 50;
const DAY_MS = 86_400_000;

function dueCell({ due, urgency, hours_to_limit: hours }) {
  const limit = hours != null && (hours ? `Limit in about ${span(hours * 3600)}` : "Limit expected by now");
  if (!due) return twoLines(sentence(urgency), limit);
  if (new Date(due) > Date.now()) return twoLines(h("b", day(due)), limit);
  return twoLines(severityBadge("critical", "Now"), joined(`Due since ${day(due)}`, limit));
}

function jobCell(item) {
  const where = joined(`sensor ${item.sensor}`, item.shaft && `shaft ${item.shaft}`, item.part);
  const fault = item.alarm_id
    ? h("a.strong", { href: path`#/alarms/${item.alarm_id}` }, words(item.fault))
    : h("b", item.evidence);
  return [
    h("div", fault, " ", h("span.small", where)),
    item.cause && h("div.small", `Likeliest cause: ${item.cause} (${percent(item.confidence)})`),
    (item.check ?? item.action) && h("div.small", item.check ? `To confirm: ${item.check}` : item.action),
  ];
}

function orderCell({ alarm_id: id, work_order: order }) {
  if (!id || !may("operator")) return order ?? "–";
  return action("button", order ?? "Add work order", async () => linkWorkOrder(await get(path`v1/alarms/${id}`)));
}

const COLUMNS = {
  Severity: (item) => severityBadge(item.severity),
  "Machine|wide": (item) =>
    twoLines(assetLink(item.asset, item.name), joined(item.site, item.line, `${item.criticality} criticality`)),
  "Job|wide": jobCell,
  "By when": dueCell,
  Status: (item) => (item.status ? statusBadge(item.status) : "No alarm yet"),
  "Work order": orderCell,
};

async function save(address, query) {
  const response = await request("GET", address, { query });
  const [, name] = response.headers.get("Content-Disposition").match(/filename="(.+)"/);
  download(name, await response.blob());
}

function askForReport(site) {
  const today = isoDay(Date.now());
  const dates = h(
    "div.fields",
    input("First day", "first", { type: "date", required: true, value: isoDay(Date.now() - 6 * DAY_MS) }),
    input("Last day", "last", { type: "date", required: true, value: today, max: today }),
  );
  const about = h("p", `One file to print or mail, of ${site ? `the site ${site}` : "the whole plant"}.`);
  ask("The plant's report", [about, dates], "Download", ({ first, last }) => {
    const [start, end] = [new Date(`${first}T00:00`), new Date(`${last}T00:00`)];
    end.setDate(end.getDate() + 1);
    const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
    return save("v1/report", { start: start.toISOString(), end: end.toISOString(), site, time_zone: zone });
  });
}

export default async function work({ query }) {
  const { items: first, sites } = await get("v1/work");
  const isSame = (one, other) => one?.toLowerCase() === other?.toLowerCase();
  let [site, limit] = [sites.find((each) => isSame(each, query.site)) ?? "", ROWS_AT_ONCE];

  const narrowed = (all) => ({ limit, jobs: all.filter((item) => !site || isSame(item.site, site)) });

  function draw({ jobs }) {
    if (!jobs.length) return card(null, empty("No alarm asks for work. The fleet page shows what is not being watched."));
    const onclick = () => ((limit *= 2), region.refresh());
    return [
      card(null, table("Work list", COLUMNS, jobs.slice(0, limit))),
      jobs.length > limit &&
        h("div.actions", h("button", { onclick }, "Show more"), h("span.small", `${count(jobs.length, "job")} in all`)),
    ];
  }

  function onchange({ target }) {
    remember({ site: (site = target.value) });
    region.refresh();
  }

  const region = watched(async () => narrowed(await items("v1/work")), draw, { first: narrowed(first), everyS: 30 });
  const actions = [
    sites.length > 1 &&
      select("Site", "site", [["", "All sites"], ...sites.map((each) => [each, each])], { value: site, onchange }),
    may("operator") && failureButton(),
    action("button", "Export CSV", () => save("v1/work", { site, format: "csv" })),
    h("button.primary", { onclick: () => askForReport(site) }, "Plant report"),
  ];
  return [heading("Work", { below: "By severity, then criticality, then time to limit", actions }), region];
}
