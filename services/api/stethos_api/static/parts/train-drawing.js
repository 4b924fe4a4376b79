// A machine's train, with each sensor on its bearing and each finding on the part that has it.

import { path } from "../api.js";
import { h } from "../dom.js";
import { count, joined, number, words } from "../format.js";
import { SEVERITIES } from "../vocabulary.js";
import { conditionBadge, severityBadge } from "./badges.js";
import { linkSymbol, shaftSymbol } from "./train-symbols.js";
import { transmissionOf, TRANSMISSIONS } from "./transmissions.js";

// The part that a fault is drawn on. Any other is a reading of its sensor, and colours only that.
const PARTS = {
  bearing: /^(bearing|lubrication|oil_whirl)/,
  transmission: /^(gear|belt)/,
  rotor:
    /^(unbalance|misalignment|bent_shaft|looseness|rub|vane_pass|cavitation|electrical|rotor_bar|stator_winding|.*eccentricity)$/,
};
const USUAL_PLACES = ["de", "nde"];

const worst = (all) => SEVERITIES.findLast((level) => all.some(({ severity }) => severity === level));
const on = (part, findings) => findings.filter(({ fault }) => PARTS[part].test(fault));
const mentions = (text, place) =>
  text === place ||
  text
    ?.toLowerCase()
    .split(/[^a-z0-9]+/)
    .includes(place.toLowerCase());

function bearingName(bearing) {
  if (typeof bearing === "string") return bearing;
  return (
    bearing.designation ??
    bearing.bearing ??
    (bearing.orders ? "by its orders" : bearing.geometry && "by its geometry")
  );
}

/** The open alarms, and then what the last readings show that no alarm stands for. */
function allFindings({ findings, sensors }, alarms) {
  const isAlarmed = ({ fault, sensor, shaft }) =>
    alarms.some((alarm) => alarm.fault === fault && (shaft ? alarm.shaft === shaft : alarm.sensor === sensor));
  const latest = Object.entries(findings).flatMap(([sensor, own]) => own.map((each) => ({ ...each, sensor })));
  return [...alarms, ...latest.filter((each) => !isAlarmed(each))].map((each) => ({
    ...each,
    shaft: each.shaft ?? sensors[each.sensor] ?? null,
  }));
}

/** A shaft's bearings from left to right. A sensor sits on the one that its name or its part mentions. */
function supportsOf({ bearings = {}, driven_by: driver }, sensors, findings) {
  const supports = Object.entries(bearings).map(([place, each]) => ({
    place,
    name: bearingName(each),
    sensors: [],
  }));
  const add = (place) => supports[supports.push({ place, sensors: [] }) - 1];
  for (const sensor of sensors) {
    const places = [...Object.keys(bearings), ...USUAL_PLACES];
    const place = places.find((each) => mentions(sensor.id, each) || mentions(sensor.spec.part, each));
    const support =
      supports.find((each) => (place ? each.place === place : !each.sensors.length)) ?? add(place);
    support.sensors.push(sensor);
    support.name ??= bearingName(sensor.spec);
  }
  while (supports.length < USUAL_PLACES.length) add();
  // The drive end faces the transmission.
  const leftness = ({ place }) => ({ de: 1, nde: -1 })[place] * (driver ? 1 : -1) || 0;
  const holds = (finding) =>
    supports.find(({ place }) => place && mentions(finding.part, place)) ??
    supports.find((each) => each.sensors.some(({ id }) => id === finding.sensor));
  return supports
    .toSorted((a, b) => leftness(b) - leftness(a))
    .map((support) => ({
      ...support,
      isKnown: Boolean(support.name),
      severity: worst(on("bearing", findings).filter((each) => (holds(each) ?? support) === support)),
      sensors: support.sensors.map(({ id }) => id),
      sensorSeverity: worst(support.sensors.map(({ condition }) => condition ?? {})),
    }));
}

