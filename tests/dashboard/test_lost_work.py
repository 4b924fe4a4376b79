"""Nothing that someone typed or saved is lost: not to a colleague, a slip, or an import."""

from playwright.sync_api import expect


def field(page, name):
    return page.locator(f"[name={name}]").last


def test_the_asset_form_keeps_what_was_typed_and_what_a_colleague_saved(tab, server):
    page, address = tab.sign_in(), "/v1/assets/shared-fan"
    tab.visit("/setup/new-asset")
    tab.fill(id="shared-fan", kind="blower", rpm="1485", bearing="6205")
    page.get_by_label("Start from").select_option("belt_fan")
    page.get_by_label("driving pulley").fill("160")
    for template in ("gearbox", "belt_fan"):
        page.get_by_label("Start from").select_option(template)
    page.get_by_label("driven pulley").fill("250")
    page.go_back()
    expect(page.locator("h1")).to_have_text("Fleet")
    page.go_forward()
    expect(page.get_by_text("not saved yet")).to_be_visible()
    tab.press("Save asset")
    expect(page.locator("h1")).to_have_text("shared-fan")
    fan = server.api.get(address).json()
    assert (fan["kind"], fan["shafts"]["fan"]["belt"]["pulleys_mm"]) == ("blower", [160, 250])
    assert fan["sensors"].keys() == {"de", "motor_de", "motor_nde", "fan_de", "fan_nde"}
    assert fan["sensors"]["de"]["bearing"] == "6205"

    tab.visit("/setup/assets/shared-fan")
    tab.fill(site="Mine", rpm="0")
    tab.press("Save asset")
    expect(page.locator(".problem")).to_have_text("Speed (rpm): give a number above 0")
    tab.fill(rpm="990")
    theirs = "asset,line,rpm,sensor,bearing\nshared-fan,Theirs,1500,fan_de,6312\n"
    server.api.post("/v1/assets/import", content=theirs).raise_for_status()
    page.get_by_role("button", name="Save asset").dblclick(delay=150)
    expect(page.locator(".problem")).to_contain_text("changed by admin after you opened it")
    expect(page.locator(".problem li", has_text="Rpm")).to_have_text("Rpm: 1485 → 1500")
    assert "site" not in server.api.get(address).json()
    tab.press("Save asset")
    expect(page.locator("h1")).to_have_text("shared-fan")
    fan = server.api.get(address).json()
    assert (fan["site"], fan["line"], fan["rpm"]) == ("Mine", "Theirs", 990)
    assert fan["sensors"]["fan_de"]["bearing"] == "6312"

    tab.visit("/setup/assets/shared-fan")
    tab.press("Delete asset")
    expect(page.get_by_role("dialog").get_by_role("button", name="Cancel")).to_be_focused()
    page.keyboard.press("Enter")
    assert server.api.delete(address).status_code == 204
    for _ in range(2):
        tab.press("Save asset")
        expect(page.locator(".problem")).to_contain_text("was deleted by admin")
    assert server.api.get(address).status_code == 404
    tab.expect_refusals(404, 412, 422)


def test_a_record_is_added_to_and_a_shelf_is_not_overwritten(tab, server, outer_race):
    server.declare("recorded")
    server.post("recorded", outer_race[:36_000], 12_000)
    (alarm,) = server.wait_for("/v1/alarms", asset="recorded")
    server.wait_for("/v1/assets/recorded/sensors/de/waveforms")
    page, address = tab.sign_in(), f"/v1/alarms/{alarm['id']}"
    dialog, listed = page.get_by_role("dialog"), page.locator(f"main a[href$='{alarm['id']}']")
    tab.visit("/alarms")
    expect(listed).to_be_visible()
    tab.visit(f"/alarms/{alarm['id']}")
    tab.press("Shelve")
    server.api.post(f"{address}/shelve", json={"duration_s": 20 * 86_400}).raise_for_status()
    theirs = server.api.get(address).json()["shelved_until"]
    tab.press("Shelve")
    expect(dialog.locator(".problem")).to_contain_text("Muted until")
    assert server.api.get(address).json()["shelved_until"] == theirs
    tab.press("Shelve")
    expect(dialog).to_have_count(0)
    assert server.api.get(address).json()["shelved_until"] < theirs
    tab.visit("/alarms")
    expect(listed).to_have_count(0)

    tab.visit(f"/alarms/{alarm['id']}")
    tab.press("Close with a record")
    tab.fill(note="Heard it too")
    page.keyboard.press("Escape")
    page.go_back()
    expect(dialog).to_have_count(0)
    page.go_forward()
    expect(field(page, "note")).to_have_value("Heard it too")
    tab.press("Close alarm")
    expect(dialog).to_have_count(0)
    assert server.api.get(address).json()["record"]["note"] == "Heard it too"

    tab.press("Add to the record")
    expect(field(page, "note")).to_have_value("Heard it too")
    tab.fill(action="Regreased", part="DE bearing", repair_hours="2.5", work_order="WO-9", cost="80")
    tab.press("Save record")
    expect(page.get_by_text("Done: Regreased")).to_be_visible()
    tab.press("Add to the record")
    expect(field(page, "action")).to_have_value("Regreased")
    tab.fill(downtime_hours="4", cost="")
    server.api.post(f"{address}/close", json={"part": "NDE bearing"}).raise_for_status()
    tab.press("Save record")
    expect(dialog.locator(".problem")).to_contain_text("Part: DE bearing → NDE bearing")
    tab.press("Save record")
    expect(dialog).to_have_count(0)
    wanted = {"action": "Regreased", "part": "NDE bearing", "note": "Heard it too", "work_order": "WO-9"}
    wanted |= {"repair_hours": 2.5, "downtime_hours": 4, "cost": None, "outcome": "repaired"}
    assert wanted.items() <= server.api.get(address).json()["record"].items()
    tab.expect_refusals(412)


