// One channel's spectrum, envelope spectrum and waveform, under the controls that they share.

import { h } from "../dom.js";
import { joined, number, sentence } from "../format.js";
import { choices } from "../parts/forms.js";
import { empty } from "../parts/states.js";
import { cursorControls } from "./cursor-controls.js";
import { samples } from "./samples.js";
import { DETECTORS } from "./scales.js";
import { spectrum } from "./spectrum.js";

/** The findings that a channel shows. One on a motor's phases joins their names with `+`. */
export const findingsOn = (findings, name) =>
  findings.filter(({ channel }) => !channel || channel === name || channel.split("+").includes(name));

/** A finding as the plots' routes take it. */
export const asFound = ({ fault, shaft }) => (shaft ? `${fault}:${shaft}` : fault);

function legend({ reference, rpm, spectrum: first, envelope }, names) {
  const [curves, speed] = [[first, envelope].filter(Boolean), (value) => value && `${number(value)} rpm`];
  return h(
    "p.legend",
    h("span.this", joined(names.own, speed(rpm))),
    curves.some((curve) => curve.reference) && h("span.reference", joined(names.other, speed(reference.rpm))),
    curves.some((curve) => curve.cursors.some((each) => each.is_found)) && h("span.cursor", "Fault frequency"),
  );
}

function unitChoices(view, chosen, onchange) {
  const choice = (label, name, options, usual) => {
    const value = options.some(([each]) => each === chosen[name]) ? chosen[name] : usual;
    return choices(label, options, value, (each) => ((chosen[name] = each), onchange()));
  };
  const axes = [["hz", "Hz"], ["cpm", "CPM"], ...(view.rpm ? [["orders", "Orders"]] : [])];
  const motions = view.spectrum?.motions ?? [];
  const quantities = motions.map(({ quantity }) => [quantity, sentence(quantity)]);
  const detectors = Object.entries(DETECTORS).map(([name, text]) => [name, sentence(text)]);
  return h(
    "div.filters",
    choice("Unit of frequency", "axis", axes, "hz"),
    motions.length > 0 &&
      choice("Motion", "motion", quantities, motions.find((each) => !each.exponent).quantity),
    choice("Amplitude as", "detector", detectors, "peak"),
  );
}

/**
 * `view` is what a plots route answers, and `chosen` keeps the reader's choices from one view to the next.
 * `names` say what the `own` and the `other` trace are. The plot that shows the first of `findings` comes first.
 * `bandsFor(view, redraw)` gives the bands of the spectrum, with their controls as `content`.
 */
export function spectra(view, { findings, chosen, names, bandsFor }) {
  chosen.detector ??= "peak";
  chosen.cursor ??= { kind: "off" };
  const curves = [
    ["Spectrum", view.spectrum],
    ["Envelope spectrum", view.envelope],
  ].filter(([, curve]) => curve);
  if (findings[0]?.fault.startsWith("bearing")) curves.reverse();
  const redraw = (hz) => figures.forEach((each) => each.draw(hz));
  const [cursor, bands] = [cursorControls(view, chosen, redraw), view.spectrum && bandsFor?.(view, redraw)];
  const figures = curves.map(([title, curve]) => {
    const ownBands = curve === view.spectrum ? bands : null;
    const element = spectrum(title, curve, view, chosen, { onpick: cursor.pick, bands: ownBands });
    if (ownBands) element.append(ownBands.content);
    return element;
  });
  return [
    curves.length > 0 &&
      h(
        "div.toolbar",
        unitChoices(view, chosen, () => (cursor.draw(), redraw())),
        cursor.content,
      ),
    legend(view, names),
    figures,
    view.waveform ? samples(view) : empty("This reading is a spectrum, so it has no waveform."),
    h("p.small", "Drag across a plot to zoom in, and double-click to zoom out."),
  ];
}
