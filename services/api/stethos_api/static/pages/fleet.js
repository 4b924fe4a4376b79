// Every asset, worst first.

import { get, path } from "../api.js";
import { fill, h } from "../dom.js";
import { count, joined, number, span, words } from "../format.js";
import { conditionBadge, healthMeter, severityBadge, sparkline, stateName } from "../parts/badges.js";
import { caveat } from "../parts/checks.js";
import { checkbox, input, select } from "../parts/forms.js";
import { card, heading, table, tag, twoLines, when } from "../parts/layout.js";
import { empty, watched } from "../parts/states.js";
import { preloadPlotly } from "../plots/plot.js";
import { remember } from "../router.js";
import { byName } from "../searching.js";
import { may } from "../session.js";
import { SEVERITIES } from "../vocabulary.js";

// More than a screen holds. Searching still covers them all.
const ROWS_AT_ONCE = 100;
const LEVELS = [...SEVERITIES.slice(1).reverse(), "unjudged", "partial", "normal"];

const place = (asset) => joined(asset.site, asset.line);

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
  let [limit, offered] = [ROWS_AT_ONCE, null];

  function choose(choice) {
    Object.assign(filter, choice);
    remember(choice);
    limit = ROWS_AT_ONCE;
    region.refresh();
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

  function drawPlaces({ sites, lines }) {
    const names = (known, chosen) => [...new Set([...known, chosen])].filter(Boolean).sort(byName);
    const lists = Object.entries({ site: names(sites, filter.site), line: names(lines, filter.line) });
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

  function draw({ items: shown, levels, asked }) {
    const total = (asked.level ? [asked.level] : LEVELS).reduce((sum, name) => sum + (levels[name] ?? 0), 0);
    const groups = Map.groupBy(shown, (asset) => (asked.group ? place(asset) || "No site" : ""));
    const more = () => ((limit += ROWS_AT_ONCE), region.refresh());
    fill(
      tiles,
      LEVELS.map((name) => tile(name, levels[name] ?? 0)),
    );
    fill(
      list,
      [...groups].map(([title, rows]) => card(title, table(title || "Assets", COLUMNS, rows))),
      !total && card(null, empty("No asset matches.")),
      total > shown.length &&
        h(
          "div.actions",
          h("button", { onclick: more }, "Show more"),
          h("span.small", `The worst ${shown.length} of ${count(total, "asset")}`),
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

  async function load() {
    const { search, site, line, level } = filter;
    const query = { search, site, line, level: LEVELS.includes(level) ? level : null, worst: limit };
    return { asked: { ...query, group: filter.group }, ...(await get("v1/fleet", query)) };
  }

  function update(fleet) {
    const waiting = `${count(fleet.unacknowledged, "alarm")} to acknowledge`;
    fill(summary, joined(count(fleet.assets, "asset"), waiting));
    drawPlaces(fleet);
    draw(fleet);
    if (!fleet.assets) fill(body, card(null, firstSteps()));
    else if (!body.contains(overview)) fill(body, overview);
    preloadPlotly();
    return body;
  }

  const add = may("admin") && h("a.button", { href: "#/setup/new-asset" }, "Add asset");
  const region = watched(load, update, { everyS: 3 });
  return [heading("Fleet", { below: summary, actions: add }), region];
}
