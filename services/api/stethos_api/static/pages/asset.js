// One machine: how it stands, and each sensor's trends and waveforms.

import { get, items, path, Refusal, request } from "../api.js";
import { download, fill, h } from "../dom.js";
import { draft } from "../draft.js";
import { joined, moment, words } from "../format.js";
import { conditionBadge, stateName } from "../parts/badges.js";
import { caveat, checkTable } from "../parts/checks.js";
import { findingList, headlineFacts, measurements } from "../parts/findings.js";
import { action, ask, choices, select, tell, textarea } from "../parts/forms.js";
import { card, facts, heading, tag, when } from "../parts/layout.js";
import { machineCard } from "../parts/machine.js";
import { plotBands } from "../parts/plot-bands.js";
import { empty, watched } from "../parts/states.js";
import { alarmTable, recordTable } from "../parts/tables.js";
import { rangeCovering, trends } from "../parts/trends.js";
import { keptTimes, waveformViews } from "../parts/waveform.js";
import { preloadPlotly } from "../plots/plot.js";
import { may } from "../session.js";

// The first range is wide enough for this many readings, however seldom they come.
const FEWEST_IN_TREND = 20;
const OUT_OF_SERVICE_FOR = [
  ["", "Until it is returned"],
  [28_800, "8 hours"],
  [86_400, "1 day"],
  [604_800, "1 week"],
];

async function exportHistory(id, query) {
  const response = await request("GET", path`v1/assets/${id}/export`, { query });
  download(`${id}-${query.sensor}.csv`, await response.blob());
  const until = response.headers.get("Stethos-Incomplete-Until");
  const what = "Single readings are no longer kept there, so the file has their lowest and highest values.";
  if (until) tell(`Summarised before ${moment(until)}`, h("p", what));
}

/** `shown()` gives the `sensor`, `start` and `end` of what the page shows, which is what it exports. */
function actions(declared, shown) {
  const { id, out_of_service: isOut } = declared;
  const address = path`v1/assets/${id}`;
  const asking = (title, explanation, route, moreFields = () => []) => {
    function onclick() {
      const [save, fields] = [draft(declared), [h("p", explanation), moreFields(), textarea("Note", "note")]];
      ask(title, fields, title, (body) => save("POST", `${address}/${route}`, body));
    }
    return may("operator") && h("button", { onclick }, title);
  };
  return [
    action("button", "Export CSV", () => exportHistory(id, shown())),
    asking(
      "Relearn baseline",
      "How the machine runs from now on becomes its normal. Do this only when it is known to be healthy.",
      "relearn",
    ),
    isOut
      ? asking("Return to service", "Its faults will raise alarms again.", "return-to-service")
      : asking(
          "Take out of service",
          "It is still measured, but raises no alarm until it is returned to service.",
          "out-of-service",
          () => select("For", "duration_s", OUT_OF_SERVICE_FOR),
        ),
    may("admin", id) && h("a.button", { href: path`#/setup/assets/${id}` }, "Edit"),
  ];
}

function overview({ condition, alarms, declared }, shown) {
  const below = [
    conditionBadge(condition),
    caveat(condition) && h("b.caveat", caveat(condition)),
    condition.out_of_service && h("a", { href: "#/alarms?list=muted" }, tag("Out of service")),
    condition.simulated && tag("Simulated"),
    joined(condition.id, words(condition.kind), `${words(condition.criticality)} criticality`),
  ];
  return [
    heading(condition.name, {
      above: [h("a", { href: "#/" }, "Fleet"), joined(" ", condition.site, condition.line)],
      below,
      actions: actions(declared, shown),
    }),
    Object.entries(Object.groupBy(alarms, (alarm) => (alarm.mute ? "Muted alarms" : "Open alarms")))
      .sort()
      .reverse()
      .map(([title, some]) => card(title, alarmTable(some))),
  ];
}

function sensorTabs({ id, sensors }, sensor) {
  const link = (each) =>
    h(
      "a.actions",
      { href: path`#/assets/${id}?sensor=${each.id}`, "aria-current": each.id === sensor && "page" },
      each.id,
      conditionBadge(each),
    );
  return sensors.length > 0 && h("nav.tabs", { "aria-label": "Sensors" }, sensors.map(link));
}

function checks({ id, sensors }, sensor) {
  let isOfAll = false;
  const load = async () =>
    (await items(path`v1/assets/${id}/checks`, { sensor: isOfAll ? null : sensor })).map((each) =>
      isOfAll ? each : { ...each, sensor: null },
    );
  const region = watched(load, (found) =>
    found.length ? checkTable(found) : empty("Nothing was checked yet."),
  );
  const scopes = [
    [false, `Sensor ${sensor}`],
    [true, "All sensors"],
  ];
  const choose = (choice) => ((isOfAll = choice), region.refresh());
  return (
    sensors.length > 0 &&
    card("Checks", region, sensors.length > 1 && choices("Checks of", scopes, false, choose))
  );
}

