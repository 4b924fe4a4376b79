// Shows the page that the address names after its `#`.

import { Refusal } from "./api.js";
import { fill, h } from "./dom.js";
import { openDialog } from "./parts/forms.js";
import { empty, loading, problem } from "./parts/states.js";
import { unsaved } from "./unsaved.js";

const PAGES = [
  [/^\/?$/, "fleet"],
  [/^\/assets\/([^/]+)$/, "asset"],
  [/^\/assets\/([^/]+)\/sisters$/, "sisters"],
  [/^\/work$/, "work"],
  [/^\/alarms$/, "alarms"],
  [/^\/alarms\/([^/]+)$/, "alarm"],
  [/^\/diagnose$/, "diagnose"],
  [/^\/knowledge$/, "ask"],
  [/^\/knowledge\/graph(?:\/([^/]+))?$/, "graph"],
  [/^\/knowledge\/maintenance$/, "maintenance"],
  [/^\/setup$/, "assets"],
  [/^\/setup\/(?:new-asset|assets\/([^/]+))$/, "asset-form"],
  [/^\/setup\/connections$/, "connections"],
  [/^\/setup\/models$/, "models"],
  [/^\/setup\/keys$/, "keys"],
];

let visit = 0;

export const route = () => location.hash.slice(1).split("?")[0] || "/";

/** Notes a choice in the address without leaving the page, so that a link or a reload brings it back. */
export function remember(choices) {
  const query = new URLSearchParams(location.hash.split("?")[1]);
  for (const [name, value] of Object.entries(choices)) value ? query.set(name, value) : query.delete(name);
  history.replaceState(null, "", `#${route()}${query.size ? `?${query}` : ""}`);
}

async function content() {
  const [address, query] = [route(), Object.fromEntries(new URLSearchParams(location.hash.split("?")[1]))];
  const [pattern, name] = PAGES.find(([each]) => each.test(address)) ?? [];
  if (!name)
    return [
      h("h1", "No such page"),
      empty("Nothing is at this address.", h("a.button", { href: "#/" }, "Fleet")),
    ];
  const id = address.match(pattern)[1];
  const page = await import(`./pages/${name}.js`).catch((cause) => {
    // A browser does not ask again for a module that failed, until it reloads.
    const refusal = new Refusal(0, "This part of the dashboard could not be loaded from the server.");
    throw cause instanceof TypeError ? Object.assign(refusal, { needsReload: true }) : cause;
  });
  return page.default({ id: id && decodeURIComponent(id), query });
}

export async function show(main) {
  const own = ++visit;
  for (const open of document.querySelectorAll("dialog")) open.close();
  fill(main, loading());
  const shown = await content().catch((error) => [
    h("h1", error.status === 404 ? "Not found" : "This page cannot be shown"),
    problem(error, () => (error.needsReload ? location.reload() : show(main))),
  ]);
  if (own !== visit) return;
  fill(main, shown);
  document.title = `${main.querySelector("h1")?.textContent ?? "Dashboard"} · Stethos`;
  if (own > 1) main.focus({ preventScroll: true });
  scrollTo(0, 0);
  if (unsaved("dialog")) openDialog(unsaved("dialog"));
}
