// Trained models, and which sensors run them.

import { everyItem, get, items, path, request, send } from "../api.js";
import { download, fill, h } from "../dom.js";
import { draft } from "../draft.js";
import { moment, percent, words } from "../format.js";
import { action, ask, checkbox, input, select } from "../parts/forms.js";
import { card, facts, sectionHeading, table } from "../parts/layout.js";
import { empty, loaded, watched } from "../parts/states.js";
import { assetLink } from "../parts/tables.js";
import { byName } from "../searching.js";
import { may, session } from "../session.js";

const title = (model) => model.name ?? model.version;
const sensorAddress = ({ asset, sensor }) => path`v1/assets/${asset}/sensors/${sensor}`;
const roleAddress = (use) => `${sensorAddress(use)}/${use.shadow ? "shadow-model" : "model"}`;
const mayAssign = () => may("admin", session.caller.assets?.[0]);

let titles = new Map();
const named = (version) => titles.get(version) ?? version ?? "no model";
const inWords = ({ model, shadow_model: shadow }) => ({ model: named(model), on_trial: named(shadow) });

function upload() {
  const file = input("Bundle", "file", {
    type: "file",
    accept: ".zip",
    required: true,
    hint: "A zip of the folder that stethos train wrote.",
  });
  ask("Upload a model", [file, input("Name", "name")], "Upload", ({ name }) =>
    send("POST", "v1/models", file.querySelector("input").files[0], { name }),
  );
}

async function assign(model) {
  const assets = (await everyItem("v1/assets")).sort((one, other) => byName(one.id, other.id));
  const [sensors, present] = [h("div.region"), h("div.region")];
  let opening;

  function choose(use) {
    opening = get(`${sensorAddress(use)}/model`).then((now) => ({ now, write: draft(now, inWords) }));
    const tell = ({ now }) =>
      h("p.small", `It runs ${named(now.model)}, and has ${named(now.shadow_model)} on trial.`);
    fill(present, loaded(() => opening, tell));
  }
  function offer({ id: asset, sensors: declared }) {
    const names = [...new Set([...Object.keys(declared), "telemetry"])];
    const onchange = ({ target }) => choose({ asset, sensor: target.value });
    fill(sensors, select("Sensor", "sensor", names.map((name) => [name, name]), { onchange }));
    choose({ asset, sensor: names[0] });
  }
  if (!assets.length) throw new Error("No asset is declared yet.");
  offer(assets[0]);
  const options = assets.map(({ id, name }) => [id, name ? `${name} (${id})` : id]);
  const fields = [
    select("Asset", "asset", options, { onchange: ({ target }) => offer(assets[target.selectedIndex]) }),
    sensors,
    present,
    checkbox("On trial: store its answers, but raise no alarm", "shadow"),
  ];
  ask(`Run ${title(model)} on a sensor`, fields, "Assign", async (use) =>
    (await opening).write("PUT", roleAddress(use), { version: model.version }),
  );
}

/** It says where the step leads, and takes that one step only. */
async function rollBack(use) {
  const now = await get(`${sensorAddress(use)}/model`);
  if (!now.previous.length) throw new Error("This sensor has no earlier model to roll back to.");
  const [write, step] = [draft(now, inWords), `It goes from ${named(now.model)} to ${named(now.previous[0])}.`];
  const submit = () => write("POST", `${sensorAddress(use)}/model/roll-back`);
  ask(`Roll back ${use.asset}/${use.sensor}?`, h("p", step), "Roll back", submit, { isDestructive: true });
}

async function takeOff(use) {
  const now = await get(`${sensorAddress(use)}/model`);
  const [write, version] = [draft(now, inWords), use.shadow ? now.shadow_model : now.model];
  const submit = () => write("PUT", roleAddress(use), { version: null });
  const outcome = h("p", "The rules and baselines go on judging this sensor.");
  ask(`Take ${named(version)} off ${use.asset}/${use.sensor}?`, outcome, "Take off", submit, { isDestructive: true });
}

const USES = {
  Asset: (use) => assetLink(use.asset),
  Sensor: (use) => use.sensor,
  Role: (use) => (use.shadow ? "On trial" : "Raises alarms"),
  "Change|end": (use) =>
    may("admin", use.asset)
      ? h(
          "div.actions",
          !use.shadow && action("button", "Roll back", () => rollBack(use)),
          action("button.danger", "Take off", () => takeOff(use)),
        )
      : "–",
};

function modelCard(model) {
  const { version, scores, sensors } = model;
  const address = path`v1/models/${version}`;
  const retire = () =>
    ask(
      `Retire ${title(model)}?`,
      h("p", "It leaves this list, and no sensor can roll back to it."),
      "Retire",
      () => send("DELETE", address),
      { isDestructive: true },
    );
  const save = async () => download(`${version}.zip`, await (await request("GET", `${address}/bundle`)).blob());
  const buttons = [
    mayAssign() && action("button", "Assign to a sensor", () => assign(model)),
    may("admin") && action("button", "Download", save),
    may("admin") && !sensors.length && h("button.danger", { onclick: retire }, "Retire"),
  ];
  const known = {
    Method: model.method,
    Accuracy: scores.accuracy != null && percent(scores.accuracy),
    "Macro F1": scores.macro_f1?.toFixed?.(2),
    Uploaded: moment(model.created),
    Version: h("code", version),
    Classes: [...new Set(model.classes.map(({ name }) => words(name)))].join(", "),
  };
  const uses = sensors.length
    ? table(`Sensors that run ${version}`, USES, sensors)
    : h("p.small", "No sensor runs it.");
  return card(
    title(model),
    [
      facts(known),
      scores.split && h("p.small", `Scored on: ${scores.split}`),
      model.why && h("p", model.why),
      uses,
    ],
    buttons,
  );
}

export default function models() {
  const none =
    "No model is uploaded. The rules and baselines need none. To add one, train it on labelled recordings with stethos train.";
  function draw(found) {
    titles = new Map(found.map((model) => [model.version, title(model)]));
    return found.length ? found.map(modelCard) : card(null, empty(none));
  }
  return [
    sectionHeading("Set-up", may("admin") && h("button.primary", { onclick: upload }, "Upload a model")),
    watched(() => items("v1/models"), draw, { everyS: 60 }),
  ];
}
