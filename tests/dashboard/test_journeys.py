"""What people do in the dashboard, from start to end."""

import base64
import re
from datetime import UTC, datetime

from playwright.sync_api import expect

from stethos_signals.simulator import Machine, Operation, vibration
from tests import processes


def test_from_signing_in_to_closing_an_alarm(tab, server, outer_race):
    page = tab.page
    page.goto(tab.url)
    tab.fill(key=server.key)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Add asset").click()
    tab.fill(id="journey", name="Feed pump 7", kind="pump", rpm="1797", site="Journey site", bearing="6205")
    tab.press("Save asset")
    expect(page.locator("h1")).to_have_text("Feed pump 7")
    expect(page.get_by_text("No reading has arrived yet")).to_be_visible()

    tab.visit("/?search=journey")
    row = page.get_by_role("row", name="Feed pump 7")
    expect(row.locator(".badge")).to_have_text("No data yet")
    page.evaluate("window.neverReloaded = true")
    assert server.post("journey", outer_race, 12_000).status_code == 202
    expect(page.locator(".notice")).to_contain_text("Bearing outer race on journey")
    row.get_by_role("link", name="Bearing outer race").click()

    (alarm,) = server.items("/v1/alarms", asset="journey")
    expect(page.locator(".verdict")).to_contain_text(alarm["evidence"])
    expect(page.locator(".advice").first).to_contain_text(alarm["advice"][0]["action"])
    expect(page.locator(".path").first.locator("li")).to_have_count(len(alarm["advice"][0]["path"]))
    envelope = page.get_by_role("img", name="Envelope spectrum")
    expect(envelope.get_by_text("BPFO", exact=True)).to_be_visible()
    expect(envelope.get_by_text("Frequency (Hz)")).to_be_visible()
    tab.press("Scalogram")
    expect(page.get_by_role("img", name="Scalogram").locator("image")).to_be_attached()

    tab.press("Acknowledge")
    expect(page.locator(".heading .tag").first).to_have_text("Acknowledged")
    tab.press("Close with a record")
    page.get_by_label("Cause", exact=True).select_option(index=1)
    tab.fill(action="Replaced the bearing", repair_hours="2.5")
    tab.press("Close alarm")
    expect(page.locator(".heading .tag").first).to_have_text("Closed")
    expect(page.get_by_text("Done: Replaced the bearing")).to_be_visible()
    (record,) = server.items("/v1/maintenance/records", asset="journey")
    assert (record["cause_id"], record["repair_hours"]) == (alarm["advice"][0]["cause_id"], 2.5)
    assert page.evaluate("window.neverReloaded")


def test_shelving_a_work_order_and_feedback(tab, server, outer_race):
    server.declare("shelf")
    server.post("shelf", outer_race, 12_000)
    (alarm,) = server.wait_for("/v1/alarms", asset="shelf")
    page = tab.sign_in()
    tab.visit(f"/alarms/{alarm['id']}")
    status = page.locator(".heading .tag").first
    tab.press("Shelve")
    tab.press("Shelve")
    expect(status).to_have_text("Shelved")
    tab.press("Unshelve")
    expect(status).to_have_text("Unacknowledged")
    tab.press("Work order")
    tab.fill(work_order="WO-17")
    tab.press("Save")
    expect(page.locator(".heading")).to_contain_text("work order WO-17")
    tab.press("Give feedback")
    page.get_by_label("Was the alarm right?").select_option("false_alarm")
    tab.press("Send")
    expect(status).to_have_text("Closed")
    assert server.items("/v1/alarms", asset="shelf")[0]["feedback"] == "false_alarm"


def test_dropping_a_file_gives_a_diagnosis_and_a_report(tab, outer_race_file):
    page = tab.sign_in()
    dropped = page.evaluate_handle(
        """(text) => {
            const transfer = new DataTransfer();
            const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
            transfer.items.add(new File([bytes], "pump.parquet"));
            return transfer;
        }""",
        base64.b64encode(outer_race_file.read_bytes()).decode(),
    )
    page.dispatch_event("main", "drop", {"dataTransfer": dropped})
    expect(page.locator(".problem")).to_contain_text(re.compile("pump.parquet.*give the sample rate", re.I))
    assert "422" in tab.errors.pop()

    tab.fill(sample_rate="12000", rpm="1797", bearing="6205")
    tab.press("Diagnose")
    expect(page.locator(".verdict h2")).to_have_text("Bearing outer race")
    expect(page.get_by_role("img", name="Envelope spectrum").get_by_text("BPFO", exact=True)).to_be_visible()
    with page.expect_download() as saved:
        tab.press("Download the report")
    assert "Diagnosis of pump.parquet" in saved.value.path().read_text()


def test_a_restart_shows_as_stale_and_loses_no_alarm(open_tab, tmp_path, outer_race):
    with processes.embedded(tmp_path) as deployment:
        deployment.declare("pump")
        tab = open_tab(deployment)
        page = tab.sign_in()
        expect(page.get_by_role("row", name="pump")).to_contain_text("No data yet")
        deployment.process("api").kill()
        expect(page.locator(".banner")).to_contain_text("This page is stale")

        # The alarm comes while the page cannot hear it: from the same data, served on another port.
        with processes.embedded(tmp_path) as meanwhile:
            assert meanwhile.post("pump", outer_race, 12_000).status_code == 202
        expect(page.locator(".notice")).to_have_count(0)
        deployment.process("api").start().wait_ready()
        expect(page.locator(".banner")).to_have_count(0)
        expect(page.locator(".notice")).to_contain_text("Bearing outer race on pump")
        expect(page.get_by_role("row", name="pump")).to_contain_text("Bearing outer race")
        page.close()
    tab.errors[:] = [error for error in tab.errors if "net::ERR_" not in error]


