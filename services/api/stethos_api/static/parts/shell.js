// What surrounds every page: navigation, the state of the link, and news of alarms.

import { path } from "../api.js";
import { fill, h, svg } from "../dom.js";
import { count, moment, words } from "../format.js";
import { news } from "../live.js";
import { route } from "../router.js";
import { session, signOutEverywhere } from "../session.js";
import { switchTheme } from "../theme.js";
import { severityBadge } from "./badges.js";

const PAGES = {
  "/": "Fleet",
  "/alarms": "Alarms",
  "/work": "Work",
  "/diagnose": "Diagnose a file",
  "/knowledge": "Knowledge",
  "/setup": "Set-up",
};
const MOST_NOTICES = 3;
const HALF_MOON = "M8 1a7 7 0 100 14A7 7 0 008 1zm0 1.4v11.2A5.6 5.6 0 018 2.4z";

export const brand = () => h("span.brand", h("img", { src: "static/icon.svg", alt: "" }), "Stethos");

function navigation() {
  const element = h("nav", { "aria-label": "Main" });
  function draw() {
    const current = Object.keys(PAGES).findLast((address) => route().startsWith(address));
    const link = ([address, name]) =>
      h("a", { href: `#${address}`, "aria-current": address === current && "page" }, name);
    fill(element, Object.entries(PAGES).map(link));
  }
  addEventListener("hashchange", draw);
  draw();
  return element;
}

function linkState() {
  const [light, banner] = [h("span.link-state", "Connecting"), h("div", { role: "alert" })];
  news.addEventListener("link", ({ detail: { isUp, heard } }) => {
    if (!isUp && document.body.classList.contains("stale")) return;
    document.body.classList.toggle("stale", !isUp);
    document.body.classList.toggle("live", isUp);
    fill(light, isUp ? "Live" : "Stale");
    const text = ` The server was last heard at ${moment(heard ?? 0)}. Reconnecting…`;
    fill(banner, !isUp && h("p.banner", h("b", "This page is stale."), text));
  });
  return { light, banner };
}

/** A notice stays until it is dismissed, or its alarm is opened or dealt with. */
function alarmNotices() {
  const element = h("aside.notices", { "aria-label": "New alarms", "aria-live": "polite" });
  const pending = new Map();
  function draw() {
    pending.delete(route().split("/alarms/")[1]);
    const notices = [...pending.values()].slice(-MOST_NOTICES);
    const more = pending.size - notices.length;
    const all = h("a", { href: "#/alarms" }, count(more, "more new alarm"));
    fill(element, more > 0 && notice(all, () => pending.clear()), notices);
  }
  function notice(content, dismiss) {
    const onclick = () => (dismiss(), draw());
    return h("div.notice", content, h("button.plain", { "aria-label": "Dismiss", onclick }, "×"));
  }
  news.addEventListener("alarm", ({ detail: { alarm_id: id, event, backfill, severity, fault, asset } }) => {
    pending.delete(id);
    if (!backfill && ["raised", "escalated"].includes(event)) {
      const link = h("a", { href: path`#/alarms/${id}` }, `${words(fault)} on ${asset}`);
      pending.set(
        id,
        notice([severityBadge(severity), link], () => pending.delete(id)),
      );
    }
    draw();
  });
  addEventListener("hashchange", () => {
    if (route() === "/alarms") pending.clear();
    draw();
  });
  return element;
}

/** Returns the element that pages go in. */
export function shell() {
  const main = h("main", { tabindex: -1 });
  const { light, banner } = linkState();
  const moon = svg(
    "svg",
    { viewBox: "0 0 16 16", "aria-hidden": "true" },
    svg("path", { d: HALF_MOON, "fill-rule": "evenodd" }),
  );
  const bar = h(
    "div.bar",
    h("button.skip", { onclick: () => main.focus() }, "Skip to the content"),
    brand(),
    navigation(),
    light,
    h("button.plain", { "aria-label": "Switch between light and dark", onclick: switchTheme }, moon),
    h("span.small.caller", { title: `Role: ${session.caller.role}` }, session.caller.name),
    h("button.plain", { onclick: signOutEverywhere }, "Sign out"),
  );
  fill(document.body, h("header.top", bar, banner), main, alarmNotices());
  return main;
}
