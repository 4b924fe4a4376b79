// The declared assets.

import { everyItem, get, path } from "../api.js";
import { fill, h } from "../dom.js";
import { count, joined, number, words } from "../format.js";
import { input } from "../parts/forms.js";
import { importDialog } from "../parts/import-dialog.js";
import { card, sectionHeading, table, twoLines } from "../parts/layout.js";
import { empty, loaded, watched } from "../parts/states.js";
import { assetLink } from "../parts/tables.js";
import { remember } from "../router.js";
import { byName, hasWords } from "../searching.js";
import { may } from "../session.js";

// More than a screen holds. Searching still covers them all.
const ROWS_AT_ONCE = 100;

const describe = ([name, { unit, bearing }]) =>
  unit || bearing ? `${name} (${joined(unit, bearing)})` : name;

const COLUMNS = {
  "Asset|wide": (asset) => twoLines(assetLink(asset.id, asset.name), asset.id),
  Kind: (asset) => twoLines(words(asset.kind), asset.rpm && `${number(asset.rpm)} rpm`),
  Place: (asset) => joined(asset.site, asset.line) || "–",
  Sensors: (asset) => Object.entries(asset.sensors).map(describe).join(", ") || "Telemetry only",
  "Change|end": ({ id }) =>
    may("admin", id)
      ? h("a.button", { href: path`#/setup/assets/${id}`, "aria-label": `Edit ${id}` }, "Edit")
      : "–",
};

const searched = ({ id, name, kind, site, line, external_id: external, sensors }) =>
  joined(id, name, kind, site, line, external, ...Object.entries(sensors).map(describe));

const importList = () =>
  importDialog("Import assets", "v1/assets/import", {
    accept: ".csv,.txt",
    hint: "CSV, with a row for each asset or sensor, and columns such as asset, name, kind, rpm, sensor, unit and bearing.",
    replacing: "Also remove from a listed asset whatever its rows leave out",
  });

/** A warning, once history is kept for less long than it is set to be. */
function historyOutlook({ summary, days, whole_days: wholeDays, outgrows_cap: outgrowsCap }) {
  return h(wholeDays < days || outgrowsCap ? "p.problem" : "p.small", summary);
}

export default function assets({ query }) {
  const list = h("div.region");
  let [declared, search, limit] = [[], query.search ?? "", ROWS_AT_ONCE];

  function draw() {
    const found = declared.filter((asset) => hasWords(searched(asset), search));
    const none = declared.length ? "No asset matches." : "No asset is declared yet.";
    const onclick = () => ((limit += ROWS_AT_ONCE), draw());
    const shown = `The first ${limit} of ${count(found.length, "asset")}`;
    return fill(
      list,
      card(null, found.length ? table("Assets", COLUMNS, found.slice(0, limit)) : empty(none)),
      found.length > limit && h("div.actions", h("button", { onclick }, "Show more"), h("span.small", shown)),
    );
  }

  function oninput({ target }) {
    [search, limit] = [target.value, ROWS_AT_ONCE];
    remember({ search });
    draw();
  }

  function update(latest) {
    declared = latest.toSorted((one, other) => byName(one.id, other.id));
    return draw();
  }

  const actions = [
    h("button", { onclick: importList }, "Import CSV"),
    h("a.button.primary", { href: "#/setup/new-asset" }, "Add asset"),
  ];
  const placeholder = "Name, place or bearing";
  return [
    sectionHeading("Set-up", may("admin") && actions),
    h("div.filters", input("Search", "search", { type: "search", placeholder, value: search, oninput })),
    watched(() => everyItem("v1/assets"), update, { everyS: 60 }),
    loaded(() => get("v1/history"), historyOutlook),
  ];
}
