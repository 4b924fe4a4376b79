// A waveform against time. A current has the other phases of its motor beside it.

import { h } from "../dom.js";
import { joined, number, printedUnit } from "../format.js";
import { figure, literal, plot } from "./plot.js";
import { drawnPlaces } from "./points.js";

const PHASE_COLOURS = ["accent", "major", "cursor"];

export function samples({ waveform, channel, sample_rate: rate, start_s: startS = 0 }) {
  const [phases, unit] = [[waveform, ...waveform.other_phases], printedUnit(waveform.unit)];
  const colourOf = (place) => PHASE_COLOURS[place % PHASE_COLOURS.length];
  const whole = [0, waveform.length_s];
  let revision = 0;

  function draw(range) {
    const uirevision = ++revision;
    element.show(`Waveform of channel ${channel}, in ${unit} against time in seconds`, (colours) => ({
      traces: phases.map(({ time_s: times, amplitude, channel: name }, place) => {
        const places = drawnPlaces(times, amplitude, range);
        return {
          x: places.map((each) => startS + times[each]),
          y: places.map((each) => amplitude[each]),
          mode: "lines",
          line: { color: colours[colourOf(place)], width: phases.length > 1 ? 1.4 : 0.8 },
          hovertemplate: `%{x:.4f} s: %{y:.4g} ${literal(unit)}<extra>${phases.length > 1 ? literal(name) : ""}</extra>`,
        };
      }),
      x: { title: "Time (s)", range: range.map((seconds) => startS + seconds), exponentformat: "none" },
      y: { title: `Amplitude (${unit})`, fixedrange: true },
      uirevision,
    }));
  }

  const element = plot("short", { onsweep: (swept) => draw(swept?.map((x) => x - startS) ?? whole) });
  draw(waveform.close_s ? [0, waveform.close_s] : whole);
  const key = (each, place) =>
    h(`span.${colourOf(place)}-line`, `${each.channel}: ${number(each.rms)} ${unit} RMS`);
  const note = joined(`Sampled at ${number(rate)} Hz`, waveform.is_thinned && "thinned to its extremes");
  return figure("Waveform", element, h("span.small", note), h("p.legend", phases.map(key)));
}
