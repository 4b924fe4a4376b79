// Ranked causes, each with its check, its action and its path through the knowledge graph.

import { path } from "../api.js";
import { h } from "../dom.js";
import { count, joined, sentence } from "../format.js";
import { LIKELY_CAUSE } from "../vocabulary.js";

const SHOWN_AT_FIRST = 3;
const STEPS = ["Symptom", "Fault", "Cause", "Remedy"];

function graphPath({ path: names, cause_id: id }, isOpen) {
  const step = (name, place) =>
    h("li", names.length === STEPS.length && h("span.small", `${STEPS[place]}: `), sentence(name));
  return h(
    "details",
    { open: isOpen },
    h("summary", "Path in the knowledge graph"),
    h("ol.path", names.map(step)),
    id && h("a.small", { href: path`#/knowledge/graph/${id}` }, "Open this entry"),
  );
}

/** Several are listed, so that none runs into the next. An alarm of an earlier release has only the `whole`. */
const eachOf = (texts, whole, lead) =>
  texts?.length > 1
    ? [
        lead,
        h(
          "ul.each",
          texts.map((text) => h("li", sentence(text))),
        ),
      ]
    : sentence(whole);

function entry(advice, rank) {
  const { fault, cause, part, basis, confirmed, check, action, urgency } = advice;
  const why = fault && cause.startsWith(`${fault}: `) ? cause.slice(fault.length + 2) : null;
  const origin = joined(
    part,
    basis === "inferred" && "Inferred, not recorded",
    confirmed && `Found in ${count(confirmed, "repair")}`,
  );
  return h(
    "li",
    h("header", h("div", h("h3", `${rank + 1}. ${why ? fault : cause}`), origin && h("p.small", origin))),
    h(
      "dl",
      why && [h("dt", "Cause"), h("dd", eachOf(advice.causes, why))],
      check && [h("dt", "Check"), h("dd", check)],
      h("dt", advice.confidence < LIKELY_CAUSE ? "If so" : "Action"),
      h("dd", eachOf(advice.actions, action, advice.lock_out && "Lock out first.")),
      urgency && [h("dt", "When"), h("dd", h("b", sentence(urgency)))],
    ),
    graphPath(advice, rank === 0),
  );
}

export function adviceList(advice) {
  const entries = advice.map(entry);
  const others = entries.slice(SHOWN_AT_FIRST);
  return [
    h("ol.advice", entries.slice(0, SHOWN_AT_FIRST)),
    others.length > 0 &&
      h("details", h("summary", count(others.length, "less likely cause")), h("ol.advice", others)),
  ];
}
