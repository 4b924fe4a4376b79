// One alarm: its evidence as it was then, its likely causes, and what has been done about it.

import { get, items, path } from "../api.js";
import { fill, h } from "../dom.js";
import { joined, moment, words } from "../format.js";
import { adviceList } from "../parts/advice.js";
import { alarmActions } from "../parts/alarm-actions.js";
import { severityBadge, statusBadge } from "../parts/badges.js";
import { headlineFacts } from "../parts/findings.js";
import { card, facts, heading, tag } from "../parts/layout.js";
import { muteEnd } from "../parts/mutes.js";
import { loaded, watched } from "../parts/states.js";
import { trends } from "../parts/trends.js";
import { waveformViews } from "../parts/waveform.js";
import { preloadPlotly } from "../plots/plot.js";
import { may } from "../session.js";

function top(alarm, asset) {
  const above = [
    h("a", { href: "#/alarms" }, "Alarms"),
    " · ",
    h("a", { href: path`#/assets/${alarm.asset}?sensor=${alarm.sensor}` }, asset.name ?? alarm.asset),
  ];
  const below = [
    severityBadge(alarm.severity),
    statusBadge(alarm.status),
    alarm.feedback && tag(words(alarm.feedback)),
    alarm.found_fault && tag(`Found: ${words(alarm.found_fault)}`),
    asset.simulated && tag("Simulated"),
    joined(
      `Raised ${moment(alarm.raised)}`,
      alarm.mute && `${alarm.status === "shelved" ? "shelved" : "muted"} ${muteEnd(alarm.mute)}`,
      alarm.sensors.length > 1 && `shown by ${alarm.sensors.join(", ")}`,
      alarm.work_order && `work order ${alarm.work_order}`,
    ),
  ];
  return heading(words(alarm.fault), { above, below, actions: may("operator") && alarmActions(alarm) });
}

function evidence(alarm, asset, chosen) {
  const { sensor, channel, evidence_time: time } = alarm;
  const load = () =>
    items(path`v1/assets/${alarm.asset}/assessments`, { sensor, start: time, order: "asc", limit: 1 }).catch(
      () => [],
    );
  return loaded(load, ([found]) => {
    const then = found?.time === time ? found : {};
    const known = {
      Measured: moment(time),
      Sensor: joined(sensor, channel),
      Shaft: alarm.shaft,
      Part: alarm.part,
    };
    chosen.channel = channel;
    const options = { findings: [alarm], chosen, hasModel: Boolean(then.prediction) };
    const unitOf = (name) => asset.sensors?.[sensor]?.channels[name]?.unit ?? asset.sensors?.[sensor]?.unit;
    const until = new Date(Date.parse(time) + 1).toISOString();
    return [
      h(
        `section.card.verdict.${alarm.severity}`,
        h("h2.small", "Evidence"),
        h("p.lead", alarm.evidence),
        facts({
          ...known,
          ...headlineFacts({ ...then, anomaly_score: alarm.fault === "anomaly" ? then.anomaly_score : null }),
        }),
      ),
      alarm.waveform
        ? h(
            "section.card",
            { "aria-label": "The waveform that raised it" },
            waveformViews(alarm.asset, sensor, time, options),
          )
        : asset.sensors && trends(alarm.asset, sensor, { unitOf, channel, until, range: "1 h" }),
    ];
  });
}

function historyLine({ time, actor, action, detail }) {
  const what = action === "feedback" ? words(detail.verdict) : words(action);
  const said = [
    ["raised", "escalated"].includes(action) && `${words(detail.fault)}, ${detail.severity}`,
    detail.work_order,
    detail.found_fault && words(detail.found_fault),
    detail.cause && `Found: ${detail.cause}`,
    detail.done && `Done: ${detail.done}`,
    detail.note,
  ];
  return h(
    "li",
    h("b", what),
    h("span.small", ` ${joined(moment(time), actor)}`),
    said.map((text) => text && h("p.written", text)),
  );
}

export default async function alarmPage({ id }) {
  preloadPlotly(0);
  async function load() {
    const [alarm, history] = await Promise.all([
      get(path`v1/alarms/${id}`),
      items("v1/audit", { alarm_id: id }),
    ]);
    return { alarm, history };
  }
  const first = await load();
  // The asset may have been deleted since.
  const asset = await get(path`v1/assets/${first.alarm.asset}`).catch(() => ({}));
  const [proof, causes, events] = [h("div.stack"), h("div.region"), h("ol.rows")];
  let provenAt = null;
  // The view that is open stays open when the alarm escalates.
  const chosen = {};

  function draw({ alarm, history }) {
    if (provenAt !== alarm.evidence_time) {
      fill(proof, evidence(alarm, asset, chosen));
      fill(
        causes,
        alarm.advice.length > 0 && card("Likely causes, and what to do", adviceList(alarm.advice)),
      );
    }
    provenAt = alarm.evidence_time;
    fill(events, history.map(historyLine));
    return top(alarm, asset);
  }

  return [
    watched(load, draw, { first }),
    h("div.columns", proof, h("div.stack", causes, card("History", events))),
  ];
}
