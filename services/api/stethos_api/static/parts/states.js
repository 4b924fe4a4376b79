// Loading, empty and failed states, and a region that keeps itself current.

import { request } from "../api.js";
import { fill, h } from "../dom.js";
import { sentence } from "../format.js";
import { news } from "../live.js";
import { changeList } from "./change-list.js";

// A burst of alarms makes one request, not one each.
const SETTLE_MS = 250;
const OUTAGE_RETRY_MS = 2000;

export const loading = (text = "Loading…") =>
  h("div.state.loading", { role: "status" }, h("i.spinner"), text);
export const empty = (text, ...more) => h("div.state", h("p", text), more);

/** After an outage it tries again by itself. */
export function problem(error, retry) {
  const element = h(
    "div.problem",
    { role: "alert" },
    h("div", h("p", sentence(error.message)), error.changes && changeList(error.changes)),
    retry && h("button", { onclick: retry }, "Try again"),
  );
  async function retryOnceBack() {
    const isBack = element.isConnected && (await request("GET", "healthz").catch(() => false));
    if (element.isConnected) isBack ? retry() : setTimeout(retryOnceBack, OUTAGE_RETRY_MS);
  }
  if (retry && error.isOutage) setTimeout(retryOnceBack, OUTAGE_RETRY_MS);
  return element;
}

/** Shows `draw(await load())`, once. */
export function loaded(load, draw) {
  const region = h("div.region");
  async function attempt() {
    fill(region, loading());
    try {
      fill(region, draw(await load()));
    } catch (error) {
      fill(region, problem(error, attempt));
    }
  }
  attempt();
  return region;
}

/**
 * Shows `draw(await load())`, and again when an alarm changes or `everyS` has passed, while it is on the page.
 * `first` is data that is already at hand. Old data stays up when a request fails, under a warning.
 */
export function watched(load, draw, { everyS = 5, first } = {}) {
  const [warning, body] = [h("div.region"), h("div.region", loading())];
  const region = h("div.region", warning, body);
  let [shown, timer, isBusy, isWanted, isChosen] = [null, null, false, false, false];

  function present(data) {
    // The minute is part of what is shown, since times read "5 min ago".
    const text = JSON.stringify([data, Math.floor(Date.now() / 60_000)]);
    if (text !== shown) {
      const unfolded = [...body.querySelectorAll("details")].map((each) => each.open);
      fill(body, draw(data));
      body.querySelectorAll("details").forEach((each, place) => (each.open = unfolded[place] ?? each.open));
    }
    shown = text;
  }

  async function refresh() {
    clearTimeout(timer);
    [isBusy, isWanted, isChosen] = [true, false, false];
    let delayMs = everyS * 1000;
    try {
      present(await load());
      fill(warning);
    } catch (error) {
      if (error.isOutage) delayMs = Math.min(delayMs, OUTAGE_RETRY_MS);
      if (!shown) fill(body);
      const message = shown ? `This may be out of date: ${error.message}` : error.message;
      if (!warning.hasChildNodes()) fill(warning, problem({ message }, soon));
    }
    isBusy = false;
    wait(isChosen ? 0 : isWanted ? SETTLE_MS : delayMs);
  }

  function wait(delayMs) {
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (!region.isConnected) news.removeEventListener("change", soon);
      else if (document.hidden) wait(1000);
      else refresh();
    }, delayMs);
  }

  function soon() {
    if (!isBusy && !isWanted) wait(SETTLE_MS);
    isWanted = true;
  }

  /** For a choice of the reader's, which does not wait to settle. */
  region.refresh = () => (isBusy ? (isChosen = true) : refresh());
  news.addEventListener("change", soon);
  if (first === undefined) refresh();
  else {
    present(first);
    wait(everyS * 1000);
  }
  return region;
}