def test_a_train_starts_from_a_template_and_is_shown_in_words(tab, server):
    page = tab.sign_in()
    tab.visit("/setup/new-asset")
    page.get_by_label("Start from").select_option("belt_fan")
    tab.fill(id="belted", rpm="1485", bearing="SKF 22220 E")
    page.get_by_label("driving pulley").fill("160")
    page.get_by_label("driven pulley").fill("250")
    tab.press("Save asset")
    expect(page.locator("h1")).to_have_text("belted")
    saved = server.api.get("/v1/assets/belted").json()
    assert saved["shafts"]["fan"]["belt"]["pulleys_mm"] == [160, 250]
    assert saved["sensors"]["motor_de"]["bearing"] == "SKF 22220 E"
    assert saved["sensors"]["fan_de"]["shaft"] == "fan"
    tab.visit("/setup/assets/belted")
    expect(
        page.get_by_text("Driven by motor through a belt, from a 160 mm pulley to a 250 mm")
    ).to_be_visible()


def test_saving_an_asset_unchanged_keeps_its_whole_declaration(tab, server):
    sensors = {
        "a": {"unit": "M/S^2", "orders": [3.1, 4.9, 2.0, 0.38], "gear": {"kind": "rv", "teeth": 18}},
        "b": {
            "geometry": {"balls": 9, "ball_diameter_mm": 7.9, "pitch_diameter_mm": 39},
            "channels": {"z": {"unit": "mg", "direction": "axial", "part": "Cover", "role": "vibration"}},
            "bands": {"vane": {"orders": [4.8, 5.2], "unit": "mm/s"}, "low": {"hz": [0, 10]}},
            "limits": [{"of": "vane", "above": {"minor": 1, "major": 2}, "below": {"critical": -1}}],
            "silent_after_s": 60,
        },
    }
    machine = {"simulated": True, "power_kw": 55, "mounting": "rigid", "external_id": "E-1", "duty": "steady"}
    shafts = {"motor": {}, "fan": {"driven_by": "motor", "gear": [23, 71], "blades": 8}}
    server.declare("kept-train", sensors={"de": {"shaft": "fan"}}, shafts=shafts, supply="drive")
    server.declare("kept", sensors=sensors, **machine)
    page = tab.sign_in()
    for asset in ("kept-train", "kept"):
        before = server.api.get(f"/v1/assets/{asset}").json()
        tab.visit(f"/setup/assets/{asset}")
        tab.press("Save asset")
        expect(page.locator("h1")).to_have_text(asset)
        assert server.api.get(f"/v1/assets/{asset}").json() == before

    tab.visit("/setup/new-asset")
    tab.fill(id="kept")
    tab.press("Save asset")
    expect(page.locator(".problem")).to_contain_text("kept exists already")
    assert server.api.get("/v1/assets/kept").json() == before
    tab.expect_refusals(412)


def test_a_limit_typed_in_the_form_is_checked_and_what_is_missing_is_in_the_headline(tab, server):
    server.declare("own-limit", rpm=1770, sensors={"de": {"unit": "g"}})
    page = tab.sign_in()
    tab.visit("/setup/assets/own-limit")
    page.get_by_text("Your own limits and bands").click()
    tab.press("Add a limit")
    tab.fill(of="rms", critical="7")
    tab.press("Save asset")
    expect(page.locator("h1")).to_have_text("own-limit")
    samples = vibration(Machine(), Operation(), sample_rate_hz=12_800)
    server.post("own-limit", samples, 12_800, channels="x,y,z", start=datetime.now(UTC).isoformat())
    expect(page.locator(".heading")).to_contain_text(re.compile("partly checked.*bearing"))
    expect(page.get_by_role("row", name="Limit on rms x")).to_contain_text(re.compile(r"Passed\d+%.*7 g"))
    page.get_by_label("Show").select_option("x/rms")
    expect(page.get_by_role("img", name="RMS (g) over").get_by_text("Critical")).to_be_visible()
    tab.visit("/?search=own-limit")
    expect(page.get_by_role("row", name="own-limit")).to_contain_text(re.compile("partly checked.*bearing"))


def test_a_new_key_has_only_its_role_and_is_signed_out_when_revoked(tab, open_tab, server):
    page = tab.sign_in()
    tab.visit("/setup/keys")
    tab.press("Create a key")
    tab.fill(name="Night shift")
    tab.press("Create")
    key = page.get_by_role("dialog").locator("code").inner_text()
    expect(page.get_by_role("dialog")).to_have_count(1)
    tab.press("OK")

    other = open_tab(server)
    viewer = other.sign_in(key)
    assert key not in viewer.url
    expect(viewer.locator("h1")).to_have_text("Fleet")
    expect(viewer.get_by_role("link", name="Add asset")).to_have_count(0)
    tab.press("Revoke Night shift")
    tab.press("Revoke")
    expect(viewer.locator("h1")).to_have_text("Sign in")
    other.fill(key=key)
    other.press("Sign in")
    expect(viewer.locator(".problem")).to_have_text("The key is wrong or was revoked")
    other.errors[:] = [error for error in other.errors if "401" not in error]
