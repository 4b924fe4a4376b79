"""The plots that prove a diagnosis: each channel with the cursors of its own faults."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from stethos_common.sent_spectra import TO_RMS
from stethos_common.units import Quantity
from stethos_diagnosis.summary import Diagnosis
from stethos_report.excerpts import Excerpt, Wanted
from stethos_report.figures import ACCENT, MUTED, drawing
from stethos_report.framing import Frame, extreme_places, frame, waveform_close_s
from stethos_report.recording import ChannelEvidence, DiagnosedSource, evidence_by_channel
from stethos_report.timeline import rms
from stethos_report.wording import printed_unit, words
from stethos_signals.curves import Curve, motions
from stethos_signals.plots import ChannelPlots, phases_of

# Twice what a printed page resolves.
PLOTTED_POINTS = 3000
DECADES = 5
LISTED_LINES = 5
# Each takes half a page. A channel with a finding is always plotted.
MOST_QUIET_CHANNELS = 12
# A peak this many times the excerpt's highest is a knock, which gets a plot of its own.
KNOCK_RATIO = 2.0
KNOCK_LENGTH_S = 1.0


class Plot(NamedTuple):
    caption: str
    svg: Markup
    lines: tuple[dict[str, str], ...] = ()
    """The tallest lines of a spectrum: a row for each, by column."""


class ChannelSection(NamedTuple):
    title: str
    plots: list[Plot]


def channel_sections(
    diagnosis: Diagnosis, recording: DiagnosedSource
) -> tuple[list[ChannelSection], list[str]]:
    """The sections, and the names of the channels that were left out."""
    evidence = evidence_by_channel(diagnosis)
    count = sum(bool(each.findings) for each in evidence) + MOST_QUIET_CHANNELS
    shown = recording.clearest(evidence[:count])
    # Single impacts cannot be told apart in a waveform of ten seconds.
    briefs = [excerpt.window_at(each.start_s) for each, (excerpt, _) in zip(evidence, shown, strict=False)]
    knocks = recording.excerpts([knock for brief in briefs if (knock := _knock_outside(brief))])
    sections: list[ChannelSection] = []
    drawn: set[str] = set()
    for each, (excerpt, plots), brief in zip(evidence, shown, briefs, strict=False):
        own_knocks = [knock for knock in knocks if knock.channel == each.channel]
        is_telling = bool(each.findings or own_knocks or not sections)
        figures = list(_spectra(each, excerpt, plots, with_envelope=is_telling))
        # The phases of a motor share one waveform.
        if is_telling and excerpt.window.length and (own_knocks or each.channel not in drawn):
            drawn |= {channel.name for channel in excerpt.window.channels}
            figures.append(_waveform(brief, plots, "Waveform"))
            if len(excerpt.timeline.spans) > 1:
                figures.append(_timeline(excerpt, plots.channel.unit))
        figures += [_waveform(knock, plots, "The highest peak") for knock in own_knocks]
        faults = ", ".join(dict.fromkeys(words(finding.fault).lower() for finding in each.findings))
        sections.append(ChannelSection(f"Channel {each.channel}{': ' * bool(faults)}{faults}", figures))
    return [each for each in sections if each.plots], [each.channel for each in evidence[count:]]


def _knock_outside(excerpt: Excerpt) -> Wanted | None:
    end_s = excerpt.start_s + excerpt.length_s
    inside = [
        span.peak for span in excerpt.timeline.spans if span.end_s > excerpt.start_s and span.start_s < end_s
    ]
    if not inside or excerpt.timeline.loudest.peak <= KNOCK_RATIO * max(inside):
        return None
    return Wanted(excerpt.channel, excerpt.timeline.loudest.peak_s - KNOCK_LENGTH_S / 2, KNOCK_LENGTH_S)


def _seconds(excerpt: Excerpt, length_s: float | None = None) -> str:
    start_s, end_s = excerpt.start_s, excerpt.start_s + (length_s or excerpt.length_s)
    return f"from {round(start_s, 2):.10g} s to {round(end_s, 2):.10g} s"


def _spectra(
    evidence: ChannelEvidence, excerpt: Excerpt, plots: ChannelPlots, *, with_envelope: bool
) -> Iterator[Plot]:
    curves = [("Spectrum", "", plots.spectrum)]
    if with_envelope or not plots.spectrum:
        envelope = ("Envelope spectrum", " A peak is a rate at which impacts repeat.", plots.envelope)
        curves.insert(0 if any(each.fault.startswith("bearing") for each in evidence.found) else 1, envelope)
    origin = "as it was stored" if excerpt.window.spectrum else _seconds(excerpt)
    for title, meaning, curve in curves:
        if curve is None:
            continue
        is_marked = any(cursor.is_found for cursor in curve.cursors)
        key = " Solid lines mark where the fault found must show." if is_marked else ""
        spacing = f"with lines {curve.resolution_hz:.3g} Hz apart"
        caption = f"{title} of {evidence.channel}, {origin}, {spacing}.{meaning}{key}"
        is_spectrum = curve is plots.spectrum
        framed = frame(curve, plots.rpm, must_show_fault=is_spectrum and bool(evidence.findings))
        top_hz = framed.close_hz if framed.close_hz and framed.opens_close else float(curve.frequency_hz[-1])
        lines = _lines(curve, top_hz, plots.rpm) if is_spectrum else ()
        yield Plot(caption, _curve(curve, framed, top_hz, caption), lines)


def _lines(curve: Curve, top_hz: float, rpm: float | None) -> tuple[dict[str, str], ...]:
    """Those that are plotted, after the tallest of all."""
    unit, rows = printed_unit(curve.unit), []
    velocities = [
        each for each in motions(curve.unit) if each.quantity is Quantity.VELOCITY and each.exponent
    ]
    for hz, peak in dict.fromkeys([*curve.tallest_lines(1), *curve.tallest_lines(LISTED_LINES, top_hz)]):
        row = {"Tallest lines (Hz)": f"{hz:.2f}", "CPM": f"{60 * hz:,.0f}"}
        if rpm:
            row["Orders"] = f"{60 * hz / rpm:.3f}"
        row |= {f"{unit} peak": f"{peak:.4g}", f"{unit} RMS": f"{TO_RMS['peak'] * peak:.4g}"}
        rows.append(
            row | {f"{each.unit} RMS": f"{TO_RMS['peak'] * each.of(hz, peak):.4g}" for each in velocities}
        )
    return tuple(rows)


def _curve(curve: Curve, framed: Frame, top_hz: float, caption: str) -> Markup:
    places = extreme_places(curve.amplitude[curve.frequency_hz <= top_hz], PLOTTED_POINTS)
    unit = printed_unit(curve.unit) + " peak" * (curve.unit != "%")
    with drawing(height_in=2.3) as chart:
        axes = chart.axes[0]
        axes.plot(curve.frequency_hz[places], curve.amplitude[places], zorder=3)
        axes.set(xlabel="Frequency (Hz)", ylabel=f"{framed.quantity} ({unit})")
        if framed.is_logarithmic:
            axes.set_yscale("log")
            axes.set_ylim(bottom=curve.amplitude.max() / 10**DECADES)
            axes.yaxis.set_major_formatter("{x:g}")
        else:
            axes.set_ylim(bottom=0)
        axes.grid(axis="x", visible=False)
        labelled: list[float] = []
        for cursor in sorted(curve.cursors, key=lambda each: not each.is_found):
            # A label is about a sixtieth of the plot wide.
            crowded = any(abs(cursor.frequency_hz - other) < top_hz / 60 for other in labelled)
            if crowded or cursor.frequency_hz > top_hz:
                continue
            labelled.append(cursor.frequency_hz)
            colour, style = (ACCENT, "-") if cursor.is_found else (MUTED, ":")
            axes.axvline(cursor.frequency_hz, color=colour, linestyle=style, linewidth=0.6, alpha=0.7)
            axes.text(
                cursor.frequency_hz,
                1.02,
                cursor.label,
                transform=axes.get_xaxis_transform(),
                color=colour,
                fontsize=6.5,
                rotation=90,
                ha="center",
                va="bottom",
            )
        return chart.svg(caption)


def _waveform(excerpt: Excerpt, plots: ChannelPlots, title: str) -> Plot:
    window = excerpt.window
    phases, close_s = phases_of(window.channels, plots.channel), waveform_close_s(plots, excerpt.length_s)
    names = ", ".join(channel.name for channel in phases)
    caption = f"{title} of {names}, {_seconds(excerpt, close_s)}, sampled at {window.sample_rate_hz:,.0f} Hz."
    with drawing(height_in=1.9 if len(phases) > 1 else 1.6) as chart:
        axes, labels = chart.axes[0], []
        for channel in phases:
            whole = window.samples[window.channels.index(channel)]
            samples = whole[: round(close_s * window.sample_rate_hz)] if close_s else whole
            places = extreme_places(samples, PLOTTED_POINTS)
            times_s = excerpt.start_s + places / window.sample_rate_hz
            axes.plot(times_s, samples[places], linewidth=0.9 if close_s else 0.5)
            labels.append(f"{channel.name}: {rms(whole):.3g} {printed_unit(channel.unit)} RMS")
        if len(phases) > 1:
            chart.figure.legend(axes.lines, labels, loc="outside upper center", ncols=3)
        axes.set(xlabel="Time (s)", ylabel=f"Amplitude ({printed_unit(plots.channel.unit)})")
        return Plot(caption, chart.svg(caption))


def _timeline(excerpt: Excerpt, unit: str) -> Plot:
    spans, loudest = excerpt.timeline.spans, excerpt.timeline.loudest
    caption = (
        f"Level of {excerpt.channel} through the whole recording. Its highest peak is {loudest.peak:.3g} "
        f"{printed_unit(unit)}, at {loudest.peak_s:.2f} s. The spectra are of the shaded part."
    )
    edges_s = np.array([(span.start_s, span.end_s) for span in spans]).ravel()
    with drawing(height_in=1.7) as chart:
        axes = chart.axes[0]
        axes.plot(edges_s, np.repeat([span.peak for span in spans], 2), label="Peak")
        axes.plot(edges_s, np.repeat([span.rms for span in spans], 2), label="RMS")
        axes.axvspan(
            excerpt.start_s, excerpt.start_s + excerpt.length_s, color=MUTED, alpha=0.12, linewidth=0
        )
        axes.set(
            xlabel="Time (s)", ylabel=f"Level ({printed_unit(unit)})", ylim=(0, 1.08 * loudest.peak or 1)
        )
        chart.figure.legend(loc="outside upper center", ncols=2)
        return Plot(caption, chart.svg(caption))
