// What the Diagnose page asks about a file and its machine, and the readers' messages in those fields' words.

import { fill, h } from "../dom.js";
import { inFormWords, words } from "../format.js";
import { DUTIES } from "../vocabulary.js";
import { checkbox, input, select, values } from "./forms.js";
import { UNITS } from "./sensor-fields.js";

const AMOUNT = { type: "number", min: 0 };
const among = (texts, blank = "As in the file") => ({ options: [["", blank], ...texts] });
const worded = (...names) =>
  among(
    names.map((name) => [name, words(name)]),
    "Not stated",
  );
const ofSpectra = (texts) => ({ ...among(Object.entries(texts)), hint: "For a file of spectra" });

// By the query's parameter: the label, the command's flag that the readers' messages name, and the control.
const IN_VIEW = {
  rpm: ["Speed (rpm)", "--rpm", AMOUNT],
  bearing: ["Bearing", "--bearing", { hint: "Such as 6205" }],
  sample_rate: ["Sample rate (Hz)", "--rate", { ...AMOUNT, hint: "If the file does not say" }],
  unit: ["Unit", "--unit", among(UNITS)],
};
const OF_THE_MACHINE = {
  baseline: ["Baseline", null, { type: "file", hint: "A recording of it when it was healthy" }],
  kind: ["Kind of machine", null, { suggestions: ["motor", "pump", "fan", "gearbox", "spindle", "robot"] }],
  power_kw: ["Power (kW)", null, { ...AMOUNT, hint: "Sets the ISO 20816 limits" }],
  mounting: ["Mounting", null, worded("rigid", "flexible")],
  duty: ["Duty", null, { ...worded(...DUTIES), hint: "Cyclic, if it cuts or moves by a program" }],
  line_hz: ["Supply frequency (Hz)", "--line-hz", AMOUNT],
  poles: ["Motor poles", null, { ...AMOUNT, min: 2, step: 2 }],
  window_s: ["Window (s)", null, { ...AMOUNT, hint: "How much is judged at once. Longer for slow shafts" }],
  orders: ["Defect orders", "--orders", { hint: "BPFO, BPFI, BSF, FTF, in place of the bearing" }],
  balls: [
    "Balls or rollers",
    null,
    { ...AMOUNT, step: 1, hint: "With the diameters, in place of the bearing" },
  ],
  ball_diameter_mm: ["Ball diameter (mm)", null, AMOUNT],
  pitch_diameter_mm: ["Pitch diameter (mm)", null, AMOUNT],
  contact_angle_deg: ["Contact angle (°)", null, AMOUNT],
};
const OF_THE_FILE = {
  channels: ["Columns", "--channel", { hint: "Only these, with commas between" }],
  scale: ["Scale", "--scale", { type: "number", hint: "From volts or counts to the unit" }],
  sheet: ["Sheet", "--sheet", {}],
  decimal: ["Decimal mark", "--decimal", among(Object.entries({ ".": "Point", ",": "Comma" }))],
  time_unit: ["Time unit", "--time-unit", { suggestions: ["s", "ms", "us", "ns", "min", "h", "d"] }],
  date_order: ["Date order", "--date-order", among(Object.entries({ dmy: "Day first", mdy: "Month first" }))],
  time_zone: ["Time zone", "--time-zone", { hint: "Of times that state none, such as Europe/Berlin" }],
  encoding: ["Encoding", "--encoding", { suggestions: ["utf-8", "cp1252", "cp1251", "gbk", "shift_jis"] }],
  program: ["Program", "--program", { hint: "That a robot or a CNC was running" }],
  amplitude: [
    "Kind of amplitude",
    "--amplitude",
    ofSpectra({ rms: "RMS", peak: "Peak", peak_to_peak: "Peak to peak" }),
  ],
  frequency_unit: [
    "Unit of frequency",
    "--frequency-unit",
    ofSpectra({ hz: "Hertz", cpm: "CPM", orders: "Orders" }),
  ],
  taper: ["Taper", "--taper", ofSpectra({ hann: "Hann", flat_top: "Flat top", uniform: "None" })],
  envelope: ["It is an envelope spectrum", "--envelope", { type: "checkbox" }],
  ignore_time: ["Trust the sample rate", "--ignore-time", { type: "checkbox" }],
};
const FIELDS = { ...IN_VIEW, ...OF_THE_MACHINE, ...OF_THE_FILE };

