// The units in which a reader has chosen to see a spectrum. `chosen` has the `axis`, `motion` and `detector`.

import { printedUnit } from "../format.js";
import { TO_RMS } from "../vocabulary.js";

export const DETECTORS = { peak: "peak", rms: "RMS", peak_to_peak: "peak to peak" };

const digits = new Intl.NumberFormat("en", { minimumSignificantDigits: 4, maximumSignificantDigits: 4 });

/** `perHz` turns hertz into the axis's unit. Orders need a speed. */
export function frequencyScale({ axis }, rpm) {
  const scales = {
    hz: { name: "Hz", suffix: " Hz", perHz: 1, decimals: 2 },
    cpm: { name: "CPM", suffix: " CPM", perHz: 60, decimals: 0 },
    orders: rpm && { name: "orders", suffix: "×", perHz: 60 / rpm, decimals: 3 },
  };
  const scale = scales[axis] || scales.hz;
  const value = (hz) => (hz * scale.perHz).toFixed(scale.decimals);
  return { ...scale, value, text: (hz) => value(hz) + scale.suffix };
}

/** `of(line)` gives a line's amplitudes in the chosen unit. Under `fromHz` they mean nothing, and are null. */
export function amplitudeScale({ motion: quantity, detector }, curve) {
  const motion = curve.motions.find((each) => each.quantity === quantity) ?? { gain: 1, exponent: 0 };
  const isDepth = curve.unit === "%";
  const perRms = isDepth ? 1 : 1 / TO_RMS[detector];
  const gain = isDepth ? 1 : motion.gain * TO_RMS.peak * perRms;
  const fromHz = motion.exponent < 0 ? curve.integrated_from_hz : 0;
  const unit = motion.unit ?? curve.unit;
  const name = isDepth ? unit : `${printedUnit(unit)} ${DETECTORS[detector]}`;
  const of = ({ frequency_hz: hz, amplitude }) =>
    amplitude.map((each, place) => (hz[place] < fromHz ? null : each * gain * hz[place] ** motion.exponent));
  const text = (value) => (value == null ? "–" : `${digits.format(value)} ${name}`);
  return { unit, name, fromHz, perRms, of, text };
}
