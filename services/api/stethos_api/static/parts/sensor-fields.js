// The part of the asset form that describes one sensor.

import { fill, h } from "../dom.js";
import { printedUnit, words } from "../format.js";
import { ROLES, UNIT_NAMES } from "../vocabulary.js";
import { amount, IDENTIFIER, namedRows, rows } from "./field-rows.js";
import { input, select, typedIn, values } from "./forms.js";
import { bandFields, limitFields } from "./limit-fields.js";

export const UNITS = UNIT_NAMES.map((unit) => [unit, printedUnit(unit)]);

const ORDERS = {
  bpfo: "Outer race, BPFO (× speed)",
  bpfi: "Inner race, BPFI (× speed)",
  bsf: "Ball spin, BSF (× speed)",
  ftf: "Cage, FTF (× speed)",
};
const GEOMETRY = {
  balls: "Balls",
  ball_diameter_mm: "Ball diameter (mm)",
  pitch_diameter_mm: "Pitch diameter (mm)",
  contact_angle_deg: "Contact angle (°)",
};
const WAYS = [
  ["bearing", "By its designation"],
  ["orders", "By its defect frequencies"],
  ["geometry", "By its geometry"],
];
const GEARS = [
  ["", "None"],
  ["gear", "Gear pair"],
  ["strain_wave", "Strain-wave reducer"],
  ["rv", "RV reducer"],
];

function channelFields(name, spec) {
  const content = h(
    "div.fields",
    input("Channel name", "name", { required: true, value: name }),
    input("Its own unit", "unit", { value: spec.unit }),
    input("Its own part", "part", { value: spec.part }),
    select(
      "Direction",
      "direction",
      [
        ["", "Not stated"],
        ["radial", "Radial"],
        ["axial", "Axial"],
      ],
      { value: spec.direction },
    ),
    select("Role", "role", [["", "Not stated"], ...ROLES.map((role) => [role, words(role)])], {
      value: spec.role,
    }),
  );
  function read() {
    const { name: given, ...rest } = values(content);
    return [given, { ...spec, ...rest }];
  }
  return { content, read };
}

export function bearingFields(spec, bearings) {
  const details = h("div.region");
  const refill = typedIn(details);
  let way = spec.orders ? "orders" : spec.geometry ? "geometry" : "bearing";
  function draw() {
    const numbers = (labels) =>
      Object.entries(labels).map(([name, label]) =>
        amount(label, name, spec[way], { required: name !== "contact_angle_deg" }),
      );
    const catalogued = () =>
      input("Bearing", "bearing", {
        value: spec.bearing,
        suggestions: bearings,
        hint: "Any designation, such as 6205 or SKF 22220 E, or sleeve",
      });
    fill(details, way === "bearing" ? catalogued() : numbers(way === "orders" ? ORDERS : GEOMETRY));
    refill();
  }
  draw();
  const onchange = ({ target }) => ((way = target.value), draw());
  return {
    content: h("div.fields", select("Describe the bearing", "way", WAYS, { value: way, onchange }), details),
    read: () => (way === "bearing" ? values(details) : { [way]: values(details) }),
  };
}

export function sensorFields(name, spec, bearings, shafts) {
  // A unit that was declared in another spelling must survive an edit.
  const units = [
    ["", "As the sender says"],
    ...UNITS,
    ...(spec.unit && !UNITS.some(([unit]) => unit === spec.unit) ? [[spec.unit, spec.unit]] : []),
  ];
  const basics = h(
    "div.fields",
    input("Sensor ID", "name", { ...IDENTIFIER, value: name }),
    select("Unit", "unit", units, { value: spec.unit }),
    input("Part", "part", { value: spec.part, hint: "Where it sits" }),
    shafts.length > 0 &&
      select("Nearest shaft", "shaft", [["", "Not stated"], ...shafts.map((shaft) => [shaft, shaft])], {
        value: spec.shaft,
      }),
  );
  const timing = h(
    "div.fields",
    amount("Its shaft’s speed (rpm)", "rpm", spec, { hint: "If not the asset’s" }),
    amount("Window (s)", "window_s", spec),
    amount("Silent after (s)", "silent_after_s", spec, { hint: "Otherwise learned from its rhythm" }),
  );
  const gear = h(
    "div.fields",
    select("Gear", "kind", GEARS, { value: spec.gear?.kind }),
    amount("Teeth on the input", "teeth", spec.gear),
    amount("Ratio", "ratio", spec.gear),
  );
  const [bearing, channels] = [
    bearingFields(spec, bearings),
    namedRows("Channel", spec.channels ?? {}, channelFields),
  ];
  const bands = namedRows("Band", spec.bands ?? {}, bandFields);
  const limits = rows("Limit", spec.limits ?? [], limitFields);
  // Fields that the form does not show stay as they were.
  const { bearing: _bearing, orders: _orders, geometry: _geometry, ...kept } = spec;
  function read() {
    const [{ name: given, ...rest }, mesh] = [values(basics), values(gear)];
    const hasGear = Object.values(mesh).some(Boolean);
    return [
      given,
      {
        ...kept,
        ...rest,
        ...values(timing),
        ...bearing.read(),
        gear: hasGear ? mesh : undefined,
        channels: channels.read(),
        bands: bands.read(),
        limits: limits.read(),
      },
    ];
  }
  const more = [
    folded("Gear, timing and channels", gear, timing, channels.content),
    folded("Your own limits and bands", limits.content, bands.content),
  ];
  return { content: [basics, bearing.content, more], read };
}

function folded(title, ...content) {
  const details = h("details", h("summary", title), h("div.stack", content));
  // A browser cannot point at a wrong field that is folded away.
  details.addEventListener("invalid", () => (details.open = true), true);
  return details;
}
