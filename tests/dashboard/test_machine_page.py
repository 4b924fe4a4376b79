"""The machine's page: its train and the editor of that, two dates overlaid, and limits set on the plots."""

import re
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from tests.dashboard.plotted import PlottedFigure
from tests.waveforms import impacts, noise, tone

SHAFTS = {
    "motor": {"bearings": {"de": "6205", "nde": {"designation": "Own", "orders": [3.05, 4.95, 1.99, 0.38]}}},
    "carrier": {"driven_by": "motor", "planetary": {"sun": 21, "planet": 39, "ring": 99, "planets": 3}},
    "fan": {"driven_by": "motor", "belt": {"pulleys_mm": [100, 200], "toothed": True}, "blades": 8},
}


def declared(server, asset):
    return server.api.get(f"/v1/assets/{asset}").json()


def test_the_train_shows_each_finding_in_place_and_is_edited_beside_a_colleague(tab, server):
    sensors = {"motor_de": {"unit": "g", "shaft": "motor"}, "fan_de": {"unit": "g", "shaft": "fan"}}
    server.declare("drawn", rpm=1770, shafts=SHAFTS, sensors=sensors)
    server.post("drawn", impacts(3.585 * 29.5, seconds=4) + noise(seconds=4), 12_000, sensor="motor_de")
    server.wait_for("/v1/alarms", asset="drawn")
    page = tab.sign_in()
    tab.visit("/assets/drawn")
    motor, fan = (page.get_by_role("group", name=f"Shaft {name}") for name in ("motor", "fan"))
    expect(motor.get_by_role("link", name="Bearing outer race")).to_have_attribute(
        "href", re.compile("#/alarms/")
    )
    expect(motor.locator("svg > g:is(.minor, .moderate, .major, .critical) text")).to_have_text(
        ["de", "motor_de"]
    )
    expect(fan).to_contain_text(re.compile("885 rpm.*8 blades.*Sensor fan_deNo data yet"))
    tab.press("All sensors")
    expect(page.get_by_role("row", name="Sensor fan_de")).to_contain_text("Not checked")
    expect(page.get_by_role("row", name="Bearing motor_de · x").first).to_contain_text(
        re.compile(r"\d% past")
    )

    before = declared(server, "drawn")
    tab.press("Edit the train")
    tab.press("Save train")
    expect(page.get_by_role("button", name="Edit the train")).to_be_visible()
    assert declared(server, "drawn") == before

    tab.press("Edit the train")
    page.get_by_label("Shaft name").first.fill("drive")
    page.get_by_label("Driven pulley (mm)").fill("300")
    expect(fan).to_contain_text("590 rpm")
    server.declare("drawn", rpm=1770, shafts=SHAFTS, sensors=sensors, site="Kiln")
    tab.press("Save train")
    expect(page.locator(".problem")).to_contain_text("Kiln")
    assert "412" in tab.errors.pop()
    tab.press("Save train")
    expect(page.get_by_role("group", name="Shaft drive")).to_contain_text("Sensor motor_de")
    after = declared(server, "drawn")
    assert (after["site"], after["shafts"]["drive"]) == ("Kiln", before["shafts"]["motor"])
    assert after["shafts"]["carrier"] == before["shafts"]["carrier"] | {"driven_by": "drive"}
    assert after["shafts"]["fan"]["belt"] == before["shafts"]["fan"]["belt"] | {"pulleys_mm": [100, 300]}


def test_a_train_that_its_sensors_declare_gets_another_shaft(tab, server):
    server.declare("grown", rpm=1500, sensors={"de": {"bearing": "6205"}, "slow": {"rpm": 750}})
    page = tab.sign_in()
    tab.visit("/assets/grown?edit=train")
    tab.press("Add a shaft")
    page.get_by_label("Shaft name").last.fill("mill")
    page.get_by_label("Through").last.select_option("gear")
    page.get_by_label("Driving teeth").fill("20")
    page.get_by_label("Driven teeth").fill("60")
    tab.visit("/alarms")
    tab.visit("/assets/grown")
    tab.press("Save train")
    expect(page.get_by_role("button", name="Edit the train")).to_be_visible()
    expect(page.get_by_role("group", name="Shaft mill")).to_contain_text("250 rpm")
    sensors = declared(server, "grown")["sensors"]
    assert (sensors["de"]["bearing"], sensors["slow"]["shaft"], "rpm" in sensors["slow"]) == (
        "6205",
        "shaft_2",
        False,
    )


