// The pieces that pages are laid out with.

import { h } from "../dom.js";
import { ago, moment } from "../format.js";
import { route } from "../router.js";
import { isLimited, may } from "../session.js";

const SECTIONS = {
  Knowledge: { "/knowledge": "Ask", "/knowledge/graph": "Browse", "/knowledge/maintenance": "Maintenance" },
  "Set-up": {
    "/setup": "Assets",
    "/setup/connections": "Sources and outputs",
    "/setup/models": "Models",
    "/setup/keys": "Keys",
  },
};

// What the server keeps from a key is not offered to it.
const NEEDS = { "/setup/keys": () => may("admin"), "/setup/connections": () => !isLimited() };
const isOffered = (address) => address === route() || (NEEDS[address]?.() ?? true);

export function heading(title, { above, below, actions } = {}) {
  return h(
    "header.heading",
    h("div", above && h("p.above", above), h("h1", title), below && h("div.below", below)),
    actions && h("div.actions", actions),
  );
}

/** A heading with links to the section's other pages. */
export function sectionHeading(section, actions) {
  const pages = Object.entries(SECTIONS[section]).filter(([address]) => isOffered(address));
  const [current] = pages.findLast(([address]) => route().startsWith(address));
  const links = pages.map(([address, name]) =>
    h("a", { href: `#${address}`, "aria-current": address === current && "page" }, name),
  );
  return [heading(section, { actions }), h("nav.tabs", { "aria-label": section }, links)];
}

export function card(title, content, controls) {
  return h(
    "section.card",
    title && h("header", h("h2", title), controls && h("div.actions", controls)),
    content,
  );
}

/** Entries with no value are left out. */
export function facts(entries) {
  const known = Object.entries(entries).filter(([, value]) => value || value === 0);
  return h(
    "dl.facts",
    known.map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );
}

/**
 * `columns` maps a title to a function of the row. A title may end in `|class` for its cells.
 * On a phone each row is a block of labelled cells, in which a `wide` one has a line to itself.
 */
export function table(label, columns, rows) {
  const cells = Object.entries(columns).map(([title, content]) =>
    [...title.split("|"), ""].toSpliced(2, 1, content),
  );
  const head = h(
    "tr",
    cells.map(([title, kind]) => h("th", { scope: "col", class: kind }, title)),
  );
  const body = rows.map((row) =>
    h(
      "tr",
      cells.map(([title, kind, content]) => h("td", { class: kind, "data-label": title }, content(row))),
    ),
  );
  const whole = h("table", h("thead", head), h("tbody", body));
  return h("div.scrolls", { role: "group", "aria-label": label, tabindex: 0 }, whole);
}

export const twoLines = (first, second) => [h("div", first), second && h("div.small", second)];
export const when = (time) => (time ? h("time", { datetime: time, title: moment(time) }, ago(time)) : "–");
export const tag = (text) => h("span.tag", text);