function rotorOf({ name, declared }, spec, shafts) {
  if (declared.vanes || declared.blades) return declared.vanes ? "vanes" : "blades";
  const isDriver = !declared.driven_by && (spec.poles || (shafts.length === 1 && mentions(spec.kind, "motor")));
  return isDriver || mentions(name, "motor") ? "motor" : "plain";
}

/** `view` is what the train's route answers. Without a `condition`, it is a preview with no links. */
export function trainDrawing(view, spec, { condition, alarms = [] } = {}) {
  const findings = allFindings(view, alarms);
  const findingsAt = (shaft) => findings.filter((each) => each.shaft === shaft);
  const sensorsAt = (shaft) =>
    Object.keys(view.sensors)
      .filter((id) => view.sensors[id] === shaft)
      .map((id) => ({
        id,
        spec: spec.sensors[id] ?? {},
        condition: condition?.sensors.find((each) => each.id === id),
      }));
  const sensorLink = (id) => path`#/assets/${condition.id}?sensor=${id}`;

  function notes(shaft) {
    const sensor = ({ id, condition: own }) =>
      own && h("li", h("a", { href: sensorLink(id) }, `Sensor ${id}`), conditionBadge(own));
    const finding = ({ id, sensor: seenBy, fault, severity, part }) =>
      h(
        "li.finding",
        h("a.strong", { href: id ? path`#/alarms/${id}` : sensorLink(seenBy) }, words(fault)),
        severityBadge(severity),
        h("span.small", joined(part, `seen by ${seenBy}`)),
      );
    return h("ul.rows", findingsAt(shaft).map(finding), sensorsAt(shaft).map(sensor));
  }

  /** A gear's fault is named for either of its shafts, and a first shaft has no transmission of its own. */
  function link({ name, declared }) {
    const kind = transmissionOf(declared);
    const driver = view.shafts.find((each) => each.name === declared.driven_by);
    const isOnlyMesh = kind !== "coupling" && transmissionOf(driver.declared) === "coupling";
    const fromDriver = isOnlyMesh
      ? findingsAt(driver.name).filter(({ fault }) => fault.startsWith("gear"))
      : [];
    const own = kind === "coupling" ? [] : on("transmission", findingsAt(name));
    return h(
      "div.link",
      linkSymbol(kind, declared, worst([...own, ...fromDriver])),
      h(
        "p.small",
        h("b", TRANSMISSIONS[kind].name),
        h("span", TRANSMISSIONS[kind].caption(declared)),
        h("span.driver", `from ${driver.name}`),
      ),
    );
  }

  function station(shaft) {
    const { name, rpm, declared } = shaft;
    const supports = supportsOf(declared, sensorsAt(name), findingsAt(name));
    const carried = [
      declared.vanes && count(declared.vanes, "vane"),
      declared.blades && count(declared.blades, "blade"),
      ...supports.map((each) => each.name && `${each.place ?? "bearing"} ${each.name}`),
    ];
    return h(
      "div.station",
      { role: "group", "aria-label": `Shaft ${name}` },
      shaftSymbol(rotorOf(shaft, spec, view.shafts), declared, worst(on("rotor", findingsAt(name))), supports),
      h(
        "div.stack",
        h(
          "div",
          h("h3", name, " ", h("span.small", rpm ? `${number(rpm)} rpm` : "speed not stated")),
          h("p.small", joined(...carried)),
        ),
        notes(name),
      ),
    );
  }

  function branch(shaft) {
    const driven = view.shafts.filter(({ declared }) => declared.driven_by === shaft.name);
    return h(
      "div.branch",
      shaft.declared.driven_by && link(shaft),
      station(shaft),
      h("div.driven", driven.map(branch)),
    );
  }

  const elsewhere = notes(null);
  return [
    h(
      "div.train.scrolls",
      { role: "group", "aria-label": "The machine’s train", tabindex: 0 },
      branch(view.shafts[0]),
    ),
    elsewhere.hasChildNodes() && h("div.stack.whole-machine", h("h3", "The whole machine"), elsewhere),
  ];
}
