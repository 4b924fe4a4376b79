// A sensor's health and one of its indicators over time.

import { get, items, path } from "../api.js";
import { fill, h } from "../dom.js";
import { indicatorLabel, printedUnit, words } from "../format.js";
import { figure, plot } from "../plots/plot.js";
import { trendFigure } from "../plots/trend.js";
import { remember } from "../router.js";
import { may } from "../session.js";
import { HEALTH_BANDS, SEVERITIES } from "../vocabulary.js";
import { action, choices, select } from "./forms.js";
import { card } from "./layout.js";
import { empty, watched } from "./states.js";
import { limitEditor, linesOf, ownLimit } from "./trend-limits.js";

const RANGES_S = {
  "10 min": 600,
  "1 h": 3600,
  "24 h": 86_400,
  "7 days": 604_800,
  "30 days": 2_592_000,
  "1 year": 31_536_000,
};
// About one for each pixel.
const POINTS = 600;
const HEALTH_LIMITS = SEVERITIES.slice(1).map((level) => {
  const [bottom, top] = HEALTH_BANDS[level];
  return { value: top, labelAt: (bottom + top) / 2, level, label: words(level) };
});
const OVERALL = { anomaly_score: "Change from baseline (× limit)", rpm: "Speed (rpm)" };

function split(series) {
  const slash = series.lastIndexOf("/");
  return [series.slice(0, slash), series.slice(slash + 1)];
}

const labelled = ({ value, severity }) => ({
  value,
  level: severity ?? "minor",
  label: words(severity ?? "limit"),
});

/** `judged` are those of the last reading. A limit that was set since then shows at once. */
function limitsOf(series, judged, declared) {
  if (series === "anomaly_score") return [{ value: 1 }];
  const own = linesOf(ownLimit(declared, ...split(series)));
  return own.length ? own : (judged[series] ?? []);
}

/** From zero, with room to click a limit well beyond the readings. */
function roomyRange({ min, max }, limits) {
  const readings = [...min, ...max].filter((value) => value != null);
  const ends = [0, ...readings.map((value) => 2 * value), ...limits.map(({ value }) => 1.05 * value)];
  return [Math.min(...ends), Math.max(...ends) || 1];
}

/** A day, or as much longer as it takes to reach back to each of `times`. */
export function rangeCovering(last, times) {
  const longestS = Math.max(
    RANGES_S["24 h"],
    ...times.map((time) => (Date.parse(last) - Date.parse(time)) / 1000),
  );
  return Object.keys(RANGES_S).find((name) => RANGES_S[name] >= longestS) ?? "1 year";
}

/**
 * `unitOf(channel)` gives a channel's unit, `channel` is the one to start with, and `until` ends the ranges.
 * The card's `period` is the `start` and the `end` of what it shows.
 */
