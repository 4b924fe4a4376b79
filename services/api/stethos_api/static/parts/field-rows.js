// What the parts of the asset form share: lists of rows, and the usual fields.

import { h } from "../dom.js";
import { touch } from "../unsaved.js";
import { input } from "./forms.js";

export const IDENTIFIER = {
  required: true,
  pattern: "[A-Za-z0-9][A-Za-z0-9_.\\-]*",
  maxlength: 64,
  hint: "Letters, digits and . _ -",
};

export const amount = (label, name, known, more) =>
  input(label, name, { type: "number", min: 0, value: known?.[name], ...more });

/** Rows that can be added and removed. `build(item)` gives a row's `content` and its `read()`. */
export function rows(noun, known, build, blank = {}) {
  const [list, readers] = [h("div.stack"), new Map()];
  function add(item) {
    const { content, read } = build(item);
    const remove = h(
      "button.danger",
      { type: "button", onclick: () => (row.remove(), touch(list), adder.focus()) },
      `Remove ${noun.toLowerCase()}`,
    );
    const row = list.appendChild(h("fieldset", h("legend", noun), content, h("div.actions", remove)));
    readers.set(row, read);
    return row;
  }
  const adder = h(
    "button",
    { type: "button", onclick: () => add(blank).querySelector("input").focus() },
    `Add a ${noun.toLowerCase()}`,
  );
  for (const item of known) add(item);
  return {
    content: [list, h("div.actions", adder)],
    read: () => [...list.children].map((row) => readers.get(row)()),
  };
}

/** Rows by name. The `read()` of `build(name, spec)` gives a name and a spec. `entries()` refuses nothing. */
export function namedRows(noun, known, build, blank = {}) {
  const list = rows(noun, Object.entries(known), (entry) => build(...entry), ["", blank]);
  function read() {
    const entries = list.read();
    const twice = entries.find(([name], place) => entries.findIndex(([other]) => other === name) < place);
    if (twice) throw new Error(`two ${noun.toLowerCase()}s are both named ${twice[0]}`);
    return Object.fromEntries(entries);
  }
  return { content: list.content, read, entries: list.read };
}
