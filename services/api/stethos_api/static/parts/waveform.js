// One kept waveform, in each of the ways that it can be looked at.

import { get, items, path } from "../api.js";
import { fill, h } from "../dom.js";
import { joined, moment, number } from "../format.js";
import { explanation } from "../plots/explanation.js";
import { scalogram, waterfall } from "../plots/images.js";
import { asFound, findingsOn, spectra } from "../plots/spectra.js";
import { choices, select } from "./forms.js";
import { loaded } from "./states.js";

// On Kafka, the recorder fetches an alarm's waveform a moment after the alarm.
const FETCHING = { tries: 5, waitMs: 1000 };
const REASONS = { alarm: "alarm evidence", reference: "healthy reference", periodic: "hourly" };

const sensorAddress = (asset, sensor) => path`v1/assets/${asset}/sensors/${sensor}`;

/** The times of a sensor's kept waveforms, newest first, as the options of a list. */
export async function keptTimes(asset, sensor) {
  const kept = await items(`${sensorAddress(asset, sensor)}/waveforms`, { limit: 1000 });
  return kept.map(({ time, reason }) => [time, `${moment(time)} (${REASONS[reason]})`]);
}

async function onceKept(load, tries = FETCHING.tries) {
  try {
    return await load();
  } catch (error) {
    if (!tries || !error.message.includes("being fetched")) throw error;
    await new Promise((resolve) => setTimeout(resolve, FETCHING.waitMs));
    return onceKept(load, tries - 1);
  }
}

function traceNames({ time, reference, waveform }, isCompared) {
  return {
    own: joined(moment(time), waveform && `${number(waveform.length_s)} s`),
    other: reference && joined(!isCompared && "Healthy", moment(reference.time)),
  };
}

/** `chosen` holds the `channel`, the `view` and what to `compare` with, and keeps up with the reader's picks. */
export function waveformViews(asset, sensor, time, { findings, chosen, hasModel, bandsFor }) {
  const address = sensorAddress(asset, sensor) + path`/waveforms/${time}`;
  const plotsOf = (channel) =>
    get(`${address}/plots`, {
      channel,
      found: findingsOn(findings, channel).map(asFound),
      compare: chosen.compare,
    });

  function drawSpectra(view) {
    const names = traceNames(view, chosen.compare);
    return spectra(view, { findings: findingsOn(findings, view.channel), chosen, names, bandsFor });
  }

  function draw([first, others]) {
    const opened = JSON.stringify([(chosen.channel = first.channel), chosen.compare]);
    const current = () =>
      JSON.stringify([chosen.channel, chosen.compare]) === opened ? first : plotsOf(chosen.channel);
    const falling = (kind) => () =>
      loaded(
        () => get(`${sensorAddress(asset, sensor)}/waterfall`, { channel: chosen.channel, kind }),
        waterfall,
      );
    const views = {
      Spectra: () => loaded(current, drawSpectra),
      ...(first.spectrum && { Waterfall: falling("spectrum") }),
      ...(first.envelope && { "Envelope waterfall": falling("envelope") }),
      ...(first.waveform && {
        Scalogram: () => loaded(() => get(`${address}/scalogram`, { channel: chosen.channel }), scalogram),
      }),
      ...(hasModel && { Model: () => loaded(() => get(`${address}/explanation`), explanation) }),
    };
    const body = h("div.region");
    const pairs = (names) => names.map((name) => [name, name]);
    const onchange = ({ target }) => choose({ [target.name]: target.value || undefined });
    const comparison = select("Compare with", "compare", [["", "The healthy reference"], ...others], {
      value: chosen.compare,
      onchange,
    });
    function choose(choice) {
      fill(body, views[Object.assign(chosen, choice).view]());
      comparison.hidden = chosen.view !== "Spectra" || !others.length;
    }
    choose({ view: chosen.view in views ? chosen.view : "Spectra" });
    return [
      h(
        "div.filters",
        choices("View", pairs(Object.keys(views)), chosen.view, (view) => choose({ view })),
        first.channels.length > 1 &&
          select("Channel", "channel", pairs(first.channels), { value: first.channel, onchange }),
        comparison,
      ),
      body,
    ];
  }

  // What is chosen may name several channels at once, or one that this waveform does not have.
  async function load() {
    // The asset of an alarm may have been deleted since.
    const others = (await keptTimes(asset, sensor).catch(() => [])).filter(([each]) => each !== time);
    if (!others.some(([each]) => each === chosen.compare)) chosen.compare = undefined;
    const first = await onceKept(() => plotsOf());
    const channel = first.channels.find((name) => findingsOn([chosen], name).length) ?? first.channel;
    const isSame = channel === first.channel && !findingsOn(findings, channel).some((each) => each.channel);
    return [isSame ? first : await plotsOf(channel), others];
  }

  return loaded(load, draw);
}
