// What is drawn over a spectrum: forcing frequencies, the reader's cursor, and the sensor's bands.

import { literal } from "./plot.js";

const LABEL_WIDTH_PX = 15;
// Labels stand above the plot, and take their height from it.
const LONGEST_LABEL = 17;
const MOST_HARMONICS = 40;
const SIDEBANDS = 5;
const UPRIGHT = { y0: 0, y1: 1, yref: "paper", layer: "below" };

/** The lines of the reader's cursor, each with its `label` and `hz`. */
export function cursorLines({ kind, hz, spacingHz }) {
  if (kind === "off" || !hz) return [];
  if (kind === "harmonics")
    return Array.from({ length: MOST_HARMONICS }, (_, place) => ({
      label: `H${place + 1}`,
      hz: (place + 1) * hz,
    }));
  const reach = spacingHz ? SIDEBANDS : 0;
  return Array.from({ length: 2 * reach + 1 }, (_, place) => place - reach)
    .map((side) => ({
      label: side ? `${side < 0 ? "−" : "+"}${Math.abs(side)}` : "Centre",
      hz: hz + side * (spacingHz ?? 0),
    }))
    .filter((line) => line.hz > 0);
}

/** The end stays, since it says what the frequency is. */
const shortened = (label) =>
  label.length > LONGEST_LABEL ? `${label.slice(0, 7)}…${label.slice(8 - LONGEST_LABEL)}` : label;

/** The first of `lines` has the first claim to room. A line with no room for its label may be left out. */
function uprights(lines, [lowHz, highHz], width, scale) {
  const marks = { shapes: [], annotations: [] };
  const labelled = [];
  for (const { hz, label, color, dash, isBold, isKept } of lines) {
    const isCrowded = labelled.some(
      (other) => (Math.abs(other - hz) / (highHz - lowHz)) * width < LABEL_WIDTH_PX,
    );
    if (hz < lowHz || hz > highHz || (isCrowded && !isKept)) continue;
    const x = hz * scale.perHz;
    marks.shapes.push({
      type: "line",
      x0: x,
      x1: x,
      ...UPRIGHT,
      opacity: 0.6,
      line: { color, width: 1, dash },
    });
    if (isCrowded) continue;
    labelled.push(hz);
    marks.annotations.push({
      x,
      y: 1,
      yref: "paper",
      yanchor: "bottom",
      showarrow: false,
      textangle: -90,
      text: literal(shortened(label)),
      hovertext: `${literal(label)}: ${scale.text(hz)}`,
      font: { color, size: 10.5, weight: isBold ? 700 : 400 },
    });
  }
  return marks;
}

export function cursorMarks(forcing, cursor, rangeHz, width, scale, colours) {
  const own = cursorLines(cursor).map((line) => ({
    ...line,
    color: colours.cursor,
    isBold: true,
    isKept: true,
  }));
  const others = forcing
    .toSorted((a, b) => b.is_found - a.is_found)
    .map(({ frequency_hz: hz, label, is_found: isFound }) =>
      isFound
        ? { hz, label, color: colours.critical, isBold: true }
        : { hz, label, color: colours.muted, dash: "2px,3px" },
    );
  return uprights([...own, ...others], rangeHz, width, scale);
}

/** Each band has its `name`, `hz` and `levels`, which are pairs of a severity and a height on the plot. */
export function bandMarks(bands, [lowHz, highHz], scale, colours) {
  const shown = bands.filter(({ hz }) => hz[1] > lowHz && hz[0] < highHz);
  const across = ({ hz }) => ({ x0: Math.max(hz[0], lowHz) * scale.perHz, x1: hz[1] * scale.perHz });
  return {
    shapes: shown.flatMap((band) => [
      {
        type: "rect",
        ...across(band),
        ...UPRIGHT,
        fillcolor: colours.minor,
        opacity: 0.12,
        line: { width: 0 },
      },
      ...band.levels.map(([level, y]) => ({
        type: "line",
        ...across(band),
        y0: y,
        y1: y,
        line: { color: colours[level], width: 2 },
      })),
    ]),
    annotations: shown.map((band) => ({
      x: across(band).x0,
      xanchor: "left",
      y: 1,
      yref: "paper",
      yanchor: "top",
      showarrow: false,
      text: literal(band.name),
      font: { color: colours.minor, size: 10.5 },
    })),
  };
}
