// Identifiers, numbers and times as people read them.

import { PRINTED_UNITS, UNIT_SUFFIXES } from "./vocabulary.js";

const SPANS = [
  ["days", 86400, 3],
  ["h", 3600, 2],
  ["min", 60, 1.5],
  ["s", 1, 0],
];

const significant = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const hundredths = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });
const dayOfYear = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium" });
const calendar = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "medium" });

export const number = (value) =>
  value == null ? "–" : (Math.abs(value) >= 100 ? whole : significant).format(value);
export const percent = (share) => `${Math.round(share * 100)}%`;
export const count = (amount, noun) => `${whole.format(amount)} ${noun}${amount === 1 ? "" : "s"}`;
export const printedUnit = (unit) => (Object.hasOwn(PRINTED_UNITS, unit) ? PRINTED_UNITS[unit] : unit);
export const moment = (time) => calendar.format(new Date(time));
export const day = (time) => dayOfYear.format(new Date(time));
/** The reader's own date, as a date field takes it. Sweden writes dates so. */
export const isoDay = (time) => new Date(time).toLocaleDateString("sv");
export const joined = (...parts) => parts.filter(Boolean).join(" · ");

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const words = (identifier) => sentence(identifier.replaceAll("_", " ").replace(/\brms\b/, "RMS"));

/** A check's reason names a sensor's setting as a file does. Here that is a field. */
export const inFormWords = (reason) => reason.replace("raise window_s", "give a longer one in the field “Window”");

export function span(seconds) {
  const [unit, length] = SPANS.find(([, each, fewest]) => seconds >= each * fewest);
  return `${whole.format(seconds / length)} ${unit}`;
}

/** A time that someone stated or that is added up, which `span` would round. */
export function hours(amount) {
  if (amount == null) return "–";
  return amount < 1000 ? `${hundredths.format(amount)} h` : `${whole.format(amount / 24)} days`;
}

export const money = (amount) => (amount == null ? "–" : hundredths.format(amount));

export function ago(time) {
  const seconds = (Date.now() - new Date(time)) / 1000;
  return seconds < 60 ? "just now" : `${span(seconds)} ago`;
}

export function indicatorLabel(name, channelUnit) {
  const suffix = Object.keys(UNIT_SUFFIXES).find((each) => name.endsWith(each));
  if (suffix) return `${words(name.slice(0, -suffix.length))} (${UNIT_SUFFIXES[suffix]})`;
  const inChannelUnit = channelUnit && ["rms", "peak", "value", "friction_dry", "ripple"].includes(name);
  return inChannelUnit ? `${words(name)} (${printedUnit(channelUnit)})` : words(name);
}
