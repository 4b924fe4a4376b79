// One spectrum or envelope spectrum: zoomed from all of its lines, with readings of the tallest or the cursor's.

import { fill, h } from "../dom.js";
import { joined, number } from "../format.js";
import { choices } from "../parts/forms.js";
import { table } from "../parts/layout.js";
import { bandMarks, cursorLines, cursorMarks } from "./marks.js";
import { figure, literal, plot } from "./plot.js";
import { drawnPlaces, placeNear, tallestPlaces } from "./points.js";
import { amplitudeScale, frequencyScale } from "./scales.js";

// Lower than this under the highest peak is noise on a log scale.
const DECADES = 5;
const LISTED_LINES = 11;
// A click takes the tallest line within this many pixels.
const SNAP_PX = 6;
// A speed wanders, so a line is read this share to either side of where it is due.
const WANDER = 0.002;
const SCALES = [
  ["linear", "Linear"],
  ["log", "Log"],
];

const greatest = (values) => values.reduce((a, b) => Math.max(a, b), 1e-12);

/**
 * `chosen` is shared with the other plots. `onpick(hz)` hears of a click on a line. `bands.list` are drawn, and
 * while `bands.onsweep` is set it takes the next drag. The element's `draw(hz)` redraws it, with `hz` in view.
 */
