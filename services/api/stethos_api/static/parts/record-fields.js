// The fields of a maintenance record: what was found, what was done, and what it took.

import { changedFields } from "../changes.js";
import { h } from "../dom.js";
import { input, select, textarea, values } from "./forms.js";

const REPAIRS = [
  ["true", "Yes: learn a new baseline"],
  ["false", "No: keep the baseline"],
];

export const faultField = (value) =>
  input("Fault really found", "fault", { value, hint: "If it was another, such as misalignment" });

/**
 * Opens with what `record` holds, and offers the causes and actions of `advice`.
 * `read()` gives only the fields that were changed, so that saving leaves the others as they are.
 */
export function recordFields(record = {}, { advice = [], isOfSensor = false } = {}) {
  const causes = new Map(advice.filter((each) => each.cause_id).map((each) => [each.cause_id, each.cause]));
  const isOffered = causes.has(record.cause_id);
  const other = input("What was found", "cause", { value: isOffered ? "" : record.cause });
  other.hidden = isOffered;
  const onchange = ({ target }) => (other.hidden = Boolean(target.value));
  const text = (label, name, more) => input(label, name, { value: record[name], ...more });
  const amount = (label, name) => text(label, name, { type: "number", min: 0 });
  const wasNoRepair = Boolean(record.action) && record.outcome !== "repaired";
  const content = h(
    "div.stack",
    causes.size > 0 &&
      select("Cause", "cause_id", [["", "Another cause, or none"], ...causes], { value: record.cause_id, onchange }),
    other,
    faultField(record.fault),
    text("What was done", "action", {
      suggestions: advice.map((each) => each.action),
      hint: "Leave this empty if nothing was done.",
    }),
    !isOfSensor && select("Did that repair the machine?", "repaired", REPAIRS, { value: String(!wasNoRepair) }),
    h(
      "div.fields",
      text("Part", "part"),
      text("Work order", "work_order"),
      amount("Repair time (h)", "repair_hours"),
      amount("Downtime (h)", "downtime_hours"),
      amount("Cost", "cost"),
    ),
    textarea("Note", "note", { value: record.note }),
  );
  function typed() {
    const { cause, repaired, ...given } = values(content);
    return { ...given, cause: given.cause_id ? undefined : cause, repaired: repaired !== "false" };
  }
  const opened = typed();
  function read() {
    const changed = changedFields(opened, typed());
    // A new action is a repair, unless the form says otherwise.
    return changed.action ? { ...changed, repaired: typed().repaired } : changed;
  }
  return { content, read };
}