def test_dates_are_overlaid_and_bands_and_limits_are_set_on_the_plots(tab, server):
    server.declare("banded", rpm=1800, sensors={"de": {"unit": "mm/s"}})
    times = [datetime.now(UTC).replace(microsecond=0) - timedelta(hours=hours) for hours in (6, 4, 2, 0.1)]

    def post(time, peak):
        samples = tone(30, 1) + tone(150, peak) + noise()
        assert server.post("banded", samples, 12_000, start=time.isoformat()).status_code == 202

    for time, peak in zip(times, (1, 1.5, 2), strict=False):
        post(time, peak)
    page = tab.sign_in()
    tab.visit("/assets/banded")
    spectrum, trend = PlottedFigure(page, "Spectrum"), PlottedFigure(page, "Indicator")
    page.get_by_label("Compare with").select_option(index=1)
    expect(page.locator(".legend .reference")).not_to_contain_text("Healthy")
    spectrum.points()
    tops = spectrum.canvas.evaluate("({data}) => data.map(({y}) => Math.max(...y))")
    assert tops == pytest.approx([1.5, 2], rel=0.01)

    tab.press("Orders")
    tab.press("Set a band")
    spectrum.drag(4.5, 5.5)
    expect(page.get_by_role("dialog")).to_contain_text("reads 1.41 mm/s RMS")
    page.get_by_label("Band name").fill("vane")
    page.get_by_label("Major").fill("1.6")
    tab.press("Save band")
    expect(spectrum.canvas.get_by_text("vane")).to_be_visible()

    page.get_by_label("Show").select_option("x/rms")
    expect(trend.canvas).to_have_accessible_name(re.compile("x: RMS"))
    tab.press("Set limits")
    expect(page.get_by_role("spinbutton", name="Moderate")).to_be_visible()
    trend.click(y=2.5)
    tab.press("Save limits")
    expect(page.get_by_role("button", name="Set limits")).to_be_visible()
    expect(trend.canvas.get_by_text("Moderate")).to_be_visible()
    sensor = declared(server, "banded")["sensors"]["de"]
    assert sensor["bands"] == {"vane": {"orders": pytest.approx([4.5, 5.5], abs=0.03), "unit": "mm/s"}}
    assert {each["of"]: each["above"] for each in sensor["limits"]} == {
        "vane": {"major": 1.6},
        "x/rms": {"moderate": pytest.approx(2.5, abs=0.05)},
    }
    post(times[-1], 3)
    checks = {
        each["check"]: each["outcome"] for each in server.api.get("/v1/assets/banded/checks").json()["items"]
    }
    assert (checks["limit:vane"], checks["limit:x/rms"]) == ("failed", "passed")

    tab.press("Remove vane")
    tab.press("Remove")
    expect(spectrum.canvas.get_by_text("vane")).to_have_count(0)
    assert [each["of"] for each in declared(server, "banded")["sensors"]["de"]["limits"]] == ["x/rms"]

    with page.expect_request("**/export?*") as exported:
        tab.press("Export CSV")
    query = parse_qs(urlsplit(exported.value.url).query)
    start, end = (datetime.fromisoformat(query[name][0]) for name in ("start", "end"))
    assert (query["sensor"], end - start) == (["de"], timedelta(days=1))
    assert start < times[0] < times[2] < end


def test_a_bands_limits_follow_its_name_and_a_colleagues_levels_stay(tab, server):
    def declare(*limits):
        sensor = {"unit": "mm/s", "bands": {"vane": {"hz": [140, 160]}}, "limits": limits}
        server.declare("renamed", rpm=1800, sensors={"de": sensor})

    def limits():
        return {each["of"]: each["above"] for each in declared(server, "renamed")["sensors"]["de"]["limits"]}

    declare({"of": "vane", "above": {"major": 9}}, {"of": "x/vane", "above": {"moderate": 3}})
    server.post("renamed", tone(150, 1) + noise(), 12_000)
    page = tab.sign_in()
    tab.visit("/assets/renamed")
    expect(page.locator("span.band")).to_contain_text("moderate over 3")
    tab.press("Edit vane")
    page.get_by_role("dialog").get_by_label("Moderate").fill("4")
    declare({"of": "vane", "above": {"major": 8}}, {"of": "x/vane", "above": {"moderate": 3, "critical": 7}})
    tab.press("Save band")
    expect(page.locator(".problem")).to_contain_text("changed by admin")
    tab.expect_refusals(412)
    tab.press("Save band")
    expect(page.locator("span.band")).to_contain_text("moderate over 4")
    assert limits() == {"vane": {"major": 8}, "x/vane": {"moderate": 4, "critical": 7}}

    tab.press("Edit vane")
    page.get_by_label("Band name").fill("blade")
    tab.press("Save band")
    tab.press("Remove blade")
    assert limits().keys() == {"blade", "x/blade"}
    expect(page.get_by_role("dialog")).to_contain_text("Remove the band blade?")
    tab.press("Remove")
    expect(page.locator("span.band")).to_have_count(0)
    assert limits() == {}
