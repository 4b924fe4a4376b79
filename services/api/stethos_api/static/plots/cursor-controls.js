// The reader's harmonic or sideband cursor: put on a line by a click, typed, or taken from a forcing frequency.

import { fill, h } from "../dom.js";
import { choices, input } from "../parts/forms.js";
import { frequencyScale } from "./scales.js";

const KINDS = [
  ["off", "No cursor"],
  ["harmonics", "Harmonics"],
  ["sidebands", "Sidebands"],
];

function hint({ kind, awaitsSpacing }) {
  if (kind === "harmonics") return "Click a line to mark its harmonics.";
  return awaitsSpacing ? "Now click one of its sidebands." : "Click the centre line, and then a sideband.";
}

/** Changes `chosen.cursor`, and then calls `onchange`, with a frequency if that should come into view. */
export function cursorControls(view, chosen, onchange) {
  const [bar, sources] = [h("div.filters"), h("div.sources")];
  const shaftHz = view.rpm ? view.rpm / 60 : undefined;

  function set(change, hz) {
    Object.assign(chosen.cursor, { source: null, awaitsSpacing: false }, change);
    draw();
    onchange(hz);
  }

  function field(label, name) {
    const [scale, hz] = [frequencyScale(chosen, view.rpm), chosen.cursor[name]];
    // The fields stay as they are, so that the keyboard can go on from one to the next.
    function oninput({ target }) {
      Object.assign(chosen.cursor, { source: null, [name]: target.valueAsNumber / scale.perHz || undefined });
      drawSources();
      onchange();
    }
    return input(`${label} (${scale.name})`, name, {
      type: "number",
      min: 0,
      value: hz && scale.value(hz),
      oninput,
    });
  }

  function sourceButton({ name, shaft, frequency_hz: hz, sidebands_hz: [spacingHz = shaftHz] }) {
    const [source, { kind }] = [`${shaft} ${name}`, chosen.cursor];
    const isPressed = chosen.cursor.source === source;
    const onclick = () =>
      isPressed
        ? set({ kind: "off" })
        : set({ kind: kind === "off" ? "harmonics" : kind, hz, spacingHz, source }, hz);
    const frequency = h("span.small", frequencyScale(chosen, view.rpm).text(hz));
    return h("button", { type: "button", "aria-pressed": String(isPressed), onclick }, name, " ", frequency);
  }

  function drawSources() {
    const shafts = [...Map.groupBy(view.sources, (source) => source.shaft)];
    const row = ([shaft, own]) =>
      h(
        "div.actions",
        { role: "group", "aria-label": shaft },
        shafts.length > 1 && h("b", shaft),
        own.map(sourceButton),
      );
    fill(sources, shafts.map(row));
  }

  function draw() {
    const { kind, source } = chosen.cursor;
    const choose = (choice) => set({ kind: choice, source: choice === "off" ? null : source });
    fill(
      bar,
      choices("Cursor", KINDS, kind, choose),
      kind !== "off" && field(kind === "harmonics" ? "First harmonic" : "Centre", "hz"),
      kind === "sidebands" && field("Spacing", "spacingHz"),
      kind !== "off" && h("span.small", hint(chosen.cursor)),
    );
    drawSources();
  }

  function pick(hz) {
    const { kind, awaitsSpacing, hz: centreHz, spacingHz = shaftHz } = chosen.cursor;
    if (kind === "off") return;
    if (awaitsSpacing && hz !== centreHz) set({ spacingHz: Math.abs(hz - centreHz) });
    else set({ hz, spacingHz, awaitsSpacing: kind === "sidebands" });
  }

  draw();
  const ontoggle = ({ target }) => (chosen.showsSources = target.open);
  const table = h(
    "details",
    { open: chosen.showsSources, ontoggle },
    h("summary", "Forcing frequencies"),
    sources,
  );
  return { content: [bar, view.sources.length > 0 && table], pick, draw };
}
