// The alarms of every asset.

import { get } from "../api.js";
import { h } from "../dom.js";
import { choices } from "../parts/forms.js";
import { card, heading } from "../parts/layout.js";
import { muteTable } from "../parts/mutes.js";
import { empty, watched } from "../parts/states.js";
import { alarmTable } from "../parts/tables.js";
import { remember } from "../router.js";

const ROWS_AT_ONCE = 100;
const MOST_ROWS = 10_000;
const LISTS = {
  open: {
    name: "Open",
    query: { status: ["unacknowledged", "acknowledged", "cleared"] },
    none: "No alarm is open, apart from any under Muted.",
  },
  unacknowledged: {
    name: "To acknowledge",
    query: { status: "unacknowledged" },
    none: "No alarm waits to be acknowledged.",
  },
  muted: { name: "Muted", address: "v1/mutes", rows: muteTable, none: "Nothing is muted." },
  closed: { name: "Closed", query: { status: "closed" }, none: "No alarm has been closed." },
};

export default async function alarms({ query }) {
  const names = new Map(Object.entries(await get("v1/fleet/names")));
  let [shown, limit] = [Object.hasOwn(LISTS, query.list) ? query.list : "open", ROWS_AT_ONCE];

  function draw({ items: found, next, none, rows = alarmTable }) {
    const onclick = () => ((limit = Math.min(2 * limit, MOST_ROWS)), region.refresh());
    return [
      card(null, found.length ? rows(found, names) : empty(none)),
      next && h("div.actions", h("button", { onclick }, "Show older")),
    ];
  }

  function choose(list) {
    [shown, limit] = [list, ROWS_AT_ONCE];
    remember({ list });
    region.refresh();
  }

  async function load() {
    const { address = "v1/alarms", query: which, none, rows } = LISTS[shown];
    return { none, rows, ...(await get(address, { ...which, limit })) };
  }

  const region = watched(load, draw);
  const lists = Object.entries(LISTS).map(([list, { name }]) => [list, name]);
  return [
    heading("Alarms", { actions: choices("Which alarms", lists, shown, choose) }),
    region,
  ];
}
