import numpy as np
import pytest
from msgspec.structs import replace

from stethos_common.errors import NotFound
from stethos_report import timeline
from stethos_report.excerpts import Wanted, excerpts
from tests.waveforms import window

RATE_HZ = 128


def seconds(*starts):
    """A window for each, whose samples are their own times."""
    times_s = np.arange(RATE_HZ) / RATE_HZ
    return [replace(window(start + times_s, rate_hz=RATE_HZ), start_us=start * 10**6) for start in starts]


@pytest.mark.parametrize(
    ("start_s", "length_s", "wanted"),
    [
        (0, 10, (0, 10)),
        (3.5, 1, (3.5, 1)),
        (15, 10, (10, 10)),
        (19, 60, (0, 20)),
        (50, 1, (100, 1)),
        (101, 10, (100, 3)),
        (999, 2, (101, 2)),
    ],
)
def test_an_excerpt_holds_the_moment_and_never_spans_a_gap(start_s, length_s, wanted):
    [excerpt] = excerpts(seconds(*range(20), 100, 101, 102), [Wanted("x", start_s, length_s)])
    assert (excerpt.start_s, excerpt.length_s) == wanted
    assert excerpt.window.samples[0] == pytest.approx(wanted[0] + np.arange(wanted[1] * RATE_HZ) / RATE_HZ)


@pytest.mark.parametrize("dropout", [np.nan, 0])
def test_the_usual_excerpt_leaves_out_a_second_in_which_the_sensor_failed(dropout):
    windows = seconds(*range(12))
    windows[4].samples[0, 10:100] = dropout
    found = excerpts(windows, [Wanted("x"), Wanted("x", 6), Wanted("x", 0, 10)])
    assert [(each.start_s, each.length_s) for each in found] == [(0, 4), (5, 7), (0, 10)]


def test_an_unknown_channel_is_not_found():
    with pytest.raises(NotFound, match="'w'"):
        excerpts(seconds(0), [Wanted("w")])


def test_a_long_timeline_is_thinned_without_losing_a_knock(monkeypatch):
    monkeypatch.setattr(timeline, "MOST_SPANS", 8)
    windows = seconds(*range(37))
    windows[21].samples[0, 64] += 100
    [excerpt] = excerpts(windows, [Wanted("x")])
    spans, loudest = excerpt.timeline.spans, excerpt.timeline.loudest
    assert [span.start_s for span in spans] == [0, 8, 16, 24, 32]
    assert (spans[-1].end_s, loudest.peak_s, loudest.peak) == (37, 21.5, pytest.approx(100, rel=0.01))