const FLAG = /(?<=[\s(])--[a-z][a-z-]*/g;
const nameOf = (flag) => Object.keys(FIELDS).find((name) => FIELDS[name][1] === flag);
const labelOf = (name) => FIELDS[name][0].split(" (")[0];

function inWords(verb, flag) {
  const name = nameOf(flag);
  if (FIELDS[name][2].type === "checkbox")
    return verb === "as " ? `as “${labelOf(name)}”` : `tick “${labelOf(name)}”`;
  const verbs = { "pass ": "give", "add ": "give", "and ": "and give", "drop ": "leave out" };
  return verbs[verb]
    ? `${verbs[verb]} the ${labelOf(name).toLowerCase()}`
    : `${verb ?? ""}the field “${labelOf(name)}”`;
}

/** A message for the command line, as one for this page. Advice that needs a flag with no field is left out. */
export function inFieldWords(text) {
  return inFormWords(text)
    .replace(/[:,;.] [^:,;.]*\s(--[a-z][a-z-]*)[^:,;.]*/g, (clause, flag) => (nameOf(flag) ? clause : ""))
    .replace(/(--[a-z-]+) (dmy|hz|peak) or (\1 )?\w+/g, "$1")
    .replace(/(--scale) (\d)/, "$1 as $2")
    .replace(new RegExp(`(pass |add |and |drop |as )?(${FLAG.source})`, "g"), (all, verb, flag) =>
      nameOf(flag) ? inWords(verb, flag) : all,
    )
    .replace(/(?<=^|; )(?:query\.)?([a-z_]+)(?:\.\d+)?(?=: )/g, (all, name) =>
      name in FIELDS ? labelOf(name) : all,
    )
    .replace(/`([^`]*)`/g, "“$1”");
}

function control([name, [label, , { options, ...attributes }]]) {
  if (options) return select(label, name, options, attributes);
  return attributes.type === "checkbox" ? checkbox(label, name) : input(label, name, attributes);
}

const listed = (text, separator) =>
  text
    ?.split(separator)
    .map((each) => each.trim())
    .filter(Boolean);

export function fileFields(bearings) {
  const suggested = {
    bearing: [...IN_VIEW.bearing.slice(0, 2), { ...IN_VIEW.bearing[2], suggestions: bearings }],
  };
  const group = (fields) => h("div.fields", Object.entries(fields).map(control));
  const folded = (title, fields) => h("details", h("summary", title), group(fields));
  const [machine, file] = [
    folded("More about the machine", OF_THE_MACHINE),
    folded("More about the file", OF_THE_FILE),
  ];
  const [baseline, cleared] = [machine.querySelector("[name=baseline]"), h("p.small", { role: "status" })];
  const content = h("div.stack", group({ ...IN_VIEW, ...suggested }), machine, file, cleared);
  const noBaseline = h(
    "button.plain",
    { type: "button", hidden: true, onclick: dropBaseline },
    "Use no baseline",
  );
  let used = {};

  function dropBaseline() {
    [baseline.value, noBaseline.hidden] = ["", true];
  }

  /** Nothing that is folded away goes on to another file unseen. What described only the last file is cleared. */
  function turnToAnotherFile() {
    const stale = Object.entries(values(file)).filter(([name, value]) => value && value === used[name]);
    for (const [name] of stale)
      Object.assign(file.querySelector(`[name=${name}]`), { value: "", checked: false });
    const names = stale.map(([name]) => labelOf(name)).join(", ");
    fill(cleared, names && `Cleared for this file: ${names}.`);
    for (const part of [machine, file]) part.open ||= Object.values(values(part)).some(Boolean);
  }

  /** The query's parameters, and the baseline's file. */
  function read() {
    used = values(content);
    const [healthy] = baseline.files;
    const lists = { channels: listed(used.channels, ","), orders: listed(used.orders, /[,;\s]/) };
    return [{ ...used, ...lists, baseline: healthy?.name, baseline_bytes: healthy?.size }, healthy];
  }

  /** Unfolds the fields that a message names. */
  function reveal(message) {
    const named = [...(message.match(FLAG) ?? []).map(nameOf), ...message.match(/\w+/g)];
    for (const [part, fields] of [
      [machine, OF_THE_MACHINE],
      [file, OF_THE_FILE],
    ])
      part.open ||= named.some((name) => Object.hasOwn(fields, name));
  }

  baseline.after(noBaseline);
  baseline.addEventListener("change", () => (noBaseline.hidden = !baseline.files.length));
  // A browser cannot point at a wrong field that is folded away.
  for (const part of [machine, file]) part.addEventListener("invalid", () => (part.open = true), true);
  return { content, read, reveal, turnToAnotherFile };
}
