// Fields, choices, forms and dialogs.

import { fill, h } from "../dom.js";
import { changed } from "../live.js";
import { discard, isUnsaved, keepUnsaved } from "../unsaved.js";
import { problem } from "./states.js";

let fields = 0;

function labelled(label, control, hint) {
  const id = (control.id = `field-${++fields}`);
  if (hint) control.setAttribute("aria-describedby", `${id}-hint`);
  return h(
    "div.field",
    h("label", { for: id }, label),
    control,
    hint && h("p.small", { id: `${id}-hint` }, hint),
  );
}

/** `suggestions` are offered, but any text may be typed. */
export function input(label, name, { hint, suggestions, ...attributes } = {}) {
  const control = h("input", {
    name,
    autocomplete: "off",
    step: attributes.type === "number" && "any",
    ...attributes,
  });
  const field = labelled(label, control, hint);
  if (suggestions) {
    control.setAttribute("list", `${control.id}-list`);
    field.append(
      h(
        "datalist",
        { id: `${control.id}-list` },
        suggestions.map((value) => h("option", { value })),
      ),
    );
  }
  return field;
}

export function textarea(label, name, { hint, value, ...attributes } = {}) {
  return labelled(label, h("textarea", { name, rows: 3, maxlength: 4000, ...attributes }, value), hint);
}

/** `options` are pairs of a value and its text. */
export function select(label, name, options, { hint, value, ...attributes } = {}) {
  const entries = options.map(([each, text]) => h("option", { value: each, selected: each === value }, text));
  return labelled(label, h("select", { name, ...attributes }, entries), hint);
}

export function checkbox(label, name, attributes) {
  return h("label.check", h("input", { type: "checkbox", name, ...attributes }), label);
}

/** A row of buttons of which one is pressed. */
export function choices(label, options, value, choose) {
  const buttons = options.map(([each, text]) => {
    function onclick() {
      for (const other of buttons) other.setAttribute("aria-pressed", other === button);
      choose(each);
    }
    const button = h("button", { type: "button", "aria-pressed": String(each === value), onclick }, text);
    return button;
  });
  return h("div.choices", { role: "group", "aria-label": label }, buttons);
}

/** What the named fields hold. A blank one is undefined, which JSON leaves out. */
export function values(container) {
  const read = ({ type, checked, value }) => {
    if (type === "checkbox") return checked;
    return value.trim() === "" ? undefined : type === "number" ? Number(value) : value.trim();
  };
  return Object.fromEntries([...container.querySelectorAll("[name]")].map((each) => [each.name, read(each)]));
}

/** Gives `refill()`, which puts what was typed back after `container`'s fields were drawn anew. */
export function typedIn(container) {
  const typed = new Map();
  container.addEventListener("input", ({ target }) => target.name && typed.set(target.name, target.value));
  return function refill() {
    for (const field of container.querySelectorAll("[name]")) {
      const value = typed.get(field.name);
      const isOffered = !field.options || [...field.options].some((option) => option.value === value);
      if (value !== undefined && isOffered) field.value = value;
    }
  };
}

/** The server names a field by its place, as in `sensors.de.rpm: …`. The reader knows it by its label. */
function withLabels(message, element) {
  return message.replace(/(?<=^|; )([\w.-]+): /g, (whole, place) => {
    const steps = place.split(".");
    const named = [...element.querySelectorAll(`[name="${steps.at(-1)}"]`)];
    // A nested field is not the form's own of that name, which comes first.
    const label = (steps.length > 1 ? named.at(-1) : named[0])?.labels?.[0]?.textContent;
    return label ? `${[...steps.slice(0, -1), label].join(" › ")}: ` : whole;
  });
}

/** Shows the server's refusal beside the button, and keeps what was typed. */
export function form(content, action, submit, ...otherButtons) {
  const refusal = h("div.region");
  async function onsubmit(event) {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    fill(refusal);
    try {
      await submit(values(element));
      discard(element);
    } catch (error) {
      const wayOn = `What you typed is still here. Press “${action}” again to apply it on top of their changes.`;
      const told = { message: withLabels(error.message, element), changes: error.changes };
      fill(refusal, problem(told), error.changes && h("p", wayOn));
      for (const each of [buttons, refusal.firstChild]) each.scrollIntoView({ block: "nearest" });
    }
    element.ariaBusy = null;
  }
  // A double click must not answer a conflict before anyone has read it.
  const onclick = (event) => event.detail > 1 && event.preventDefault();
  const buttons = h("div.actions", h("button.primary", { onclick }, action), otherButtons);
  const element = h("form", { onsubmit }, content, refusal, buttons);
  return element;
}

export function openDialog(element) {
  document.body.append(element);
  element.showModal();
}

export function dialog(title, content) {
  // The event comes late, when the dialog may have been opened again.
  const onclose = () => element.open || element.remove();
  const element = h("dialog", { "aria-label": title, onclose }, h("h2", title));
  element.append(...[content(() => (discard(element), element.close()))].flat().filter(Boolean));
  openDialog(element);
  return element;
}

/** Asks before a change, and refreshes the page after it. One that cannot be undone opens on Cancel. */
export function ask(title, content, action, submit, { isDestructive = false } = {}) {
  const cancel = h("button", { type: "button", autofocus: isDestructive }, "Cancel");
  const element = dialog(title, (close) => {
    async function finish(given) {
      await submit(given);
      close();
      changed();
    }
    cancel.onclick = close;
    return form(content, action, finish, cancel);
  });
  element.classList.toggle("destructive", isDestructive);
  // Escape is a slip away, so it leaves discarding what was typed to Cancel.
  element.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || !isUnsaved(element)) return;
    event.preventDefault();
    cancel.focus();
  });
  keepUnsaved(element);
}

/** Tells an outcome. */
export const tell = (title, content, ...otherButtons) =>
  dialog(title, (close) => [
    ...[content].flat(),
    h("div.actions", otherButtons, h("button", { onclick: close }, "OK")),
  ]);

/** A button that acts at once. */
export function action(selector, text, act) {
  async function onclick({ detail: clicks }) {
    // By a double click's second half, this may be another button in the first one's place.
    if (button.ariaBusy || clicks > 1) return;
    button.ariaBusy = "true";
    try {
      await act();
      changed();
    } catch (error) {
      tell(`${text}: not done`, problem(error));
    }
    button.ariaBusy = null;
  }
  const button = h(selector, { type: "button", onclick }, text);
  return button;
}
