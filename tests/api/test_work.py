import csv
import io
import re

import pytest
from typer.testing import CliRunner

from stethos.cli import app
from stethos_common.clock import DAY_US
from stethos_common.summaries import Rollup
from stethos_store import rollups
from tests.plant_alarms import alarm_of, shake, stand

MARKUP = "<script>=1+1</script>"


def sections(html):
    """The text under each heading."""
    parts = re.split(r"<h2>(.*?)</h2>", re.sub(r"</?a\b[^>]*>", "", html))
    text = [" ".join(re.sub(r"<[^>]*>", " ", part).split()) for part in parts]
    return dict(zip(text[1::2], text[2::2], strict=True))


@pytest.fixture
def week(plant, clock):
    """Each machine is named for what becomes of it."""
    alarm_of(plant, "older", 9, site="North")
    alarm_of(plant, "steady", 9, site="North")
    clock.advance(days=8)
    shake(plant, "older", 30)
    new = alarm_of(plant, "new", name=MARKUP, site="South", criticality="high")
    plant.api.put(f"/v1/alarms/{new['id']}/work-order", json={"work_order": "=WO-9"})
    clock.advance(minutes=30)
    plant.api.post(f"/v1/alarms/{new['id']}/acknowledge")
    record = {"action": "Balanced", "repair_hours": 2.5, "downtime_hours": 4, "cost": 1200}
    plant.api.post(f"/v1/alarms/{alarm_of(plant, 'mended')['id']}/close", json=record)
    shake(plant, "mended", 1)
    plant.api.post(f"/v1/alarms/{alarm_of(plant, 'doubted')['id']}/feedback", json={"verdict": "false_alarm"})
    plant.declare("unheard")
    plant.api.post("/v1/maintenance/records", json={"asset": "unheard", "time": clock.now(days=-2)})
    return plant


def test_the_report_tells_the_week(week):
    html = week.api.get("/v1/report").text
    assert "<script" not in html
    said = sections(html)
    named = {
        title: {name for name in ("older", "steady", "=1+1", "mended", "doubted", "unheard") if name in text}
        for title, text in said.items()
    }
    assert named["What needs work"] == {"older", "steady", "=1+1"}
    assert named["What got worse"] == {"older", "=1+1", "mended"}
    assert named["What was repaired"] == {"mended", "unheard"}
    assert "Balanced 2.5 h 4 h 1,200 Failures that raised no alarm" in said["What was repaired"]
    for gap in ("unheard Sensor de has never sent", "steady Sensor de has stopped", "muted as a false alarm"):
        assert gap in said["What is not being watched"]
    assert "Called false 1" in said["Alarms"] and "acknowledge 30 min" in said["Alarms"]
    assert "Failures 2 With no alarm 1 Mean time to repair 2.5 h" in said["Failures and repairs"]


def test_a_site_a_period_and_a_limited_key_narrow_it(week, clock):
    assert "older" not in week.api.get("/v1/report", params={"site": "south"}).text
    earlier = week.api.get("/v1/report", params={"end": clock.now(days=-7), "time_zone": "Asia/Tokyo"}).text
    assert "steady" in sections(earlier)["What got worse"] and "Asia/Tokyo" in earlier
    assert "No repair" in sections(earlier)["What was repaired"]
    key = week.api.post("/v1/keys", json={"name": "k", "role": "viewer", "assets": ["steady"]}).json()["key"]
    for route in ("/v1/report", "/v1/work"):
        text = week.api.get(route, headers={"Authorization": f"Bearer {key}"}).text
        assert "steady" in text and "older" not in text and "mended" not in text
    for wrong, cause in [
        ({"start": clock.now(days=1)}, "start before"),
        ({"time_zone": "Mars"}, "unknown time zone"),
        ({"site": "East"}, "North, South"),
    ]:
        assert cause in week.api.get("/v1/report", params=wrong).json()["detail"]


def test_the_export_is_the_list_and_the_command_writes_the_report(week, tmp_path):
    items = week.api.get("/v1/work").json()["items"]
    text = week.api.get("/v1/work", params={"format": "csv"}).content.decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [row["alarm_id"] for row in rows] == [item["alarm_id"] for item in items]
    assert rows[0]["asset"] == "older" and "'=WO-9" in [row["work_order"] for row in rows]

    CliRunner().invoke(
        app, ["report", str(tmp_path / "r.html"), "--data", str(week.folder)], catch_exceptions=False
    )
    assert sections((tmp_path / "r.html").read_text()) == sections(week.api.get("/v1/report").text)


def test_a_machine_that_stands_at_the_weekend_still_shows_its_loss_of_health(plant, clock):
    plant.declare("fan", rpm=1800, sensors={"de": {"unit": "g"}})
    stand(plant, "fan")
    with plant.database.write() as connection:
        for days, health in ((10, 98), (3, 81)):
            start_us, extremes = clock.now_us() - days * DAY_US, {"health": (health, health)}
            rollups.add(connection, [Rollup(asset="fan", sensor="de", start_us=start_us, extremes=extremes)])
    html = plant.api.get("/v1/report").text
    assert "fan de 98 81" in sections(html)["What got worse"]
    assert "<dt>Machines that got worse</dt><dd>1</dd>" in html


def test_the_time_between_failures_is_not_that_of_one_bad_week(plant, clock):
    plant.declare("fan")
    for days in (-41, -2, -1):
        plant.api.post("/v1/maintenance/records", json={"asset": "fan", "time": clock.now(days=days)})
    said = sections(plant.api.get("/v1/report").text)["Failures and repairs"]
    assert "Failures 2 " in said and "between failures 20 days" in said
