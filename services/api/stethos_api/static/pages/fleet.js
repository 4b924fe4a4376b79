// Every asset, worst first.

import { items, path } from "../api.js";
import { fill, h } from "../dom.js";
import { count, joined, number, span, words } from "../format.js";
import { conditionBadge, healthMeter, severityBadge, sparkline, stateName } from "../parts/badges.js";
import { caveat } from "../parts/checks.js";
import { checkbox, input, select } from "../parts/forms.js";
import { card, heading, table, tag, twoLines, when } from "../parts/layout.js";
import { empty, watched } from "../parts/states.js";
import { preloadPlotly } from "../plots/plot.js";
import { remember } from "../router.js";
import { byName, hasWords } from "../searching.js";
import { may } from "../session.js";
import { SEVERITIES } from "../vocabulary.js";

// More than a screen holds. Searching still covers them all.
const ROWS_AT_ONCE = 100;
const LEVELS = [...SEVERITIES.slice(1).reverse(), "unjudged", "partial", "normal"];

const place = (asset) => joined(asset.site, asset.line);
const level = ({ severity, coverage }) =>
  severity === "normal" && coverage === "partial" ? "partial" : (severity ?? "unjudged");

function alarmLinks({ alarms: [first, ...others] }) {
  if (!first) return "–";
  const link = h("a", { href: path`#/alarms/${first.id}` }, words(first.fault));
  return twoLines(link, joined(words(first.status), others.length && `${others.length} more`));
}

const COLUMNS = {
  "Asset|name": (asset) =>
    twoLines(
      [h("a.strong", { href: path`#/assets/${asset.id}` }, asset.name), asset.simulated && tag("Simulated")],
      joined(words(asset.kind), place(asset)),
    ),
  Condition: (asset) => twoLines(conditionBadge(asset), caveat(asset)),
  Health: (asset) =>
    twoLines(
      healthMeter(asset),
      asset.hours_to_limit != null && `Limit in ${span(asset.hours_to_limit * 3600)}`,
    ),
  "Trend|desktop": (asset) => sparkline(asset.trend, asset.severity),
  "Open alarms": alarmLinks,
  "State|tight": (asset) =>
    twoLines(
      asset.out_of_service ? "Out of service" : stateName(asset.state),
      asset.time && when(asset.time),
    ),
};

function matches(asset, { search = "", site, line }) {
  const text = joined(
    asset.id,
    asset.name,
    asset.kind,
    place(asset),
    ...asset.alarms.map((alarm) => words(alarm.fault)),
  );
  return hasWords(text, search) && (!site || asset.site === site) && (!line || asset.line === line);
}

function firstSteps() {
  return empty(
    "No asset is declared yet. Add a machine and its sensors, or try a recording first.",
    h(
      "div.actions",
      may("admin") && h("a.button.primary", { href: "#/setup/new-asset" }, "Add an asset"),
      h("a.button", { href: "#/diagnose" }, "Diagnose a file"),
    ),
  );
}

export default function fleet({ query: filter }) {
  const [tiles, places, list] = [
    h("div.tiles", { role: "group", "aria-label": "Filter by condition" }),
    h("div.region"),
    h("div.region"),
  ];
  let [assets, limit, offered] = [[], ROWS_AT_ONCE, null];

  function choose(choice) {
    Object.assign(filter, choice);
    remember(choice);
    limit = ROWS_AT_ONCE;
    draw();
  }

  function tile(name, total) {
    const onclick = () => choose({ level: filter.level === name ? "" : name });
    const attributes = {
      "aria-pressed": String(filter.level === name),
      class: total ? name : "none",
      onclick,
    };
    return h(
      "button.tile",
      attributes,
      h("b", number(total)),
      severityBadge(name === "unjudged" ? null : name, name === "partial" ? "Partly checked" : undefined),
    );
  }

  function drawPlaces() {
    const names = (field) =>
      [...new Set([...assets.map((asset) => asset[field]), filter[field]])].filter(Boolean).sort(byName);
    const lists = Object.entries({ site: names("site"), line: names("line") });
    if (offered === JSON.stringify(lists)) return;
    offered = JSON.stringify(lists);
    const picker = ([field, found]) =>
      found.length > 0 &&
      select(words(field), field, [["", "All"], ...found.map((name) => [name, name])], {
        value: filter[field],
        onchange: ({ target }) => choose({ [field]: target.value }),
      });
    fill(places, lists.map(picker));
  }

  function draw() {
    const found = assets.filter((asset) => matches(asset, filter));
    const totals = Object.groupBy(found, level);
    const chosen = filter.level ? (totals[filter.level] ?? []) : found;
    const groups = Map.groupBy(chosen.slice(0, limit), (asset) =>
      filter.group ? place(asset) || "No site" : "",
    );
    const more = () => ((limit += ROWS_AT_ONCE), draw());
    fill(
      tiles,
      LEVELS.map((name) => tile(name, totals[name]?.length ?? 0)),
    );
    fill(
      list,
      [...groups].map(([title, rows]) => card(title, table(title || "Assets", COLUMNS, rows))),
      !chosen.length && card(null, empty("No asset matches.")),
      chosen.length > limit &&
        h(
          "div.actions",
          h("button", { onclick: more }, "Show more"),
          h("span.small", `The worst ${limit} of ${count(chosen.length, "asset")}`),
        ),
    );
  }

  const oninput = ({ target }) => choose({ search: target.value });
  const onchange = ({ target }) => choose({ group: target.checked ? "place" : "" });
  const filters = h(
    "div.filters",
    input("Search", "search", {
      type: "search",
      placeholder: "Name, kind, place or fault",
      value: filter.search,
      oninput,
    }),
    places,
    checkbox("Group by site and line", "group", { checked: Boolean(filter.group), onchange }),
  );
  const overview = h("div.region", tiles, filters, list);
  const body = h("div.region");
  const summary = h("span");

  function update(latest) {
    assets = latest;
    const waiting = assets
      .flatMap((asset) => asset.alarms)
      .filter((alarm) => alarm.status === "unacknowledged");
    fill(summary, joined(count(assets.length, "asset"), `${count(waiting.length, "alarm")} to acknowledge`));
    drawPlaces();
    draw();
    if (!assets.length) fill(body, card(null, firstSteps()));
    else if (!body.contains(overview)) fill(body, overview);
    preloadPlotly();
    return body;
  }

  const add = may("admin") && h("a.button", { href: "#/setup/new-asset" }, "Add asset");
  return [
    heading("Fleet", { below: summary, actions: add }),
    watched(() => items("v1/fleet"), update, { everyS: 3 }),
  ];
}
