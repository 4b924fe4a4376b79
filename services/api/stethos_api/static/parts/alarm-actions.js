// What an operator can do with an alarm.

import { path, send } from "../api.js";
import { h } from "../dom.js";
import { draft } from "../draft.js";
import { action, ask, input, select, textarea } from "./forms.js";
import { liftButton } from "./mutes.js";
import { faultField, recordFields } from "./record-fields.js";

const HOUR_S = 3600;
const SHELVES = [
  [HOUR_S, "1 hour"],
  [8 * HOUR_S, "8 hours"],
  [24 * HOUR_S, "1 day"],
  [168 * HOUR_S, "7 days"],
  [720 * HOUR_S, "30 days"],
];
const VERDICTS = [
  ["confirmed", "Confirmed: keep it until it is closed"],
  ["false_alarm", "False alarm: close it, and mute this fault for up to 7 days"],
];

const note = () => textarea("Note", "note");
const addressOf = (alarm, route) => path`v1/alarms/${alarm.id}/${route}`;

/** What a colleague may have changed, as it is told after a conflict. */
function handling({ status, fault, severity, mute, feedback, found_fault, work_order, record }) {
  const { cause, action: done, part, repair_hours, downtime_hours, cost, note: noted } = record ?? {};
  const decided = { status, fault, severity, muted_until: mute?.until, feedback, found_fault, work_order };
  return { ...decided, cause, done, part, repair_hours, downtime_hours, cost, note: noted };
}

/** Asks, and sends the answers to one of the alarm's routes, as `bodyOf(answers, latestAlarm)` makes them. */
function askAndSend(alarm, [method, route], [title, content, verb], bodyOf = (given) => given) {
  const save = draft(alarm, handling);
  ask(title, content, verb, (given) => save(method, addressOf(alarm, route), (latest) => bodyOf(given, latest)));
}

function shelve(alarm) {
  const fields = [
    h("p", "It stays quiet for this long, unless it turns critical."),
    select("For", "duration_s", SHELVES, { value: 8 * HOUR_S }),
    note(),
  ];
  function bodyOf({ duration_s: seconds, note: noted }, latest) {
    // Only an end moves a shelf that a colleague began meanwhile.
    const until = latest.shelved_until && new Date(Date.now() + seconds * 1000);
    return { duration_s: Number(seconds), until, note: noted };
  }
  askAndSend(alarm, ["POST", "shelve"], ["Shelve this alarm", fields, "Shelve"], bodyOf);
}

function giveFeedback(alarm) {
  const verdict = select("Was the alarm right?", "verdict", VERDICTS, { value: alarm.feedback });
  const fields = [verdict, faultField(alarm.found_fault), note()];
  askAndSend(alarm, ["POST", "feedback"], ["Give feedback", fields, "Send"]);
}

/** `alarm` is an answer of `get`. */
export function linkWorkOrder(alarm) {
  const field = input("Work order", "work_order", { required: true, value: alarm.work_order });
  askAndSend(alarm, ["PUT", "work-order"], ["Link a work order", field, "Save"]);
}

function writeRecord(alarm) {
  const known = { ...alarm.record, work_order: alarm.work_order, fault: alarm.found_fault };
  const fields = recordFields(known, { advice: alarm.advice, isOfSensor: alarm.fault === "sensor_fault" });
  const question =
    alarm.status === "closed"
      ? ["Add to the maintenance record", fields.content, "Save record"]
      : ["Close with a maintenance record", fields.content, "Close alarm"];
  askAndSend(alarm, ["POST", "close"], question, fields.read);
}

/** `alarm` is an answer of `get`. */
export function alarmActions(alarm) {
  const opens = (text, open, selector = "button") => h(selector, { onclick: () => open(alarm) }, text);
  const [isNew, isClosed] = [alarm.status === "unacknowledged", alarm.status === "closed"];
  return [
    isNew && action("button.primary", "Acknowledge", () => send("POST", addressOf(alarm, "acknowledge"))),
    alarm.mute && liftButton(alarm.mute),
    ["unacknowledged", "acknowledged", "cleared"].includes(alarm.status) && opens("Shelve", shelve),
    opens("Give feedback", giveFeedback),
    opens("Work order", linkWorkOrder),
    isClosed
      ? opens("Add to the record", writeRecord)
      : opens("Close with a record", writeRecord, isNew ? "button" : "button.primary"),
  ];
}
