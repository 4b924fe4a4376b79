"""The report on one recording: the verdict, what to do, and the plots that prove it."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath

import numpy as np

from stethos_common.assessments import Assessment
from stethos_common.checks import Outcome
from stethos_common.clock import SECOND_US
from stethos_common.windows import Window
from stethos_diagnosis.summary import Diagnosis
from stethos_report.evidence_plots import Plot, channel_sections
from stethos_report.figures import drawing
from stethos_report.page import render_page
from stethos_report.recording import DiagnosedSource
from stethos_report.wording import LIKELY_CAUSE, caveat, conclusions, indicator_label

# With fewer windows there is no trend to see.
FEWEST_FOR_TREND = 12
CHANNELS_PER_TABLE = 6
_OUTCOME_ORDER = (Outcome.FAILED, Outcome.NOT_CHECKED, Outcome.PASSED)
_TIME_UNITS = (("days", 86_400), ("h", 3600), ("min", 60), ("s", 1))
# A recording's `peak` is the median of its windows' peaks.
_RENAMED = {"peak": "usual_peak"}


def render(diagnosis: Diagnosis, recording: DiagnosedSource) -> str:
    findings, window = diagnosis.findings, diagnosis.window
    channel = next((each.channel for each in findings if each.channel in diagnosis.indicators), None)
    sections, unplotted = channel_sections(diagnosis, recording)
    name = PurePath(diagnosis.file).name if diagnosis.file else "a recording"
    return render_page(
        "diagnosis.html",
        title=f"Diagnosis of {name}",
        verdict=diagnosis.to_dict(),
        rank=diagnosis.severity.rank if diagnosis.severity else None,
        conclusions=conclusions(
            diagnosis.severity,
            diagnosis.state,
            [each.fault for each in findings],
            has_sensor_problem=bool(diagnosis.sensor_problems),
        ),
        caveat=caveat(diagnosis.state, diagnosis.coverage, diagnosis.checks),
        likely_cause=LIKELY_CAUSE,
        settings=recording.settings(diagnosis),
        checks=sorted(diagnosis.checks, key=lambda check: _OUTCOME_ORDER.index(check.outcome)),
        sections=sections,
        unplotted=unplotted,
        trends=list(_trends(diagnosis.history, channel, window)),
        tables=list(_tables(diagnosis.indicators, window)),
    )


def _trends(history: Sequence[Assessment], channel: str | None, window: Window | None) -> Iterator[Plot]:
    shown = next((each for each in history if channel in each.indicators), history[-1] if history else None)
    history = [each for each in history if shown and each.sensor == shown.sensor]
    if len(history) < FEWEST_FOR_TREND:
        return
    seconds = np.array([each.time_us - history[0].time_us for each in history]) / SECOND_US
    unit, unit_s = next((each for each in _TIME_UNITS if seconds[-1] >= 3 * each[1]), _TIME_UNITS[-1])
    channel = channel or next((name for each in history for name in each.indicators), None)
    measured = [each.indicators.get(channel or "", {}) for each in history]
    channel_unit = next(
        (each.unit for each in (window.channels if window else ()) if each.name == channel), ""
    )
    series = {"Health (of 100)": [each.health for each in history]}
    for name in list(dict.fromkeys(name for values in measured for name in values))[:1]:
        series[f"{channel}: {indicator_label(name, channel_unit)}"] = [
            values.get(name) for values in measured
        ]
    series = {label: values for label, values in series.items() if any(each is not None for each in values)}
    if not series:
        return
    with drawing(height_in=1.9, columns=len(series)) as chart:
        for axes, (label, values) in zip(chart.axes, series.items(), strict=True):
            axes.plot(seconds / unit_s, np.array(values, float))
            axes.set(xlabel=f"Time from the start ({unit})", ylabel=label)
            if label.startswith("Health"):
                axes.set_ylim(0, 102)
        caption = "Over the whole recording."
        svg = chart.svg(caption)
    yield Plot(caption, svg)


def _tables(
    indicators: Mapping[str, Mapping[str, float]], window: Window | None
) -> Iterator[tuple[list[str], dict[str, list[float | None]]]]:
    """The column names and the labelled rows of each table. Channels that share a unit share a table."""
    units = {channel.name: channel.unit for channel in window.channels} if window else {}
    for unit in dict.fromkeys(units.get(channel, "") for channel in indicators):
        alike = [channel for channel in indicators if units.get(channel, "") == unit]
        for start in range(0, len(alike), CHANNELS_PER_TABLE):
            channels = alike[start : start + CHANNELS_PER_TABLE]
            measured = dict.fromkeys(name for channel in channels for name in indicators[channel])
            names = sorted(measured, key=lambda name: name != "highest_peak")
            yield (
                channels,
                {
                    indicator_label(_RENAMED.get(name, name), unit): [
                        indicators[channel].get(name) for channel in channels
                    ]
                    for name in names
                },
            )
