// What was checked, how much room is left, and what could not be checked.

import { h } from "../dom.js";
import { inFormWords, joined, number, percent, printedUnit, sentence, words } from "../format.js";
import { meter, severityBadge } from "./badges.js";
import { table, twoLines } from "./layout.js";

// More would crowd the verdict out of its own headline.
const MOST_MISSING = 4;
// In the order that they are listed, each with the badge that it borrows.
const OUTCOMES = { failed: "major", not_checked: null, passed: "normal" };

/** What a headline adds about the checks that could not run. */
export function caveat({ severity, state, coverage, not_checked: missing }) {
  const isExplained = coverage === "none" && !["assessed", "learning"].includes(state);
  if (coverage === "full" || isExplained || !missing.length) return null;
  const others = missing.length - MOST_MISSING + 1;
  const named = others > 1 ? [...missing.slice(0, MOST_MISSING - 1), `${others} more`] : missing;
  // The badge of a normal machine already says "partly checked".
  const lead = coverage === "none" || severity === "normal" ? "Not checked" : "Partly checked; missing";
  return `${lead}: ${named.join(", ")}`;
}

function title({ check }) {
  const [kind, ...subject] = check.split(":");
  return words(kind) + (subject.length ? ` on ${subject.join(":")}` : "");
}

const quantity = (value, unit) => (value == null ? "–" : `${number(value)} ${printedUnit(unit ?? "")}`.trim());

/** The bar is how much of the limit is used, so a full one has no room left. */
function marginMeter({ margin, outcome }) {
  if (margin == null) return "–";
  const used = meter(Math.min(1, 1 - margin), OUTCOMES[outcome] ?? "unjudged");
  return h("span.measure", used, margin < 0 ? `${percent(-margin)} past` : percent(margin));
}

const COLUMNS = {
  "Check|wide": (each) => twoLines(h("b", title(each)), joined(each.sensor, each.channel)),
  Outcome: ({ outcome }) => severityBadge(OUTCOMES[outcome], words(outcome)),
  "Margin|tight": marginMeter,
  "Value|tight": ({ value, unit }) => quantity(value, unit),
  "Limit|tight": ({ limit, unit, is_lower_limit: isLower }) =>
    (isLower && limit != null ? "at least " : "") + quantity(limit, unit),
  "Why|why wide": ({ reason, source }) =>
    twoLines(reason && sentence(inFormWords(reason)), source && `Source: ${source}`),
};

/** Within each outcome, the check with the least room comes first. */
export function checkTable(checks) {
  const place = ({ outcome }) => Object.keys(OUTCOMES).indexOf(outcome);
  const room = ({ margin }) => margin ?? Number.MAX_VALUE;
  return table(
    "Checks",
    COLUMNS,
    checks.toSorted((a, b) => place(a) - place(b) || room(a) - room(b)),
  );
}
