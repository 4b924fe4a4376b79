"""A planner's round: the work list, a failure with no alarm, the report, and a machine's sisters."""

from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.waveforms import shaking


def test_a_planner_orders_work_records_a_failure_and_takes_the_report(tab, server):
    start = (datetime.now(UTC) - timedelta(minutes=1)).isoformat()
    for number, mm_s in enumerate([1.0, 1.2, 25, 0.9, 10], start=1):
        spec = {"kind": "dryer", "site": "Planned", "sensors": {"de": {"unit": "g"}}}
        server.declare(f"dryer-{number}", rpm=1800, **spec)
        server.post(f"dryer-{number}", shaking(30, mm_s, 5, 2000), 2000, start=start)
    server.declare("elsewhere", site="Unplanned")
    for number in (3, 5):
        server.wait_for("/v1/alarms", asset=f"dryer-{number}")
    page = tab.sign_in()

    tab.visit("/work?site=PLANNED")
    rows = page.locator("tbody tr")
    expect(rows).to_contain_text(["dryer-3", "dryer-5"])
    expect(rows.first).to_contain_text("Now")
    rows.first.get_by_role("button", name="Add").click()
    page.get_by_label("Work order", exact=True).fill("WO-31")
    tab.press("Save")
    expect(rows.first).to_contain_text("WO-31")
    with page.expect_download() as exported:
        tab.press("Export CSV")
    assert [line.split(",")[0] for line in exported.value.path().read_text().splitlines()[1:]] == [
        "dryer-3",
        "dryer-5",
    ]

    tab.press("Record a failure")
    page.get_by_label("Machine", exact=True).select_option("dryer-1")
    failed = f"{datetime.now() - timedelta(days=2):%Y-%m-%dT%H:%M}"
    tab.fill(time=failed, action="New belt", repair_hours="2.5", cost="310", note="Snapped")
    tab.press("Save record")
    expect(page.get_by_role("dialog")).to_have_count(0)
    tab.press("Plant report")
    with page.expect_download() as report:
        tab.press("Download")
    html = report.value.path().read_text()
    assert all(text in html for text in ("Planned report", "WO-31", "New belt", "2.5 h"))

    tab.visit("/knowledge/maintenance")
    record = page.get_by_role("row").filter(has_text="New belt")
    expect(record).to_contain_text("2.5 h")
    record.get_by_role("button", name="Edit").click()
    expect(page.get_by_label("Note")).to_have_value("Snapped")
    tab.fill(note="")
    tab.press("Save record")
    expect(record).not_to_contain_text("Snapped")

    tab.visit("/assets/dryer-1/sisters")
    expect(page.get_by_role("listitem").filter(has_text="Odd one out")).to_contain_text(
        ["dryer-3", "dryer-5"]
    )
    tab.fill(**{"with": "dryer-2, dryer-4"})
    tab.press("Compare")
    expect(page.get_by_text("None stands out")).to_be_visible()
