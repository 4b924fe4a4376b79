// A verdict on a file that is dropped on the page.

import { items, request, send } from "../api.js";
import { download, fill, h } from "../dom.js";
import { number, printedUnit, span, words } from "../format.js";
import { adviceList } from "../parts/advice.js";
import { conditionBadge } from "../parts/badges.js";
import { caveat, checkTable } from "../parts/checks.js";
import { fileFields, inFieldWords } from "../parts/file-fields.js";
import { filePlots } from "../parts/file-plots.js";
import { findingList, headlineFacts, measurements } from "../parts/findings.js";
import { action, form, tell } from "../parts/forms.js";
import { card, facts, heading } from "../parts/layout.js";
import { loading } from "../parts/states.js";
import { preloadPlotly } from "../plots/plot.js";

// The server's limit. Past it a browser reports a broken link, and not the server's reason.
const LARGEST_MIB = 64;
const UNJUDGED = { stopped: "The machine stands still", sensor_fault: "The sensor is faulty" };

function highestPeak({ indicators, channels }) {
  const peakOf = ({ channel }) => indicators[channel]?.highest_peak ?? -1;
  const alike = channels.filter(({ unit }) => unit === channels[0].unit);
  const [loudest] = alike.toSorted((a, b) => peakOf(b) - peakOf(a));
  if (!loudest || peakOf(loudest) < 0) return null;
  return `${number(peakOf(loudest))} ${printedUnit(loudest.unit)}${channels.length > 1 ? ` on ${loudest.channel}` : ""}`;
}

function result(verdict, { baseline, saveReport, plotsOf }) {
  const faults = [...new Set(verdict.findings.map((finding) => words(finding.fault)))].join(", ");
  const title =
    faults ||
    (verdict.severity ? "No fault found" : (UNJUDGED[verdict.state] ?? "Too little could be checked to tell"));
  const missing = caveat(verdict);
  const checks = verdict.checks.map((each) => ({ ...each, reason: each.reason && inFieldWords(each.reason) }));
  const unitOf = (channel) => verdict.channels.find((each) => each.channel === channel)?.unit;
  const summary = h(
    `section.card.verdict.${missing && verdict.severity === "normal" ? "partial" : (verdict.severity ?? "unjudged")}`,
    { tabindex: -1 },
    h(
      "header",
      h("div.actions", conditionBadge(verdict), h("h2", title)),
      action("button", "Download the report", saveReport),
    ),
    missing && h("p.caveat.strong", missing),
    facts({
      File: verdict.file,
      Length: verdict.duration_s < 90 ? `${number(verdict.duration_s)} s` : span(verdict.duration_s),
      ...headlineFacts(verdict),
      "Highest peak": highestPeak(verdict),
    }),
    facts({ ...verdict.settings, Baseline: baseline }),
    findingList({ ...verdict, notes: verdict.notes.map(inFieldWords) }),
    checks.length > 0 && h("details", h("summary", "All checks"), checkTable(checks)),
    measurements(verdict.indicators, unitOf),
  );
  const details = [
    verdict.plots.length > 0 && filePlots(verdict, plotsOf),
    verdict.advice.length > 0 && card("Likely causes, and what to do", adviceList(verdict.advice)),
  ];
  return [summary, h(details.every(Boolean) ? "div.columns" : "div.stack", details)];
}

let dropped = null;

/** Hands over a file that was dropped anywhere on the dashboard. */
export function takeFile(file) {
  dropped = file;
  if (!dispatchEvent(new Event("filedropped", { cancelable: true }))) return;
  location.hash = "#/diagnose";
}

export default async function diagnose() {
  preloadPlotly(0);
  const [name, answer] = [h("b.lead", "Drop a recording here, or choose one"), h("div.region")];
  let file = null;

  async function submit() {
    if (!file) throw new Error("choose a file first");
    const [given, healthy] = fields.read();
    // The server takes the two as one body.
    const [body, query] = [healthy ? new Blob([file, healthy]) : file, { ...given, name: file.name }];
    if (body.size > LARGEST_MIB * 2 ** 20) {
      const what = healthy ? `${file.name} and its baseline are` : `${file.name} is`;
      throw new Error(
        `${what} over ${LARGEST_MIB} MiB: choose a shorter recording, or use the command stethos diagnose`,
      );
    }
    async function saveReport() {
      const response = await request("POST", "v1/diagnose", { body, query: { ...query, answer: "report" } });
      download(`${query.name}.html`, await response.blob());
    }
    const plotsOf = (part) => send("POST", "v1/diagnose/plots", body, { ...query, ...part });
    fill(answer, card(null, loading(`Diagnosing ${query.name}…`)));
    try {
      const verdict = await send("POST", "v1/diagnose", body, { ...query, answer: "plots" });
      fill(answer, result(verdict, { baseline: healthy?.name, saveReport, plotsOf }));
      answer.firstChild.focus();
    } catch (error) {
      fill(answer);
      fields.reveal(error.message);
      throw new Error(inFieldWords(error.message));
    }
  }

  function take(chosen) {
    if (element.ariaBusy) return tell("One file at a time", h("p", `${file.name} is still being diagnosed.`));
    fields.turnToAnotherFile();
    file = chosen;
    fill(name, file.name);
    element.requestSubmit();
  }

  function ondropped(event) {
    if (!element.isConnected) return removeEventListener("filedropped", ondropped);
    event.preventDefault();
    take(dropped);
    dropped = null;
  }

  function onchange({ target }) {
    if (target.files[0]) take(target.files[0]);
    // Otherwise the same file, once mended, could not be chosen again.
    target.value = "";
  }

  const chooser = h("input", { type: "file", onchange });
  const zone = h(
    "label.drop",
    chooser,
    name,
    h("span.small", "CSV, Excel, Parquet, MAT, WAV, TDMS, LVM, UFF, HDF5 or NPY"),
  );
  const fields = fileFields((await items("v1/bearings")).map((each) => each.designation));
  const element = form([zone, fields.content], "Diagnose", submit);
  addEventListener("filedropped", ondropped);
  if (dropped) setTimeout(() => dispatchEvent(new Event("filedropped", { cancelable: true })));
  return [
    heading("Diagnose a file", { below: "Vibration or motor current. The file is not kept." }),
    card(null, element),
    answer,
  ];
}
