"""What to plot of a diagnosed recording, for the report and the dashboard alike."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from stethos_common.assessments import Finding
from stethos_common.clock import SECOND_US
from stethos_common.trains import Bearing
from stethos_common.units import UNITS, Quantity
from stethos_diagnosis.summary import Diagnosis
from stethos_files import inputs
from stethos_files.flags import Flags
from stethos_files.manifests import ManifestRow
from stethos_report.excerpts import Excerpt, Wanted, excerpts
from stethos_report.wording import printed_unit
from stethos_signals.cursors import FoundFault
from stethos_signals.plots import ChannelPlots, channel_plots

# A fault's line that loses more than this in a long excerpt is smeared by a changing speed, or is brief.
LEAST_KEPT_HEIGHT = 0.5
# A fault's line is looked for within this share of its frequency.
LINE_REACH = 0.02


class ChannelEvidence(NamedTuple):
    """What one channel shows, and where."""

    channel: str
    findings: tuple[Finding, ...]
    start_s: float
    rpm: float | None
    """The speed that it was judged at there."""

    @property
    def found(self) -> list[FoundFault]:
        return [FoundFault(each.fault, each.shaft) for each in self.findings]


def evidence_by_channel(diagnosis: Diagnosis) -> list[ChannelEvidence]:
    """One for each channel of a waveform. Those of the findings come first, in the findings' order."""
    window, history = diagnosis.window, diagnosis.history
    if window is None:
        return []
    measured = (name for name, values in diagnosis.indicators.items() if "rms" in values)
    names = list(dict.fromkeys([*(channel.name for channel in window.channels), *measured]))
    shown: dict[str, list[tuple[Finding, int]]] = {}
    for finding, time_us in zip(diagnosis.findings, diagnosis.finding_times_us, strict=True):
        # A finding on a motor's phases joins their names with `+`.
        own = [finding.channel] if finding.channel in names else (finding.channel or names[0]).split("+")
        for name in names:
            if name in own and time_us is not None:
                shown.setdefault(name, []).append((finding, time_us))
    found = []
    for name in dict.fromkeys([*shown, *names]):
        findings = tuple(finding for finding, _ in shown.get(name, ()))
        time_us = shown[name][0][1] if findings else window.start_us
        judged = [each for each in history if name in each.indicators and each.time_us <= time_us]
        start_s = (time_us - diagnosis.start_us) / SECOND_US
        found.append(ChannelEvidence(name, findings, start_s, judged[-1].rpm if judged else None))
    return found


class DiagnosedSource:
    """Whatever `diagnose` was given, with the same flags."""

    def __init__(self, source: Any, flags: Flags) -> None:
        self._source = source
        self._flags = flags.over(source.flags) if isinstance(source, ManifestRow) else flags

    def excerpts(self, wanted: Sequence[Wanted]) -> list[Excerpt]:
        return excerpts(inputs.read(self._source, self._flags), wanted) if wanted else []

    def clearest(self, evidence: Sequence[ChannelEvidence]) -> list[tuple[Excerpt, ChannelPlots]]:
        """For each channel, a long excerpt, unless the window that was judged shows its fault far better."""
        long = self.excerpts([Wanted(each.channel, each.start_s) for each in evidence])
        return list(map(_clearer, evidence, long))

    def settings(self, diagnosis: Diagnosis) -> dict[str, str]:
        """What the verdict rests on besides the samples, in words. A wrong one makes it wrong."""
        window = diagnosis.window
        if window is None:
            return {}
        profile, scale = window.profile, self._flags.scale
        bearings = profile.train.shaft(profile.sensor_shaft).bearings
        designation = None if profile.shafts else self._flags.setup().sensor(window.sensor).bearing
        units = dict.fromkeys(printed_unit(channel.unit) for channel in window.channels)
        described = "; ".join(_bearing_text(each, designation) for each in bearings)
        is_current = all(UNITS[channel.unit].quantity is Quantity.CURRENT for channel in window.channels)
        settings = {
            "Bearing": None if is_current else described or "Not given",
            "Unit": ", ".join(units),
            "Scale": f"× {scale:g}" if scale else "None",
            "Sample rate": None if window.spectrum else f"{window.sample_rate_hz:,.6g} Hz",
            "Power": profile.power_kw and f"{profile.power_kw:g} kW",
            "Mounting": profile.mounting and profile.mounting.capitalize(),
            "Supply": profile.line_hz and f"{profile.line_hz:g} Hz",
        }
        return {name: text for name, text in settings.items() if text}


def _clearer(evidence: ChannelEvidence, long: Excerpt) -> tuple[Excerpt, ChannelPlots]:
    plots = channel_plots(long.window, evidence.channel, evidence.found, evidence.rpm)
    hz = evidence.findings[0].frequency_hz if evidence.findings else None
    brief = long.window_at(evidence.start_s)
    if not hz or brief is long:
        return long, plots
    judged = channel_plots(brief.window, evidence.channel, evidence.found, evidence.rpm)
    is_in_envelope = evidence.findings[0].fault.startswith("bearing")
    long_curve, judged_curve = (
        each.envelope if is_in_envelope else each.spectrum for each in (plots, judged)
    )
    long_height, judged_height = (
        curve.height(hz, LINE_REACH) if curve else 0.0 for curve in (long_curve, judged_curve)
    )
    return (long, plots) if long_height >= LEAST_KEPT_HEIGHT * judged_height else (brief, judged)


def _bearing_text(bearing: Bearing, designation: str | None) -> str:
    name, orders = bearing.designation or designation, bearing.orders
    if orders is None:
        return f"{name} (geometry unknown)" if bearing.is_rolling else "Sleeve"
    rates = f"BPFO {orders.bpfo:.3f}, BPFI {orders.bpfi:.3f}, BSF {orders.bsf:.3f}, FTF {orders.ftf:.3f}"
    return f"{name} ({rates})" if name else rates