def test_the_knowledge_form_saves_what_it_shows(tab, server):
    page = tab.sign_in()
    dialog = page.get_by_role("dialog")
    tab.visit("/knowledge/graph")
    tab.press("New entry")
    tab.fill(name="Loose guard bolt")
    for entity_class in ("cause", "fault"):
        dialog.get_by_label("Class").select_option(entity_class)
        expect(field(page, "name")).to_have_value("Loose guard bolt")
    links = dialog.locator("fieldset").first
    links.locator("select").select_option(index=1)
    links.get_by_role("button", name="Link", exact=True).click()
    links.get_by_role("button", name="Unlink").click()
    tab.press("Save")
    expect(page.get_by_role("heading", name="Loose guard bolt")).to_be_visible()
    address = "/v1/knowledge/entities/fault.loose_guard_bolt"
    assert server.api.get(address).json()["neighbours"] == []

    tab.press("Edit")
    tab.fill(aliases="mine")
    server.api.patch(address, json={"name": "Slack guard bolt", "aliases": ["theirs"]}).raise_for_status()
    tab.press("Save")
    expect(dialog.locator(".problem")).to_contain_text("Loose guard bolt → Slack guard bolt")
    tab.press("Save")
    expect(dialog).to_have_count(0)
    saved = server.api.get(address).json()["values"]
    assert (saved["name"], sorted(saved["aliases"])) == ("Slack guard bolt", ["mine", "theirs"])

    tab.press("Import")
    tab.upload("graph.yaml", server.api.get("/v1/knowledge/export").text.replace("Slack guard", "Free guard"))
    tab.press("Preview")
    expect(dialog.last).to_contain_text("Slack guard bolt → Free guard bolt")
    tab.press("Import")
    expect(dialog.last).to_contain_text("graph.yaml was imported")
    assert server.api.get(address).json()["name"] == "Free guard bolt"
    page.close()
    server.api.delete(address)
    tab.expect_refusals(412)


def test_an_import_shows_what_will_change_and_then_what_did(tab, server):
    server.declare("listed-101", site="South")
    page = tab.sign_in()
    dialog = page.get_by_role("dialog").last
    tab.visit("/setup")
    tab.press("Import CSV")
    tab.upload("sites.csv", "asset,site\nlisted-101,North\nlisted-13,North\n")
    tab.press("Preview")
    expect(dialog).to_contain_text("To change (1)listed-101Site: South → NorthTo add (1)listed-13")
    assert server.api.get("/v1/assets/listed-13").status_code == 404
    server.declare("listed-101", site="West")
    tab.press("Import")
    expect(dialog).to_contain_text("Site: West → North")
    tab.press("Import")
    expect(dialog).to_contain_text("Changed (1)listed-101Site: West → NorthAdded (1)listed-13")
    tab.press("OK")
    assert server.api.get("/v1/assets/listed-101").json()["sensors"]["de"]["bearing"] == "6205"

    expect(page.get_by_text("History is kept for")).to_be_visible()
    tab.fill(search="north LISTED")
    expect(page.locator("tbody td:first-child a")).to_have_text(["listed-13", "listed-101"])
    tab.expect_refusals(412)
