from stethos_common.assessments import TimeToLimit
from stethos_common.vocabulary import State
from stethos_recorder import latest
from tests.builders import assessment


def test_a_time_to_a_limit_outlasts_a_standstill_but_not_a_repair():
    forecast = TimeToLimit(hours=90, low_hours=50, high_hours=200, indicator="x")
    stopped = {"state": State.STOPPED, "severity": None}
    shown = latest.after(latest.after(None, assessment(1, time_to_limit=forecast)), assessment(2, **stopped))
    assert shown.hours_to_limit == 90
    assert latest.after(shown, assessment(3)).hours_to_limit is None
    assert latest.after(shown, assessment(3, relearn_count=1, **stopped)).hours_to_limit is None
