// The plots of a diagnosed file: any of its channels, over any part of it.

import { fill, h } from "../dom.js";
import { joined, moment, words } from "../format.js";
import { asFound, spectra } from "../plots/spectra.js";
import { partText, timeline } from "../plots/timeline.js";
import { select } from "./forms.js";
import { card } from "./layout.js";
import { loading, problem } from "./states.js";

/** A route's file holds a spectrum for each visit. */
function spectrumPicker({ spectra_s: times, start_s: shownS, time }, open) {
  const options = times.map((seconds) => [seconds, moment(Date.parse(time) + 1000 * (seconds - shownS))]);
  const onchange = ({ target }) => open(Number(target.value));
  return h("div.filters", select("Taken at", "taken", options, { value: shownS, onchange }));
}

/** `plotsOf(query)` asks the server, which keeps no file and so is sent this one again. */
export function filePlots({ plots: [first], channels }, plotsOf) {
  const [status, body, chosen] = [h("div.region"), h("div.region"), {}];
  // Until the reader picks a part, each channel opens where it shows its own finding.
  let [channel, part, wanted, isBusy] = [channels[0], {}, null, false];

  function draw(view, { findings }) {
    const names = { own: view.waveform ? partText(view) : "As in the file", other: "Baseline" };
    const openPart = (startS, lengthS) => ((part = { start_s: startS, length_s: lengthS }), open());
    fill(
      body,
      view.timeline.start_s.length > 1 && timeline(view, openPart),
      view.spectra_s.length > 1 && spectrumPicker(view, openPart),
      spectra(view, { findings, chosen, names }),
    );
  }

  /** One request at a time, since a server takes few files at once. Only the last wish counts. */
  async function open() {
    wanted = { channel, part };
    if (isBusy) return;
    isBusy = true;
    fill(status, loading("Reading the file again…"));
    try {
      for (let asked = null; asked !== wanted;) {
        const { channel: own, part: where } = (asked = wanted);
        const found = own.findings.map(asFound);
        // The speed that was judged holds only where it was judged.
        const judged = { start_s: own.start_s, length_s: own.length_s || null, judged_rpm: own.rpm || null };
        const place = "start_s" in where ? where : judged;
        draw(await plotsOf({ plot: own.channel, found, ...place }), own);
      }
      fill(status);
    } catch (error) {
      fill(status, problem(error, open));
    }
    isBusy = false;
  }

  draw(first, channel);
  const label = (each) => joined(each.channel, ...new Set(each.findings.map(({ fault }) => words(fault))));
  const options = channels.map((each, place) => [String(place), label(each)]);
  const onchange = ({ target }) => ((channel = channels[target.value]), open());
  const picker = channels.length > 1 && select("Channel", "plotted", options, { onchange });
  return card("Evidence", [h("div.overlaid", status), body], picker);
}