export function spectrum(title, curve, view, chosen, { onpick, bands }) {
  const hertz = curve.frequency_hz;
  const [close, full] = [curve.close_hz && [0, curve.close_hz], [0, hertz.at(-1)]];
  const opening = curve.opens_close ? close : full;
  const own = ((chosen.plots ??= {})[title] ??= {});
  let [frequency, amplitude, heights, revision] = [null, null, null, 0];
  // A choice outlives this curve: it is the name of a range, or the two ends of a zoom.
  const range = () => ({ close, full })[own.range] || (own.range?.[0] < full[1] ? own.range : opening);

  const element = plot("spectrum", {
    onpick: ({ x, xPerPixel }) =>
      onpick(hertz[placeNear(hertz, heights, x / frequency.perHz, (SNAP_PX * xPerPixel) / frequency.perHz)]),
    onsweep(swept) {
      const rangeHz = swept?.map((x) => Math.min(Math.max(x / frequency.perHz, 0), full[1]));
      if (rangeHz && bands?.onsweep) bands.onsweep(rangeHz, amplitude.unit, frequency.name);
      else own.range = rangeHz?.[1] > rangeHz?.[0] ? rangeHz : null;
      draw();
    },
  });
  const [ranges, readout, lines] = [h("div.region"), h("p.readout"), h("div.region")];

  /** In orders, each trace is spread by its own speed, so that the lines of two speeds meet. */
  function trace(line, ys, rpm, name) {
    const perHz = frequencyScale(chosen, (view.rpm && rpm) || view.rpm).perHz;
    const places = drawnPlaces(
      line.frequency_hz,
      ys,
      range().map((hz) => (hz * frequency.perHz) / perHz),
    );
    const orders = rpm && frequency.name !== "orders" ? " (%{customdata:.3f}×)" : "";
    return {
      x: places.map((place) => line.frequency_hz[place] * perHz),
      y: places.map((place) => ys[place]),
      customdata: places.map((place) => (60 * line.frequency_hz[place]) / rpm),
      name,
      mode: "lines",
      hovertemplate:
        `%{x:.${frequency.decimals}f}${frequency.suffix}${orders}: %{y:.4g} ${literal(amplitude.name)}` +
        `<extra>${curve.reference ? name : ""}</extra>`,
    };
  }

  function shownBands() {
    return (bands?.list ?? []).map((band) => ({
      ...band,
      levels:
        band.unit === amplitude.unit ? band.levels.map(([level, rms]) => [level, rms * amplitude.perRms]) : [],
    }));
  }

  function drawPlot() {
    const behind =
      curve.reference && trace(curve.reference, amplitude.of(curve.reference), view.reference.rpm, "Other");
    const [front, shown, rangeHz] = [trace(curve, heights, view.rpm, "This"), shownBands(), range()];
    const mildest = shown
      .filter(({ hz }) => hz[0] < rangeHz[1] && hz[1] > rangeHz[0])
      .map(({ levels }) => levels[0]);
    const top = greatest([...front.y, ...(behind?.y ?? []), ...mildest.map((level) => level?.[1] ?? 0)]);
    const isLog = (own.scale ?? (curve.is_logarithmic ? "log" : "linear")) === "log";
    const vertical = isLog
      ? { type: "log", dtick: 1, range: [Math.log10(top) - DECADES, Math.log10(top) + 0.1] }
      : { type: "linear", range: [0, 1.08 * top] };
    const [axis, uirevision] = [frequency, ++revision];
    const description = `${title} of channel ${view.channel}, in ${amplitude.name} against frequency in ${axis.name}`;
    element.show(description, (colours, width) => {
      const marks = [
        bandMarks(shown, rangeHz, axis, colours),
        cursorMarks(curve.cursors, chosen.cursor, rangeHz, width, axis, colours),
      ];
      const longest = Math.max(0, ...marks[1].annotations.map(({ text }) => text.length));
      return {
        traces: [
          behind && { ...behind, line: { color: colours.reference, width: 1.3 } },
          { ...front, line: { color: colours.accent, width: 1.3 } },
        ].filter(Boolean),
        x: {
          title: `Frequency (${axis.name})`,
          range: rangeHz.map((hz) => hz * axis.perHz),
          showgrid: false,
          ticks: "outside",
          tickcolor: colours.line,
          exponentformat: "none",
        },
        y: { title: `${curve.quantity} (${amplitude.name})`, fixedrange: true, ...vertical },
        margin: { l: 66, r: 16, t: 16 + 6 * longest, b: 44 },
        uirevision,
        shapes: marks.flatMap((each) => each.shapes),
        annotations: marks.flatMap((each) => each.annotations),
      };
    });
  }

  function drawReadings() {
    const tallest = tallestPlaces(hertz, heights, range(), LISTED_LINES);
    const marked = cursorLines(chosen.cursor).filter(({ hz }) => hz >= range()[0] && hz <= range()[1]);
    // Never as far as the next mark's own line.
    const widestHz = marked.length > 1 ? (marked[1].hz - marked[0].hz) / 3 : Infinity;
    const reachHz = (hz) => Math.min(curve.resolution_hz + WANDER * hz, widestHz);
    const at = ({ label, hz }) => [label, placeNear(hertz, heights, hz, reachHz(hz))];
    const rows = marked.length
      ? marked.slice(0, LISTED_LINES).map(at)
      : tallest.map((place, rank) => [rank + 1, place]);
    const orders = (place) => frequencyScale({ axis: "orders" }, view.rpm).text(hertz[place]);
    const hasOrders = view.rpm && frequency.name !== "orders";
    const reading = (place) =>
      `${frequency.text(hertz[place])}${hasOrders ? ` (${orders(place)})` : ""}: ${amplitude.text(heights[place])}`;
    fill(
      readout,
      tallest.length > 0 && ["Tallest line in view: ", h("b", reading(tallest[0]))],
      h(
        "span.small",
        joined(
          `Lines ${number(curve.resolution_hz)} Hz apart`,
          amplitude.fromHz > 0 && `integrated from ${number(amplitude.fromHz)} Hz`,
        ),
      ),
    );
    const columns = {
      [marked.length ? "Cursor" : "Rank"]: ([label]) => label,
      "Frequency|end": ([, place]) => frequency.text(hertz[place]),
      ...(hasOrders && { "Orders|end": ([, place]) => orders(place) }),
      [`${curve.quantity}|end`]: ([, place]) => amplitude.text(heights[place]),
    };
    fill(lines, table(`${title}: lines`, columns, rows));
  }

  function draw(hz) {
    if (hz && !(hz >= range()[0] && hz <= range()[1]) && hz < full[1])
      own.range = [0, Math.min(3.5 * hz, full[1])];
    [frequency, amplitude] = [frequencyScale(chosen, view.rpm), amplitudeScale(chosen, curve)];
    heights = amplitude.of(curve);
    const offered = [
      close && [close, `To ${number(close[1] * frequency.perHz)}${frequency.suffix}`],
      [full, "Full range"],
    ];
    const choose = (choice) => ((own.range = choice === close ? "close" : "full"), draw());
    fill(ranges, choices(`${title}: frequency range`, offered.filter(Boolean), range(), choose));
    drawPlot();
    drawReadings();
  }

  draw();
  const scale = own.scale ?? (curve.is_logarithmic ? "log" : "linear");
  const controls = [
    ranges,
    choices(`${title}: scale`, SCALES, scale, (choice) => ((own.scale = choice), draw())),
  ];
  const readings = h("details.lines", h("summary", "Readings of the lines"), lines);
  return Object.assign(figure(title, element, controls, readout, readings), { draw });
}
