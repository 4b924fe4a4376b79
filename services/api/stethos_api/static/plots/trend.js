// One series over time, as the range that it covered, with limits and with marks for alarms and maintenance.

import { literal, localTime } from "./plot.js";

const FEW_POINTS = 40;
const TICK_WIDTH_PX = 80;
const HOVER = "%{x|%e %b %Y, %H:%M:%S}: %{y:.3g}<extra></extra>";
// A pause this many times longer than those beside it, and wide enough to see, is drawn as a gap.
const GAP = { ratio: 4, share: 0.02 };

function withGaps(times, columns) {
  const pause = (place) => times[place + 1] - times[place] || 0;
  const shortest = GAP.share * (times.at(-1) - times[0]);
  const isGap = (place) =>
    times.length > 3 &&
    pause(place) > Math.max(shortest, GAP.ratio * Math.max(pause(place - 1), pause(place + 1)));
  const broken = (column, blank) =>
    column.flatMap((value, place) => (isGap(place) ? [value, blank(value)] : [value]));
  return [broken(times.map(localTime), (time) => time), ...columns.map((column) => broken(column, () => null))];
}

const aroundOne = (time = Date.now()) => [time - 60_000, time + 60_000].map(localTime);

function limitMarks(limits, colours) {
  const across = { xref: "paper", x0: 0, x1: 1, layer: "below", opacity: 0.6 };
  return {
    shapes: limits.map(({ value, level }) => ({
      type: "line",
      ...across,
      y0: value,
      y1: value,
      line: { color: colours[level], width: 1, dash: "3px,4px" },
    })),
    annotations: limits.map(({ value, label, level, labelAt = value }) => ({
      text: label,
      xref: "paper",
      x: 1,
      xanchor: "left",
      y: labelAt,
      showarrow: false,
      font: { size: 10.5, color: colours[level] },
    })),
  };
}

function eventTrace(marks, colours) {
  return {
    x: marks.map((mark) => localTime(mark.time)),
    y: marks.map(() => 1),
    yaxis: "y2",
    text: marks.map((mark) => literal(mark.text)),
    hoverinfo: "text",
    mode: "markers",
    cliponaxis: false,
    marker: {
      size: 11,
      symbol: marks.map((mark) => (mark.severity ? "triangle-down" : "square")),
      color: marks.map((mark) => colours[mark.severity ?? "ink"]),
    },
  };
}

/** Both ends of each range are drawn. The bolder line is the `worse` end, "min" or "max". */
export function trendFigure({ time, series, title, worse, range, limits, marks, revision, showsGrid = true }) {
  const known = [...time.keys()].filter((place) => series.min[place] != null);
  const times = known.map((place) => Date.parse(time[place]));
  const [x, min, max] = withGaps(
    times,
    [series.min, series.max].map((column) => known.map((place) => column[place])),
  );
  const [line, other] = worse === "min" ? [min, max] : [max, min];
  // A reading with no neighbour has no line, and needs a dot to be seen.
  const dots = [...x.keys()].filter(
    (place) => times.length <= FEW_POINTS || (line[place - 1] == null && line[place + 1] == null),
  );
  const shownMarks = marks.filter((mark) => Date.parse(mark.time) >= times[0]);
  return (colours, width) => {
    const { shapes, annotations } = limitMarks(limits, colours);
    const upright = ({ time: at, severity }) => ({
      type: "line",
      x0: localTime(at),
      x1: localTime(at),
      yref: "paper",
      y0: 0,
      y1: 1,
      layer: "below",
      opacity: 0.5,
      line: { color: colours[severity ?? "ink"], width: 1 },
    });
    return {
      traces: [
        {
          x,
          y: other,
          mode: "lines",
          opacity: 0.6,
          line: { color: colours.accent, width: 1 },
          hovertemplate: HOVER,
        },
        {
          x,
          y: line,
          mode: "lines",
          line: { color: colours.accent, width: 1.8 },
          hovertemplate: HOVER,
        },
        {
          x: dots.map((place) => x[place]),
          y: dots.map((place) => line[place]),
          mode: "markers",
          marker: { size: 5, color: colours.accent },
          hoverinfo: "skip",
        },
        eventTrace(shownMarks, colours),
      ],
      x: {
        type: "date",
        tickangle: 0,
        nticks: Math.floor(width / TICK_WIDTH_PX),
        range: times.length < 2 ? aroundOne(times[0]) : undefined,
        title: `Time (${Intl.DateTimeFormat().resolvedOptions().timeZone})`,
      },
      y: { title, range, rangemode: "tozero", showgrid: showsGrid },
      yaxis2: { overlaying: "y", range: [0, 1], visible: false, fixedrange: true },
      margin: { l: 66, r: 70, t: 12, b: 58 },
      shapes: [...shapes, ...shownMarks.map(upright)],
      annotations,
      uirevision: revision,
    };
  };
}
