// The tables of alarms and of maintenance records, which several pages show.

import { path } from "../api.js";
import { h } from "../dom.js";
import { hours, joined, moment, money, words } from "../format.js";
import { severityBadge, statusBadge } from "./badges.js";
import { table, tag, twoLines, when } from "./layout.js";

export const assetLink = (id, name = id) => h("a", { href: path`#/assets/${id}` }, name);

/** `names` maps assets to their names. Without it, the table is of one asset. */
export function alarmTable(alarms, names) {
  const where = (alarm) => joined(alarm.sensor, alarm.shaft && `shaft ${alarm.shaft}`, alarm.part, alarm.channel);
  const columns = {
    Severity: (alarm) => severityBadge(alarm.severity),
    "Fault|wide": (alarm) =>
      twoLines(h("a.strong", { href: path`#/alarms/${alarm.id}` }, words(alarm.fault)), alarm.evidence),
    Where: (alarm) =>
      names ? twoLines(assetLink(alarm.asset, names.get(alarm.asset)), where(alarm)) : where(alarm),
    Status: (alarm) => statusBadge(alarm.status),
    "Raised|tight": (alarm) => when(alarm.raised),
  };
  return table("Alarms", columns, alarms);
}

function recordSubject({ alarm_id: id, fault, asset, part }) {
  const title = id ? h("a", { href: path`#/alarms/${id}` }, words(fault)) : [words(fault), " ", tag("No alarm")];
  return twoLines(title, joined(asset, part));
}

function effort({ repair_hours: repair, downtime_hours: downtime, cost, work_order: order }) {
  const lines = [
    repair != null && `Repair ${hours(repair)}`,
    downtime != null && `Down ${hours(downtime)}`,
    cost != null && `Cost ${money(cost)}`,
  ].filter(Boolean);
  return lines.length || order ? [lines.map((line) => h("div", line)), order && h("div.small", order)] : "–";
}

/** `more` are further columns. */
export function recordTable(records, more = {}) {
  const columns = {
    Closed: (record) => twoLines(moment(record.closed), record.actor),
    "Alarm|wide": recordSubject,
    Found: (record) => record.cause ?? "–",
    Done: (record) => twoLines(record.action ?? "No repair", record.note),
    "Time and cost|tight": effort,
  };
  return table("Maintenance records", { ...columns, ...more }, records);
}
