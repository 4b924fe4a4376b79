// Fields, choices, forms and dialogs.

import { fill, h } from "../dom.js";
import { changed } from "../live.js";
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
    } catch (error) {
      const wayOn = `What you typed is still here. Press “${action}” again to apply it on top of these changes.`;
      fill(refusal, problem(error), error.changes && h("p", wayOn));
      refusal.firstChild.scrollIntoView({ block: "nearest" });
    }
    element.ariaBusy = null;
  }
  const element = h(
    "form",
    { onsubmit },
    content,
    refusal,
    h("div.actions", h("button.primary", action), otherButtons),
  );
  return element;
}

export function dialog(title, content) {
  const element = h("dialog", { "aria-label": title, onclose: () => element.remove() }, h("h2", title));
  element.append(...[content(() => element.close())].flat());
  document.body.append(element);
  element.showModal();
}

/** Asks before a change, and refreshes the page after it. */
export function ask(title, content, action, submit) {
  dialog(title, (close) => {
    async function finish(given) {
      await submit(given);
      close();
      changed();
    }
    return form(content, action, finish, h("button", { type: "button", onclick: close }, "Cancel"));
  });
}

/** A button that acts at once. */
export function action(selector, text, act) {
  async function onclick() {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    try {
      await act();
      changed();
    } catch (error) {
      dialog(`${text}: not done`, (close) => [
        problem(error),
        h("div.actions", h("button", { onclick: close }, "OK")),
      ]);
    }
    button.ariaBusy = null;
  }
  const button = h(selector, { type: "button", onclick }, text);
  return button;
}
