// Edits an asset's train, under a drawing that follows each change.

import { get, items, path, send } from "../api.js";
import { merged } from "../changes.js";
import { fill, h } from "../dom.js";
import { draft } from "../draft.js";
import { sentence } from "../format.js";
import { discard, keepUnsaved } from "../unsaved.js";
import { declarationOf } from "./declarations.js";
import { amount, IDENTIFIER, namedRows } from "./field-rows.js";
import { checkbox, form, input, select, values } from "./forms.js";
import { bearingFields } from "./sensor-fields.js";
import { trainDrawing } from "./train-drawing.js";
import { transmissionOf, TRANSMISSIONS } from "./transmissions.js";

const PREVIEW_AFTER_MS = 250;

function transmissionFields(kind, declared) {
  const fields = TRANSMISSIONS[kind].fields.map(([label, place, { usual, options, ...attributes } = {}]) => {
    const [name, value] = [place.join("."), place.reduce((outer, step) => outer?.[step], declared) ?? usual];
    if (options) return select(label, name, options, { value });
    if (attributes.type === "checkbox") return checkbox(label, name, { checked: value });
    return amount(label, name, { [name]: value }, { required: true, ...attributes });
  });
  const content = h("div.region", fields);
  function read() {
    const [given, whole] = [values(content), {}];
    for (const [, place] of TRANSMISSIONS[kind].fields) {
      const within = (outer, step, depth) => (outer[step] ??= Number.isInteger(place[depth + 1]) ? [] : {});
      place.slice(0, -1).reduce(within, whole)[place.at(-1)] = given[place.join(".")];
    }
    return whole;
  }
  return { content, read };
}

function placedBearingFields(place, declared, catalogue) {
  const { designation, ...described } = typeof declared === "string" ? { designation: declared } : declared;
  const where = input("Place", "place", { ...IDENTIFIER, value: place, hint: "Such as de or nde" });
  const what = bearingFields({ ...described, bearing: designation }, catalogue);
  what.content.prepend(where);
  function read() {
    const { bearing, ...given } = what.read();
    return [
      values(where).place,
      given.orders || given.geometry ? { designation, ...given } : { designation: bearing },
    ];
  }
  return { content: what.content, read };
}

/** Lists of the shafts, which go on pointing at a shaft while it is renamed and others come and go. */
function shaftLists() {
  const [shafts, lists] = [[], []];
  return {
    /** Gives the shaft's key. */
    enter: (nameField, oldName) => String(shafts.push({ nameField, oldName }) - 1),
    /** `ownKey` is left out of the list. `none` is the text for choosing no shaft, where that may be. */
    list(label, { shaft, ownKey, none }) {
      const field = select(label, "shaft", [], { required: !none });
      const control = field.querySelector("select");
      lists.push({ control, shaft, ownKey, none });
      return {
        content: field,
        read: () => shafts[control.value] && values(shafts[control.value].nameField).name,
      };
    },
    refresh(container) {
      const present = [...shafts.entries()].filter(([, { nameField }]) => container.contains(nameField));
      for (const list of lists) {
        const { control, shaft, ownKey, none } = list;
        const chosen = control.length
          ? control.value
          : String(shafts.findIndex(({ oldName }) => oldName === shaft));
        const options = present
          .filter(([key]) => String(key) !== ownKey)
          .map(([key, { nameField }]) => [String(key), values(nameField).name ?? "(unnamed)"]);
        const all = [["", none ?? "Choose a shaft"], ...options];
        if (String(all) === list.shown) continue;
        list.shown = String(all);
        fill(
          control,
          all.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
        );
      }
    },
  };
}

