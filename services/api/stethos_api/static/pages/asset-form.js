// Declares an asset, or changes its declaration.

import { get, items, path } from "../api.js";
import { merged } from "../changes.js";
import { fill, h } from "../dom.js";
import { draft } from "../draft.js";
import { words } from "../format.js";
import { declarationOf } from "../parts/declarations.js";
import { amount, IDENTIFIER, namedRows } from "../parts/field-rows.js";
import { ask, form, input, select, typedIn, values } from "../parts/forms.js";
import { card, heading } from "../parts/layout.js";
import { sensorFields } from "../parts/sensor-fields.js";
import { empty } from "../parts/states.js";
import { trainFields } from "../parts/train-fields.js";
import { may } from "../session.js";
import { discard, keepUnsaved, unsaved } from "../unsaved.js";
import { CRITICALITIES, DUTIES } from "../vocabulary.js";

const KINDS = ["motor", "pump", "fan", "gearbox", "spindle", "robot", "machine"];
const NEW_SENSOR = { unit: "g" };

const worded = (names) => names.map((name) => [name, words(name)]);

function machineFields(id, spec) {
  const text = (label, name, more) => input(label, name, { value: spec[name], maxlength: 200, ...more });
  const motor = h(
    "div.fields",
    amount("Power (kW)", "power_kw", spec, { hint: "Sets the ISO 20816 limits" }),
    select("Mounting", "mounting", [["", "Not stated"], ...worded(["rigid", "flexible"])], {
      value: spec.mounting,
    }),
    select("Supply", "supply", [["", "Not stated"], ...worded(["mains", "drive"])], { value: spec.supply }),
    amount("Supply frequency (Hz)", "line_hz", spec),
    amount("Motor poles", "poles", spec),
    text("ID in your CMMS", "external_id"),
  );
  return [
    h(
      "div.fields",
      input("Asset ID", "id", { ...IDENTIFIER, value: id, readonly: Boolean(id) }),
      text("Name", "name"),
      text("Kind", "kind", { suggestions: KINDS, hint: "Chooses the advice" }),
      amount("Speed (rpm)", "rpm", spec),
      select("Duty", "duty", [["", "Not stated"], ...worded(DUTIES)], {
        value: spec.duty,
        hint: "Cyclic, if it cuts or moves by a program",
      }),
      text("Site", "site"),
      text("Line", "line"),
      select("Criticality", "criticality", worded(CRITICALITIES), {
        value: spec.criticality ?? "medium",
      }),
    ),
    h("details", h("summary", "Power, supply and CMMS"), motor),
  ];
}

function deleteButton(asset, leave) {
  function onclick() {
    const write = draft(asset, declarationOf);
    async function remove() {
      await write("DELETE", path`v1/assets/${asset.id}`);
      leave();
    }
    const warning = h("p", "Its alarms are closed, and its samples are refused from now on.");
    ask(`Delete ${asset.id}?`, warning, "Delete", remove, { isDestructive: true });
  }
  return h("button.danger", { type: "button", onclick }, "Delete asset");
}

/** `asset` is null for a new one. */
function declarationForm(asset, bearings, templates) {
  const machine = card("Machine", machineFields(asset?.id, asset ?? {}));
  const [trainCard, sensorList] = [h("div.region"), h("div.region")];
  const [refillMachine, refillTrain] = [typedIn(machine), typedIn(trainCard)];
  let sensors, train, untouchedSensors;

  function drawSensors(known, shafts) {
    const fields = (name, each) => sensorFields(name, each, bearings, Object.keys(shafts));
    sensors = namedRows("Sensor", known, fields, NEW_SENSOR);
    fill(sensorList, sensors.content);
  }

  /** From the asset as it is declared, or from a template. */
  function startWith({ sensors: known = { de: NEW_SENSOR }, shafts = {}, needs = [] }) {
    train = trainFields(shafts, needs);
    fill(trainCard, Object.keys(shafts).length > 0 && card("Train", train.content));
    machine.querySelector("[name=rpm]").required = needs.includes("rpm");
    drawSensors(known, shafts);
    untouchedSensors = sensors.read();
  }

  /** What was typed stays, and the template supplies the rest. */
  function onchange({ target }) {
    const template = templates.find((each) => each.template === target.value) ?? {};
    for (const name of ["kind", "duty", "supply"])
      machine.querySelector(`[name=${name}]`).value = template[name] ?? "";
    const before = untouchedSensors;
    const typed = Object.fromEntries(sensors.entries().map(([name = "", sensor]) => [name, sensor]));
    startWith(template);
    const kept = Object.entries(merged(before, typed, untouchedSensors)).filter(([, sensor]) => sensor);
    drawSensors(Object.fromEntries(kept), template.shafts ?? {});
    refillMachine();
    refillTrain();
  }

  function read() {
    const { id: _id, ...declared } = values(machine);
    return { ...declared, shafts: train.read(), sensors: sensors.read() };
  }

  startWith(asset ?? {});
  const [opened, write] = [read(), draft(asset, declarationOf)];

  async function save({ id }) {
    // Whatever was not changed here stays as it is stored, a colleague's changes too.
    const body = (latest) => (latest ? merged(opened, read(), declarationOf(latest)) : read());
    await write("PUT", path`v1/assets/${id}`, body);
    location.hash = path`#/assets/${id}`;
  }

  const starts = [["", "One accelerometer"], ...worded(templates.map((each) => each.template))];
  const content = [
    !asset && card(null, h("div.fields", select("Start from", "template", starts, { onchange }))),
    machine,
    trainCard,
    card("Sensors", sensorList),
  ];
  const leave = () => (discard(element), (location.hash = "#/setup"));
  const cancel = h("button", { type: "button", onclick: leave }, "Cancel");
  const element = form(content, "Save asset", save, cancel, asset && deleteButton(asset, leave));
  return keepUnsaved(element);
}

export default async function assetForm({ id }) {
  const top = heading(id ? `Edit ${id}` : "Add an asset", { above: h("a", { href: "#/setup" }, "Set-up") });
  if (!may("admin", id))
    return [top, card(null, empty(`Only an admin key for ${id ? "this asset" : "the whole plant"} can do this.`))];
  const left = unsaved("form");
  if (left) return [top, h("p", { role: "status" }, "These changes are not saved yet. Cancel discards them."), left];
  const [asset, catalogue, templates] = await Promise.all([
    id ? get(path`v1/assets/${id}`) : null,
    items("v1/bearings"),
    items("v1/asset-templates"),
  ]);
  const bearings = catalogue.map((each) => each.designation);
  return [top, declarationForm(asset, bearings, templates)];
}
