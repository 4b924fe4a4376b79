// A sensor's bands on its spectrum. An admin sets one by dragging across the plot.

import { path, send } from "../api.js";
import { fill, h } from "../dom.js";
import { joined, number, printedUnit } from "../format.js";
import { may } from "../session.js";
import { action, ask, tell, values } from "./forms.js";
import { bandFields } from "./limit-fields.js";
import { levelFields, levelsOf, sensorDraft, withLimit } from "./own-limits.js";
import { problem } from "./states.js";
import { ownLimit } from "./trend-limits.js";

const rounded = (value) => Number(value.toPrecision(4));
// A limit is of a band on every channel, as `vane`, or on one, as `x/vane`.
const isOn = (band, { of }) => of.split("/").at(-1) === band;
const renamed = (limits, old, name) =>
  limits.map((each) => (isOn(old, each) ? { ...each, of: each.of.slice(0, -old.length) + name } : each));

function bandText(name, { hz, orders, unit }, limit) {
  const edges = hz ? `${hz.join(" to ")} Hz` : `${orders.join(" to ")}×`;
  const [mildest] = levelsOf(limit?.above);
  return joined(
    name,
    edges,
    mildest ? `${mildest[0]} over ${mildest[1]} ${printedUnit(unit ?? "")}` : "no limit",
  );
}

/** What the band would read in this waveform, as its fields change. */
function levelNow(address, view, band) {
  const line = h("p", { role: "status" });
  let asked = 0;
  async function update() {
    const [turn, [, spec]] = [++asked, band.read()];
    const [low, high] = spec.hz ?? spec.orders;
    if (!(low < high)) return fill(line);
    const query = { channel: view.channel };
    const { rms, message } = await send("POST", `${address}/band-level`, spec, query).catch((error) => error);
    const unit = printedUnit(spec.unit ?? view.spectrum.unit);
    const text = rms == null ? "cannot be measured" : ["reads ", h("b", `${number(rms)} ${unit} RMS`)];
    if (turn === asked)
      fill(line, message ?? [`On channel ${view.channel} of this waveform, the band `, text, "."]);
  }
  band.content.addEventListener("change", update);
  update();
  return line;
}

/** Gives `bandsFor`, as `spectra` takes it. `declared()` gives the sensor, and `onsaved` hears of each save. */
export const plotBands = (asset, sensor, declared, onsaved) => (view, redraw) => {
  const address = path`v1/assets/${asset}/sensors/${sensor}/waveforms/${view.time}`;
  const bands = { content: h("div.filters.bands") };
  const limitOn = (limited, band) => ownLimit(limited, view.channel, band);

  /** `old` names the band to change. Without it, `fresh` is where a new one starts. */
  async function edit(old, fresh) {
    const { sensor: now, save } = await sensorDraft(asset, sensor);
    const [band, levels] = [
      bandFields(old ?? "", now.bands[old] ?? fresh),
      levelFields(limitOn(now, old)?.above),
    ];
    function change(current) {
      const [[name, spec], { [old]: _, ...others }] = [band.read(), current.bands];
      if (name in others) throw new Error(`the sensor already has a band named ${name}`);
      const limits = renamed(current.limits, old, name);
      const limit = { of: name, ...limitOn({ limits }, name), above: values(levels) };
      return { bands: { ...others, [name]: spec }, limits: withLimit(limits, limit.of, limit) };
    }
    const content = [
      band.content,
      levelNow(address, view, band),
      h("h3", "Raise an alarm above (RMS)"),
      levels,
    ];
    ask(old ? `Band ${old}` : "New band", content, "Save band", async () => saved(await save(change)));
  }

  async function remove(name) {
    const { save } = await sensorDraft(asset, sensor);
    const change = ({ bands: { [name]: _, ...others }, limits }) => ({
      bands: others,
      limits: limits.filter((each) => !isOn(name, each)),
    });
    const why = h("p", "It is no longer measured, and its limits go with it.");
    ask(`Remove the band ${name}?`, why, "Remove", async () => saved(await save(change)), {
      isDestructive: true,
    });
  }

  function saved(spec) {
    onsaved(spec);
    draw();
    redraw();
  }

  /** A band in orders follows the speed, so one that is drawn in orders is declared in them. */
  function onsweep(rangeHz, unit, axis) {
    const edges =
      axis === "orders"
        ? { orders: rangeHz.map((hz) => rounded((60 * hz) / view.rpm)) }
        : { hz: rangeHz.map(rounded) };
    draw();
    edit(null, { ...edges, unit }).catch((error) => tell("Set a band: not done", problem(error)));
  }

  function draw(isSetting = false) {
    const now = declared();
    const entries = Object.entries(now.bands);
    bands.onsweep = isSetting && onsweep;
    bands.list = entries
      .filter(([, { hz }]) => hz || view.rpm)
      .map(([name, { hz, orders, unit = view.spectrum.unit }]) => ({
        name,
        unit,
        hz: hz ?? orders.map((order) => (order * view.rpm) / 60),
        levels: levelsOf(limitOn(now, name)?.above),
      }));
    const button = (text, onclick) => h("button", { type: "button", onclick }, text);
    const entry = ([name, band]) =>
      h(
        "span.band",
        bandText(name, band, limitOn(now, name)),
        may("admin", asset) && action("button.plain", `Edit ${name}`, () => edit(name)),
        may("admin", asset) && action("button.plain", `Remove ${name}`, () => remove(name)),
      );
    const setting = [
      h("b", "Drag across the band on the spectrum."),
      action("button", "Type its edges", () => (draw(), edit(null, {}))),
      button("Cancel", () => draw()),
    ];
    fill(
      bands.content,
      isSetting ? setting : [may("admin", asset) && button("Set a band", () => draw(true)), entries.map(entry)],
    );
  }

  draw();
  return bands;
};