function shaftFields(name, declared, lists, catalogue) {
  const naming = input("Shaft name", "name", { ...IDENTIFIER, value: name });
  const ownKey = lists.enter(naming, name);
  const driver = lists.list("Driven by", {
    shaft: declared.driven_by,
    ownKey,
    none: "Nothing: it is the first",
  });
  const kinds = Object.entries(TRANSMISSIONS).map(([kind, each]) => [kind, each.name]);
  const through = select("Through", "through", kinds, { value: transmissionOf(declared) });
  // Each kind keeps its own fields, so that trying another erases nothing.
  const byKind = Object.fromEntries(kinds.map(([kind]) => [kind, transmissionFields(kind, declared)]));
  const numbers = h("div.region");
  const carried = h(
    "div.region",
    amount("Vanes", "vanes", declared, { step: 1 }),
    amount("Blades", "blades", declared, { step: 1 }),
  );
  const build = (place, each) => placedBearingFields(place, each, catalogue);
  const bearings = namedRows("Bearing", declared.bearings ?? {}, build);
  const transmission = (isDriven = driver.read()) =>
    isDriven ? byKind[values(through).through] : byKind.coupling;
  function draw(isDriven) {
    through.hidden = !isDriven;
    fill(numbers, transmission(Boolean(isDriven)).content);
  }
  for (const field of [driver.content, through]) field.addEventListener("change", () => draw(driver.read()));
  draw(declared.driven_by);
  const read = () => [
    values(naming).name,
    { driven_by: driver.read(), ...transmission().read(), ...values(carried), bearings: bearings.read() },
  ];
  return {
    content: [h("div.fields", naming, driver.content, through, numbers, carried), bearings.content],
    read,
  };
}

/** It ends with the event `editorclosed`, whose `detail` is the asset if that was saved. */
export async function trainEditor(id) {
  const address = path`v1/assets/${id}`;
  const [seen, view, known] = await Promise.all([get(address), get(`${address}/train`), items("v1/bearings")]);
  const [stored, catalogue, lists] = [declarationOf(seen), known.map((each) => each.designation), shaftLists()];
  const speed = amount("Speed of the first shaft (rpm)", "rpm", view);
  const declared = Object.fromEntries(view.shafts.map((each) => [each.name, each.declared]));
  const build = (name, each) => shaftFields(name, each, lists, catalogue);
  const shafts = namedRows("Shaft", declared, build, { driven_by: view.shafts.at(-1).name });
  const places = Object.entries(view.sensors).map(([sensor, shaft]) => [
    sensor,
    lists.list(`Sensor ${sensor}`, { shaft, none: sensor === "telemetry" ? "The whole machine" : undefined }),
  ]);

  /** A sensor's own speed and gear were the short way to declare this train, which takes their place. */
  function read() {
    const placed = places.map(([name, place]) => [
      name,
      { ...stored.sensors[name], rpm: undefined, gear: undefined, shaft: place.read() },
    ]);
    return { ...stored, ...values(speed), shafts: shafts.read(), sensors: Object.fromEntries(placed) };
  }

  const [drawing, doubt] = [
    h("div.region", trainDrawing({ ...view, findings: {} }, stored)),
    h("p.caveat", { role: "status" }),
  ];
  let timer = null;
  async function preview(own) {
    try {
      if (element.querySelector(":is(input, select):invalid"))
        throw new Error("the drawing follows once the fields are filled in");
      const typed = read();
      const answer = await send("POST", `${address}/train/preview`, typed);
      if (own !== timer) return;
      fill(drawing, trainDrawing(answer, typed));
      fill(doubt);
    } catch (error) {
      if (own === timer) fill(doubt, sentence(error.message));
    }
  }
  function onedit() {
    lists.refresh(element);
    clearTimeout(timer);
    timer = setTimeout(() => preview(timer), PREVIEW_AFTER_MS);
  }

  function close(saved) {
    discard(editor);
    editor.dispatchEvent(new CustomEvent("editorclosed", { bubbles: true, detail: saved }));
  }

  const save = draft(seen, declarationOf);
  const submit = async () =>
    close(await save("PUT", address, (latest) => merged(opened, read(), declarationOf(latest))));
  const content = [
    h("div.fields", speed),
    shafts.content,
    places.length > 0 && [
      h("h3", "The nearest shaft of each sensor"),
      h(
        "div.fields",
        places.map(([, place]) => place.content),
      ),
    ],
  ];
  const element = form(
    content,
    "Save train",
    submit,
    h("button", { type: "button", onclick: () => close() }, "Cancel"),
  );
  element.addEventListener("input", onedit);
  element.addEventListener("click", ({ target }) => target.type === "button" && onedit());
  lists.refresh(element);
  // Where the sensors declared the train, all of it is new to the asset.
  const opened = Object.keys(stored.shafts).length ? read() : stored;
  const editor = h("div.region.train-editor", h("div.preview", drawing, doubt), element);
  return keepUnsaved(editor);
}
