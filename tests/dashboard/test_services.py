"""The journeys that cross services: from a broker, through Kafka and the page, to a mailbox."""

from playwright.sync_api import expect

from scripts.stack import wait_until
from stethos_common.clock import SECOND_US, now_us
from tests.browser import PHONE
from tests.connections.equipment import json_message


# `services` comes first, so that it ends last: its clean-up needs the event loop that the browser holds.
def test_from_the_form_through_the_broker_to_a_mail_and_a_record(services, open_tab, outer_race):
    tab = open_tab(services)
    page, letters = tab.sign_in(), services.mail.letters
    tab.visit("/setup/new-asset")
    tab.fill(id="wired", kind="pump", rpm="1797", bearing="6205")
    tab.press("Save asset")
    expect(page.locator("h1")).to_have_text("wired")

    message = json_message("wired", now_us() - 10 * SECOND_US, 12_000, outer_race[:48_000])
    services.broker.publish(f"{services.topic}/wired", message)
    page.locator(".notice").get_by_role("link", name="Bearing outer race on wired").click()
    expect(page.locator(".advice").first).to_be_visible()
    wait_until(lambda: any("wired" in each["Subject"] for each in letters), "the alarm's mail", 60)
    (alarm,) = services.items("/v1/alarms", asset="wired")
    services.wait_for("/v1/assets/wired/sensors/de/waveforms")
    page.reload()
    expect(page.get_by_role("img", name="Envelope spectrum").first).to_be_visible()

    tab.press("Close with a record")
    tab.fill(action="Replaced the bearing", downtime_hours="6", cost="1200")
    services.api.post(f"/v1/alarms/{alarm['id']}/shelve").raise_for_status()
    tab.press("Close alarm")
    expect(page.get_by_role("dialog").locator(".problem")).to_contain_text("unacknowledged → shelved")
    tab.press("Close alarm")
    expect(page.get_by_role("dialog")).to_have_count(0)
    (record,) = services.items("/v1/maintenance/records", asset="wired")
    assert (record["action"], record["downtime_hours"], record["cost"]) == ("Replaced the bearing", 6, 1200)

    page.set_viewport_size(PHONE)
    tab.visit("/setup/connections")
    expect(page.locator("tr", has_text="broker")).to_contain_text("Connected")
    button = page.locator("tr", has_text="smtp").get_by_role("button", name="Send a test")
    assert button.evaluate("(element) => element.getBoundingClientRect().right") <= PHONE["width"]
    button.click()
    expect(page.get_by_role("dialog")).to_contain_text("delivered")
    assert any("test" in each["Subject"].lower() for each in letters)
    # The recorder may not have kept the waveform yet when the alarm's page first asks for it.
    tab.errors[:] = [error for error in tab.errors if "status of 404" not in error]
    tab.expect_refusals(412)