function howToSend(asset, sensor) {
  const target = sensor && sensor !== "telemetry" ? ` --sensor ${sensor}` : "";
  const command = `stethos replay FILE --to ${location.origin} --asset ${asset}${target}`;
  return empty(
    "No reading has arrived yet. Connect a source, or send a recording with an ingest key in STETHOS_KEY:",
    h("pre", h("code", command)),
  );
}

function lastReading(last, condition, unitOf) {
  const state = { State: stateName(condition.state), "Last reading": when(last.time) };
  const isCurrent = condition.state === last.state;
  return [
    !isCurrent &&
      condition.severity == null &&
      h("p", "The values below are the last that were heard, and may no longer hold."),
    facts({ ...headlineFacts({ ...last, severity: condition.severity, health: condition.health }), ...state }),
    findingList(last),
    measurements(last.indicators, unitOf),
  ];
}

function keptWaveforms(asset, sensor, last, bandsFor) {
  const chosen = { channel: last.findings[0]?.channel };
  const [picker, body] = [h("div.region"), h("div.region")];
  let shown = null;

  async function open(time) {
    shown = time;
    const [then] = await items(path`v1/assets/${asset}/assessments`, {
      sensor,
      start: time,
      order: "asc",
      limit: 1,
    }).catch(() => []);
    const assessment = then?.time === time ? then : null;
    const findings = assessment?.findings ?? [];
    if (shown === time)
      fill(
        body,
        waveformViews(asset, sensor, time, {
          findings,
          chosen,
          bandsFor,
          hasModel: Boolean(assessment?.prediction),
        }),
      );
  }

  function draw(kept) {
    if (!kept.length) return empty("No waveform is kept yet.");
    if (!shown) open(kept[0][0]);
    fill(
      picker,
      select("Kept at", "time", kept, { value: shown, onchange: ({ target }) => open(target.value) }),
    );
    return body;
  }

  const load = () => keptTimes(asset, sensor);
  return card("Waveform", watched(load, draw, { everyS: 60 }), picker);
}

export default async function asset({ id, query }) {
  preloadPlotly(0);
  const loadCondition = async () => (await items("v1/fleet", { asset: id }))[0];
  async function loadOverview() {
    const [condition, alarms, declared, train] = await Promise.all([
      loadCondition(),
      items("v1/alarms", { asset: id, open: true }),
      get(path`v1/assets/${id}`),
      get(path`v1/assets/${id}/train`),
    ]);
    if (!condition) throw new Refusal(404, `No asset has the ID ${id}.`);
    return { condition, alarms, declared, train };
  }
  const first = await loadOverview();
  let [spec, trendCard] = [first.declared, null];
  const onsaved = (saved) => (spec = saved);
  const weakest = first.condition.sensors.toSorted((a, b) => (a.health ?? 101) - (b.health ?? 101))[0];
  const sensor = query.sensor ?? first.alarms[0]?.sensor ?? weakest?.id ?? "telemetry";
  const unitOf = (channel) => spec.sensors[sensor]?.channels[channel]?.unit ?? spec.sensors[sensor]?.unit;
  const [tabs, plots, waveforms] = [h("div.region"), h("div.region"), h("div.region")];
  const machine = machineCard(id, { isEditing: query.edit === "train", onsaved });

  function drawOverview(found) {
    spec = found.declared;
    machine.show(found.train, spec, found);
    fill(tabs, sensorTabs(found.condition, sensor));
    return overview(found, () => ({ sensor, ...trendCard?.period }));
  }

  async function loadReading() {
    const limit = plots.hasChildNodes() ? 1 : FEWEST_IN_TREND;
    const [recent, condition] = await Promise.all([
      items(path`v1/assets/${id}/assessments`, { sensor, limit }),
      loadCondition(),
    ]);
    return { recent, condition: condition?.sensors.find((each) => each.id === sensor) };
  }

  function drawReading({ recent, condition }) {
    const [last] = recent;
    if (!last) return howToSend(id, sensor);
    if (!plots.hasChildNodes()) {
      const range =
        query.range ??
        rangeCovering(last.time, [recent.at(-1).time, ...first.alarms.map((alarm) => alarm.raised)]);
      const options = { unitOf, channel: last.findings[0]?.channel, range, series: query.series };
      fill(plots, (trendCard = trends(id, sensor, options)));
      const bandsFor = plotBands(id, sensor, () => spec.sensors[sensor], onsaved);
      fill(waveforms, sensor !== "telemetry" && keptWaveforms(id, sensor, last, bandsFor));
    }
    return lastReading(last, condition ?? last, unitOf);
  }

  return [
    watched(loadOverview, drawOverview, { first }),
    machine,
    tabs,
    card(null, watched(loadReading, drawReading, { everyS: 3 })),
    plots,
    waveforms,
    checks(first.condition, sensor),
    watched(
      () => items("v1/maintenance/records", { asset: id }),
      (records) => records.length > 0 && card("Maintenance", recordTable(records)),
      { everyS: 60 },
    ),
  ];
}