export function trends(asset, sensor, { unitOf, channel, until, range, series }) {
  const [health, indicator] = [plot(), plot("", { onpick: ({ y }) => editor?.pick(y) })];
  const [picker, editing] = [h("div.region"), h("div.region")];
  const setLimits = action("button", "Set limits", openEditor);
  const plots = h(
    "div.halves",
    figure("Health", health),
    figure("Indicator", indicator, [picker, setLimits], editing),
  );
  let [editor, latest] = [null, null];
  const legend = h(
    "p.small",
    "▼ marks an alarm and ■ maintenance. Where readings crowd, two lines show the highest and the lowest, so no peak is lost.",
  );
  const body = h("div.region", plots, legend);
  const address = path`v1/assets/${asset}/sensors/${sensor}`;
  let offered = null;
  if (!Object.hasOwn(RANGES_S, range)) range = "24 h";

  function label(name) {
    const [own, measured] = split(name);
    const band = latest.bands[measured];
    const unit = band && printedUnit(band.unit ?? unitOf(own) ?? "");
    const text = band ? `Band ${measured} (${unit} RMS)` : indicatorLabel(measured, unitOf(own));
    return OVERALL[name] ?? `${own}: ${text}`;
  }

  async function load() {
    const [last] = await items(path`v1/assets/${asset}/assessments`, { sensor, limit: 1, end: until });
    if (!last) return null;
    const measured = Object.entries(last.indicators).flatMap(([name, values]) =>
      Object.keys(values).map((each) => `${name}/${each}`),
    );
    series ??= measured.find((name) => split(name)[0] === channel) ?? measured[0] ?? "anomaly_score";
    const end = Date.parse(last.time) + 1;
    const period = (element.period = {
      start: new Date(end - 1000 * RANGES_S[range]).toISOString(),
      end: new Date(end).toISOString(),
    });
    const asked = { range, series };
    const [trend, alarms, records, { limits }, { sensors }] = await Promise.all([
      get(`${address}/trend`, { ...period, points: POINTS, series: ["health", series] }),
      items("v1/alarms", { asset }),
      items("v1/maintenance/records", { asset }),
      get(`${address}/limits`),
      get(path`v1/assets/${asset}`),
    ]);
    const marks = [
      ...alarms
        .filter((alarm) => alarm.sensor === sensor)
        .map(({ raised, fault, severity }) => ({ time: raised, text: words(fault), severity })),
      ...records.map(({ closed, action }) => ({
        time: closed,
        text: `Maintenance: ${action ?? "no repair"}`,
      })),
    ];
    // Work that was just done lies after the last reading, and still belongs on the plot.
    return {
      asked,
      trend,
      bands: sensors[sensor]?.bands ?? {},
      limits: limitsOf(asked.series, limits, sensors[sensor]),
      marks: marks.filter((mark) => Date.parse(mark.time) < end + 50 * RANGES_S[range]),
    };
  }

  function draw(found) {
    if (!found) return empty("No reading yet.");
    const { asked, trend, marks } = (latest = found);
    const limits = editor?.lines() ?? found.limits;
    setLimits.hidden = Boolean(editor) || !may("admin", asset) || asked.series in OVERALL;
    const names = [...new Set([...trend.available, asked.series])].filter(
      (name) => name.includes("/") || name in OVERALL,
    );
    if (offered !== String(names)) {
      const onchange = ({ target }) => (closeEditor(), choose({ series: (series = target.value) }));
      fill(
        picker,
        select(
          "Show",
          "series",
          names.map((name) => [name, label(name)]),
          { value: asked.series, onchange },
        ),
      );
      offered = String(names);
    }
    const shared = { time: trend.time, marks, revision: `${asked.range} ${asked.series} ${!editor}` };
    const title = label(asked.series);
    health.show(
      `Health over ${asked.range}`,
      trendFigure({
        ...shared,
        series: trend.series.health,
        title: "Health (of 100)",
        worse: "min",
        range: [0, 104],
        showsGrid: false,
        limits: HEALTH_LIMITS,
      }),
    );
    indicator.show(
      `${title} over ${asked.range}`,
      trendFigure({
        ...shared,
        series: trend.series[asked.series],
        title,
        worse: "max",
        range: editor ? roomyRange(trend.series[asked.series], [...found.limits, ...limits]) : undefined,
        limits: limits.map(labelled),
      }),
    );
    return body;
  }

  async function openEditor() {
    const handlers = { onchange: () => draw(latest), onclose: closeEditor };
    editor = await limitEditor(asset, sensor, split(latest.asked.series), handlers);
    fill(editing, editor.content);
    draw(latest);
  }

  function closeEditor() {
    editor = null;
    fill(editing);
    draw(latest);
  }

  function choose(choice) {
    remember(choice);
    region.refresh();
  }

  const region = watched(load, draw, { everyS: 10 });
  const ranges = Object.keys(RANGES_S).map((name) => [name, name]);
  const element = card(
    "Trends",
    region,
    choices("Time before the last reading", ranges, range, (name) => choose({ range: (range = name) })),
  );
  return element;
}
