// What an assessment or a diagnosis found, and what it measured.

import { h } from "../dom.js";
import { indicatorLabel, inFormWords, joined, number, percent, span, words } from "../format.js";
import { severityBadge } from "./badges.js";
import { facts } from "./layout.js";

function predictionLine({ class: name, probabilities, out_of_range: why }, who) {
  return h(
    "li",
    h("b", `${who}: `),
    name == null ? `no answer. ${why}` : `${words(name)} (${percent(probabilities[name])})`,
  );
}

export function findingList({
  findings,
  sensor_problems: problems,
  notes,
  prediction,
  shadow_prediction: shadow,
}) {
  const finding = ({ severity, fault, shaft, part, channel, evidence }) =>
    h(
      "li",
      h(
        "div.actions",
        severityBadge(severity),
        h("b", words(fault)),
        h("span.small", joined(shaft && `shaft ${shaft}`, part, channel && `channel ${channel}`)),
      ),
      h("p", evidence),
    );
  const problem = ({ channel, evidence }) =>
    h(
      "li",
      h("div.actions", severityBadge(null, "Sensor problem"), channel && h("b", `Channel ${channel}`)),
      h("p", evidence),
    );
  const rows = [
    ...findings.map(finding),
    ...problems.map(problem),
    prediction && predictionLine(prediction, "Model"),
    shadow && predictionLine(shadow, "Model on trial"),
    ...notes.map((note) => h("li.small", inFormWords(note))),
  ];
  return rows.some(Boolean) && h("ul.rows", rows);
}

export function headlineFacts({ severity, health, rpm, anomaly_score: score, time_to_limit: ahead }) {
  const hours = (amount) => span(amount * 3600);
  return {
    Health: severity && health != null && `${Math.floor(health)} of 100`,
    Speed: rpm != null && `${number(rpm)} rpm`,
    "Change from baseline": score != null && `${number(score)} × the limit`,
    "Time to limit": ahead && [
      `${hours(ahead.hours)} (${hours(ahead.low_hours)} to ${hours(ahead.high_hours)})`,
      h("p.small", `Until ${ahead.indicator}`),
    ],
  };
}

function measurementLabel(name, values, unit) {
  // Over a whole file, `peak` is the median of its windows' peaks.
  const kind = "highest_peak" in values && { peak: "Usual", highest_peak: "Highest" }[name];
  return kind ? indicatorLabel("peak", unit).replace("Peak", `${kind} peak`) : indicatorLabel(name, unit);
}

export function measurements(indicators, unitOf) {
  const ofChannel = ([channel, values]) => [
    h("h3", channel),
    facts(
      Object.fromEntries(
        Object.entries(values).map(([name, value]) => [
          measurementLabel(name, values, unitOf(channel)),
          number(value),
        ]),
      ),
    ),
  ];
  const channels = Object.entries(indicators);
  return (
    channels.length > 0 &&
    h("details", h("summary", "All measurements"), h("div.stack", channels.map(ofChannel)))
  );
}
