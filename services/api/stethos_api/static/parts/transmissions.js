// Each kind of transmission: its name, the fields that declare it, and its caption in a drawing.

const MEMBERS = { options: ["sun", "carrier", "ring"].map((member) => [member, member]) };
const TEETH = { min: 3, step: 1 };
const OPTIONAL = { required: false };
const given = (value) => value ?? "?";

/** A field is its label, its place within the shaft's declaration, and its attributes. */
export const TRANSMISSIONS = {
  coupling: { name: "Coupling", fields: [], caption: () => "" },
  gear: {
    name: "Gear",
    fields: [
      ["Driving teeth", ["gear", 0], TEETH],
      ["Driven teeth", ["gear", 1], TEETH],
    ],
    caption: ({ gear }) => `${gear.map(given).join(" to ")} teeth`,
  },
  belt: {
    name: "Belt",
    fields: [
      ["Driving pulley (mm)", ["belt", "pulleys_mm", 0]],
      ["Driven pulley (mm)", ["belt", "pulleys_mm", 1]],
      ["Belt length (mm)", ["belt", "length_mm"], OPTIONAL],
      ["Slip", ["belt", "slip"], { ...OPTIONAL, max: 0.1, hint: "A share, such as 0.01" }],
      ["Toothed", ["belt", "toothed"], { type: "checkbox", usual: false }],
    ],
    caption: ({ belt }) => `${belt.pulleys_mm.join(" to ")} mm`,
  },
  planetary: {
    name: "Planetary",
    fields: [
      ["Teeth of the sun", ["planetary", "sun"], TEETH],
      ["Teeth of a planet", ["planetary", "planet"], TEETH],
      ["Teeth of the ring", ["planetary", "ring"], TEETH],
      ["Planets", ["planetary", "planets"], { min: 1, step: 1 }],
      ["Input", ["planetary", "input"], { ...MEMBERS, usual: "sun" }],
      ["Fixed", ["planetary", "fixed"], { ...MEMBERS, usual: "ring" }],
      ["Evenly spaced", ["planetary", "evenly_spaced"], { type: "checkbox", usual: true }],
    ],
    caption: ({ planetary: { sun, planet, ring } }) => `${sun}, ${planet} and ${ring} teeth`,
  },
  strain_wave: {
    name: "Strain wave",
    fields: [["Ratio", ["strain_wave", "ratio"]]],
    caption: ({ strain_wave: { ratio } }) => `${given(ratio)} to 1`,
  },
  rv: {
    name: "RV reducer",
    fields: [
      ["Teeth of the input pinion", ["rv", "teeth"], TEETH],
      ["Ratio", ["rv", "ratio"]],
      ["Pins", ["rv", "pins"], { ...TEETH, ...OPTIONAL }],
    ],
    caption: ({ rv: { ratio } }) => `${given(ratio)} to 1`,
  },
  ratio: {
    name: "Ratio",
    fields: [["Ratio", ["ratio"], { hint: "Turns of the driver for each of this shaft" }]],
    caption: ({ ratio }) => `${Number(ratio.toPrecision(4))} to 1`,
  },
};

export const transmissionOf = (declared) =>
  Object.keys(TRANSMISSIONS).find((kind) => declared[kind]) ?? "coupling";
