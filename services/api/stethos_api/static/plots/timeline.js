// A channel's level through a whole file, from which any part of it can be opened.

import { h } from "../dom.js";
import { number, printedUnit } from "../format.js";
import { form, input } from "../parts/forms.js";
import { figure, literal, plot } from "./plot.js";

const rounded = (seconds) => Number(seconds.toFixed(2));

export const partText = ({ start_s: startS, waveform }) =>
  `From ${rounded(startS)} s to ${rounded(startS + waveform.length_s)} s`;

/** Each span is a level step, and a gap in the file is a gap in the line. */
function steps({ start_s: starts, end_s: ends }, levels) {
  const points = starts.flatMap((start, place) => {
    const step = [start, ends[place]].map((time) => [time, levels[place]]);
    const isBeforeGap = starts[place + 1] - ends[place] > ends[place] - start;
    return isBeforeGap ? [...step, [ends[place], null]] : step;
  });
  return { x: points.map(([time]) => time), y: points.map(([, level]) => level), mode: "lines" };
}

/** `open(startS, lengthS)` is to show that part. */
export function timeline(view, open) {
  const { timeline: spans, start_s: startS, waveform } = view;
  const [unit, loudest] = [printedUnit(waveform.unit), spans.peak.indexOf(Math.max(...spans.peak))];
  const openSecond = (seconds) => open(Math.max(Math.floor(seconds), 0), 1);
  const element = plot("low", {
    onpick: ({ x }) => openSecond(x),
    onsweep: (swept) => swept && open(Math.max(rounded(swept[0]), 0), rounded(swept[1] - swept[0]) || 1),
  });
  element.show(
    `Timeline of channel ${view.channel}: peak and RMS in ${unit} against time in seconds`,
    (colours) => ({
      traces: [
        ["Peak", spans.peak, colours.accent],
        ["RMS", spans.rms, colours.major],
      ].map(([name, levels, color]) => ({
        ...steps(spans, levels),
        line: { color, width: 1.5 },
        hovertemplate: `%{x:.0f} s: %{y:.3g} ${literal(unit)}<extra>${name}</extra>`,
      })),
      x: { title: "Time (s)", range: [0, spans.end_s.at(-1)], exponentformat: "none" },
      y: { title: `Level (${unit})`, rangemode: "tozero", fixedrange: true },
      shapes: [
        {
          type: "rect",
          x0: startS,
          x1: startS + waveform.length_s,
          y0: 0,
          y1: 1,
          yref: "paper",
          layer: "below",
          fillcolor: colours.accent,
          opacity: 0.18,
          line: { color: colours.accent, width: 1 },
        },
      ],
    }),
  );
  const seconds = (label, name, value, min) =>
    input(label, name, { type: "number", min, required: true, value: rounded(value) });
  const typed = form(
    [seconds("From (s)", "start_s", startS, 0), seconds("For (s)", "length_s", waveform.length_s, 0.01)],
    "Open",
    (given) => open(given.start_s, given.length_s),
  );
  typed.classList.add("filters");
  const toPeak = h(
    "button",
    { type: "button", onclick: () => openSecond(spans.peak_s[loudest]) },
    `Highest peak: ${number(spans.peak[loudest])} ${unit} at ${spans.peak_s[loudest].toFixed(2)} s`,
  );
  const legend = h(
    "p.legend",
    h("span.accent-line", "Peak"),
    h("span.major-line", "RMS"),
    "Click a second to open it, or drag across a longer part.",
  );
  return figure("The whole file", element, toPeak, legend, typed);
}
