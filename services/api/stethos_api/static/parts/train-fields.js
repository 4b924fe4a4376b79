// The part of the asset form that shows a train in words, and asks for the numbers that a template needs.

import { h } from "../dom.js";
import { count } from "../format.js";
import { amount } from "./field-rows.js";
import { values } from "./forms.js";

// By a needed field's place within its shaft. Two labels ask for a pair.
const NEEDED = {
  gear: ["driving teeth", "driven teeth"],
  "belt.pulleys_mm": ["driving pulley (mm)", "driven pulley (mm)"],
  "planetary.sun": ["teeth of the sun"],
  "planetary.planet": ["teeth of a planet"],
  "planetary.ring": ["teeth of the ring"],
  "planetary.planets": ["number of planets"],
  "strain_wave.ratio": ["ratio of the reducer"],
  "rv.teeth": ["teeth of the input pinion"],
  "rv.ratio": ["ratio of the reducer"],
};

const TRANSMISSIONS = {
  gear: ([driving, driven]) => `a gear of ${driving} teeth that drives one of ${driven}`,
  belt: ({ pulleys_mm: [driving, driven], length_mm: length, toothed }) =>
    `a ${toothed ? "toothed " : ""}belt${length ? ` of ${length} mm` : ""}, ` +
    `from a ${driving} mm pulley to a ${driven} mm one`,
  planetary: ({ sun, planet, ring, planets, input = "sun", fixed = "ring" }) =>
    `a planetary stage with a sun of ${sun} teeth, ${count(planets, "planet")} of ${planet} and a ring of ` +
    `${ring}. Its ${input} is the input, and its ${fixed} is fixed`,
  strain_wave: ({ ratio }) => `a strain-wave reducer of ${ratio} to 1`,
  rv: ({ teeth, ratio }) => `an RV reducer of ${ratio} to 1, with ${teeth} teeth on its input`,
  ratio: (ratio) => `a ratio of ${ratio} to 1`,
};

function drive(shaft, isPending) {
  if (!shaft.driven_by) return "The first shaft, which turns at the asset’s speed.";
  if (isPending) return `Driven by ${shaft.driven_by}, through what you give below.`;
  const kind = Object.keys(TRANSMISSIONS).find((each) => shaft[each]);
  if (!kind) return `Coupled to ${shaft.driven_by}.`;
  return `Driven by ${shaft.driven_by} through ${TRANSMISSIONS[kind](shaft[kind])}.`;
}

function carried({ vanes, blades, bearings = {} }) {
  const named = (each) =>
    typeof each === "string" ? each : (each.designation ?? `by its ${each.orders ? "orders" : "geometry"}`);
  const listed = Object.entries(bearings).map(([place, each]) => `${place} ${named(each)}`);
  return [
    vanes && ` It has ${count(vanes, "vane")}.`,
    blades && ` It has ${count(blades, "blade")}.`,
    listed.length > 0 && ` Bearings: ${listed.join(", ")}.`,
  ];
}

/** Each shaft after its driver: a database need not keep the sequence in which they were declared. */
function drivenBy(shafts, driver) {
  const names = Object.keys(shafts).filter((name) => (shafts[name].driven_by ?? null) === driver);
  return names.flatMap((name) => [name, ...drivenBy(shafts, name)]);
}

/** `needs` are a template's, such as `shafts.fan.belt.pulleys_mm`. `read()` gives the shafts with them. */
export function trainFields(shafts, needs) {
  const asked = needs
    .filter((need) => need.startsWith("shafts."))
    .map((need) => {
      const [, shaft, ...steps] = need.split(".");
      const inputs = NEEDED[steps.join(".")].map((label, place) =>
        amount(`Shaft ${shaft}: ${label}`, `${need}.${place}`, null, { required: true }),
      );
      return { shaft, steps, inputs };
    });
  function line(name) {
    const isPending = asked.some(({ shaft }) => shaft === name);
    return h("li", h("p", h("b", name), ": ", drive(shafts[name], isPending), carried(shafts[name])));
  }
  function read() {
    const whole = structuredClone(shafts);
    for (const { shaft, steps, inputs } of asked) {
      const numbers = inputs.flatMap((each) => Object.values(values(each)));
      const holder = steps.slice(0, -1).reduce((outer, step) => (outer[step] ??= {}), whole[shaft]);
      holder[steps.at(-1)] = numbers.length > 1 ? numbers : numbers[0];
    }
    return whole;
  }
  const content = [
    h("ol.rows", drivenBy(shafts, null).map(line)),
    asked.length > 0
      ? h(
          "div.fields",
          asked.flatMap(({ inputs }) => inputs),
        )
      : h("p.small", "Saving keeps the train. To change it, press “Edit the train” on the machine’s page."),
  ];
  return { content, read };
}
