// Changes, in words: what each field was, and what it is.

import { h } from "../dom.js";
import { moment, words } from "../format.js";

const ISO_TIME = /^\d{4}-\d\d-\d\dT[\d:.]+Z$/;

const isBlank = (value) => value == null || (typeof value === "object" && Object.values(value).every(isBlank));

function inWords(value) {
  if (isBlank(value)) return "nothing";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (Array.isArray(value)) return value.map(inWords).join(", ");
  if (typeof value !== "object") return ISO_TIME.test(value) ? moment(value) : String(value);
  const known = Object.entries(value).filter(([, each]) => !isBlank(each));
  return `(${known.map(([name, each]) => `${name.replaceAll("_", " ")}: ${inWords(each)}`).join("; ")})`;
}

/** Each change has a `place`, and its value `before` and `after`. */
export function changeList(changes) {
  const line = ({ place: [first, ...rest], before, after }) =>
    h(
      "li",
      h("b", [words(first), ...rest].join(" › "), ": "),
      before != null && [h("del", inWords(before)), " → "],
      after == null ? "removed" : h("ins", inWords(after)),
    );
  return h("ul.changes", changes.map(line));
}
