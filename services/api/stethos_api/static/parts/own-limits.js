// A sensor's own limits and bands, as the plots change them. A save builds on whatever a colleague saved.

import { get, path } from "../api.js";
import { merged } from "../changes.js";
import { h } from "../dom.js";
import { draft } from "../draft.js";
import { words } from "../format.js";
import { SEVERITIES } from "../vocabulary.js";
import { declarationOf } from "./declarations.js";
import { input } from "./forms.js";

const LEVELS = SEVERITIES.slice(1);

/** Pairs of a severity and its value, the mildest first. */
export const levelsOf = (side = {}) =>
  LEVELS.filter((level) => side[level] != null).map((level) => [level, side[level]]);

/** `side` is a limit's `above` or `below`. Each field is named for its severity. */
export function levelFields(side = {}, more = {}) {
  const field = (level) => input(words(level), level, { type: "number", value: side[level], ...more });
  return h("div.fields.levels", LEVELS.map(field));
}

/** The limits without that on `old`, and with `limit` if that has any level. */
export function withLimit(limits, old, limit) {
  const isSet = limit && [limit.above, limit.below].some((side) => levelsOf(side).length);
  return [...limits.filter((each) => each.of !== old), ...(isSet ? [limit] : [])];
}

/** The sensor as it is declared now, and `save(change)`, where `change(sensor)` gives its new fields. */
export async function sensorDraft(asset, name) {
  const address = path`v1/assets/${asset}`;
  const seen = await get(address);
  const write = draft(seen, declarationOf);
  // Every asset has telemetry, even one that does not declare it.
  const sensorOf = ({ sensors }) => ({ limits: [], bands: {}, ...sensors[name] });
  function changed(latest, change) {
    const [whole, sensor] = [declarationOf(latest), sensorOf(seen)];
    if (name !== "telemetry" && !(name in latest.sensors)) throw new Error(`the sensor ${name} was removed`);
    const onTop = merged(sensor, { ...sensor, ...change(sensor) }, sensorOf(latest));
    return { ...whole, sensors: { ...whole.sensors, [name]: onTop } };
  }
  return {
    sensor: sensorOf(seen),
    save: (change) => write("PUT", address, (latest) => changed(latest, change)),
  };
}
