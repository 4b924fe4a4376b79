// What the maintenance records add up to.

import { get, items } from "../api.js";
import { h } from "../dom.js";
import { hours, money, number, span } from "../format.js";
import { meter } from "../parts/badges.js";
import { card, facts, sectionHeading, table } from "../parts/layout.js";
import { failureButton, recordActions } from "../parts/records.js";
import { empty, watched } from "../parts/states.js";
import { assetLink, recordTable } from "../parts/tables.js";
import { may } from "../session.js";

const COMMONEST = 10;
const LEAST_RELIABLE = 50;

const roughly = (amount) => (amount == null ? "–" : span(amount * 3600));

function tally(title, field, rows) {
  const columns = {
    [title]: (row) => row[field] ?? "Not stated",
    "Faults|end": (row) => h("span.measure", meter(row.faults / rows[0].faults), h("b", row.faults)),
  };
  return card(`Faults by ${field}`, table(`Faults by ${field}`, columns, rows.slice(0, COMMONEST)));
}

function draw([totals, records]) {
  if (!totals.records)
    return card(
      null,
      empty(
        "No maintenance record yet. Close an alarm with what was found and done, and it is counted here.",
      ),
    );
  const byAsset = {
    Asset: (row) => assetLink(row.asset),
    "Failures|end": (row) => row.failures,
    "Mean time between failures|end": (row) => roughly(row.mtbf_hours),
    "Mean time to repair|end": (row) => hours(row.mttr_hours),
    "Downtime|end": (row) => hours(row.downtime_hours),
    "Cost|end": (row) => money(row.cost),
  };
  const worstFirst = totals.by_asset.toSorted((a, b) => b.failures - a.failures || b.cost - a.cost);
  const overall = {
    Records: number(totals.records),
    Failures: number(totals.failures),
    "With no alarm": number(totals.failures_without_alarm),
    "Mean time between failures": roughly(totals.mtbf_hours),
    "Mean time to repair": hours(totals.mttr_hours),
    Downtime: hours(totals.downtime_hours),
    Cost: money(totals.cost),
  };
  return [
    card(null, facts(overall)),
    h("div.halves", tally("Cause", "cause", totals.by_cause), tally("Part", "part", totals.by_part)),
    card("Reliability by asset", [
      table("Reliability by asset", byAsset, worstFirst.slice(0, LEAST_RELIABLE)),
      worstFirst.length > LEAST_RELIABLE &&
        h("p.small", `The ${LEAST_RELIABLE} with the most failures, of ${number(worstFirst.length)}.`),
    ]),
    card("Latest records", recordTable(records, may("operator") ? { "Change|end": recordActions } : {})),
  ];
}

export default function maintenance() {
  const load = () => Promise.all([get("v1/maintenance/statistics"), items("v1/maintenance/records")]);
  const actions = may("operator") && failureButton();
  return [sectionHeading("Knowledge", actions), watched(load, draw, { everyS: 60 })];
}
