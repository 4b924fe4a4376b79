// The symbols of a train's drawing. All are equally high, with the shaft's axis at the same height.

import { svg } from "../dom.js";

const [HEIGHT, AXIS, FLOOR] = [128, 76, 118];
const [SUPPORT_WIDTH, ROTOR_WIDTH, LINK_WIDTH] = [66, 88, 96];
const LONGEST_LABEL = 10;

const line = (d, kind = "outline") => svg("path", { d, class: kind });
const box = (x, y, width, height, rx = 3) => svg("rect", { x, y, width, height, rx, class: "solid" });
const disc = (cx, cy, r, kind = "solid") => svg("circle", { cx, cy, r, class: kind });
const wheel = (cx, cy, r) => [disc(cx, cy, r + 1.5, "teeth"), disc(cx, cy, r), disc(cx, cy, 2, "hub")];
const around = (count, shape) =>
  Array.from({ length: count }, (_, place) =>
    svg("g", { transform: `rotate(${(360 * place) / count})` }, shape()),
  );

/** Where the driving and the driven wheel touch, sized by their ratio as far as there is room. */
function pair(ratio, reach) {
  const share = Math.min(Math.max(1 / (1 + (ratio || 1)), 0.28), 0.72);
  return [share * reach, (1 - share) * reach];
}

// Each is drawn around the origin.
const ROTORS = {
  motor: () => [
    line(`M-26 26v${FLOOR - AXIS - 26}M26 26v${FLOOR - AXIS - 26}`),
    box(-12, -36, 24, 12),
    box(-40, -27, 80, 54, 9),
    line("M-28 -14h56M-28 0h56M-28 14h56", "faint"),
  ],
  vanes: ({ vanes }) => [
    box(14, -44, 18, 40, 1),
    disc(0, 0, 32),
    around(Math.min(vanes, 12), () => line("M5 0q12 -2 17 13")),
    disc(0, 0, 5, "hub"),
  ],
  blades: ({ blades }) => [
    around(Math.min(blades, 10), () => line("M0 0q14 -16 6 -36q-16 -2 -6 36z", "solid")),
    disc(0, 0, 6, "hub"),
  ],
  plain: () => box(-26, -13, 52, 26, 4),
};

const reducer = (inside) => () => [disc(0, 0, 31, "teeth"), disc(0, 0, 29), inside()];
const LINKS = {
  coupling: () => [box(-13, -15, 11, 30, 2), box(2, -15, 11, 30, 2)],
  ratio: () => [box(-26, -22, 52, 44, 5), line("M-13 11l26 -22M-13 -8h9M4 8h9")],
  gear({ gear: [driving, driven] }) {
    const [left, right] = pair(driven / driving, 40);
    return [wheel(-42 + left, 0, left), wheel(42 - right, 0, right)];
  },
  belt({
    belt: {
      pulleys_mm: [driving, driven],
    },
  }) {
    const [left, right] = pair(driven / driving, 32);
    const [from, to] = [-44 + left, 44 - right];
    return [
      line(`M${from} ${-left}L${to} ${-right}M${from} ${left}L${to} ${right}`),
      [disc(from, 0, left), disc(from, 0, 2, "hub"), disc(to, 0, right), disc(to, 0, 2, "hub")],
    ];
  },
  planetary: reducer(() => [disc(0, 0, 9), around(3, () => disc(0, -19, 9))]),
  strain_wave: reducer(() => [svg("ellipse", { rx: 27, ry: 19, class: "solid" }), disc(0, 0, 4, "hub")]),
  rv: reducer(() => [around(12, () => disc(0, -24, 2, "hub")), disc(2, 0, 19), disc(0, 0, 4, "hub")]),
};

const at = (x, severity, ...shapes) =>
  svg("g", { transform: `translate(${x} ${AXIS})`, class: severity }, shapes);
const sheet = (width, ...parts) =>
  svg("svg", { width, height: HEIGHT, viewBox: `0 0 ${width} ${HEIGHT}`, "aria-hidden": "true" }, parts);

function sensorSymbol([first, ...others], severity) {
  const room = LONGEST_LABEL - (others.length ? 3 : 0);
  const name = first.length > room ? `${first.slice(0, room - 1)}…` : first;
  return svg(
    "g",
    { class: `sensor ${severity ?? "unjudged"}` },
    line("M0 -30v-10"),
    svg("rect", { x: -7, y: -31, width: 14, height: 15, rx: 3 }),
    svg("text", { y: -46 }, others.length ? `${name} +${others.length}` : name),
  );
}

function supportSymbol({ place, isKnown, sensors, sensorSeverity }) {
  return [
    svg(
      "g",
      { class: !isKnown && "unknown" },
      line(`M-10 15l-7 ${FLOOR - AXIS - 15}h34l-7 ${AXIS - FLOOR + 15}z`, "solid"),
      box(-13, -16, 26, 32),
      [disc(0, -9, 3.5, "hub"), disc(0, 9, 3.5, "hub")],
    ),
    place && svg("text", { y: FLOOR - AXIS - 6, class: "place" }, place.slice(0, 4)),
    sensors.length > 0 && sensorSymbol(sensors, sensorSeverity),
  ];
}

/** A shaft on its `supports`, with its rotor between them. A `severity` colours the part that has it. */
export function shaftSymbol(rotor, declared, severity, supports) {
  const [width, onLeft] = [supports.length * SUPPORT_WIDTH + ROTOR_WIDTH, Math.ceil(supports.length / 2)];
  const middle = (place) => (place + 0.5) * SUPPORT_WIDTH + (place < onLeft ? 0 : ROTOR_WIDTH);
  return sheet(
    width,
    line(`M0 ${AXIS}h${width}`, "axis"),
    line(`M6 ${FLOOR}h${width - 12}`, "faint"),
    at(onLeft * SUPPORT_WIDTH + ROTOR_WIDTH / 2, severity, ROTORS[rotor](declared)),
    supports.map((support, place) => at(middle(place), support.severity, supportSymbol(support))),
  );
}

export function linkSymbol(kind, declared, severity) {
  return sheet(
    LINK_WIDTH,
    line(`M0 ${AXIS}h${LINK_WIDTH}`, "axis"),
    at(LINK_WIDTH / 2, severity, LINKS[kind](declared)),
  );
}
