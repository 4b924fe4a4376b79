"""Keys, signing out, and what a key is offered."""

import contextlib

from playwright.sync_api import expect

from stethos_store import keys
from stethos_store.database import Database
from tests import processes


def test_a_key_is_checked_copied_and_offered_only_what_it_can_do(tab, open_tab, server):
    server.declare("scoped-7")
    page = tab.sign_in()
    dialog = page.get_by_role("dialog")
    page.context.grant_permissions(["clipboard-read"])
    tab.visit("/setup/keys")
    tab.press("Create a key")
    dialog.get_by_label("Role").select_option("admin")
    for assets, last_day, refusal in (
        ("scoped-7", "2020-01-01", "Last day: that time has passed"),
        ("scopde-7", "", "Did you mean scoped-7?"),
        ("scoped-8", "", "Only these assets: no asset is named scoped-8"),
    ):
        tab.fill(name="Line lead", assets=assets, expires=last_day)
        tab.press("Create")
        expect(dialog.locator(".problem")).to_contain_text(refusal)
    tab.fill(assets="scoped-7")
    tab.press("Create")
    page.get_by_role("button", name="Copy").click()
    key = page.evaluate("navigator.clipboard.readText()")
    assert key == dialog.locator("code").inner_text()
    tab.expect_refusals(422)

    limited = open_tab(server)
    main = limited.sign_in(key).locator("main")
    for address, offered in {
        "/": [],
        "/setup": ["Edit"],
        "/setup/keys": [],
        "/setup/new-asset": [],
        "/knowledge/graph": ["Export"],
    }.items():
        limited.visit(address)
        assert main.locator("button:not(.tile), .button").all_inner_texts() == offered, address
    limited.visit("/setup/models")
    expect(main.locator(".tabs a")).to_have_text(["Assets", "Models"])
    expect(main.get_by_role("button", name="Upload a model")).to_have_count(0)
    limited.visit("/setup/assets/scoped-7")
    limited.fill(site="Mine")
    limited.press("Save asset")
    expect(main.locator("h1")).to_have_text("scoped-7")


def test_signing_out_reaches_every_tab_and_the_last_admin_key_warns(open_tab, tmp_path):
    with contextlib.closing(Database.in_folder(tmp_path / "data", durable=False)) as database:
        database.migrate()
        with database.write() as connection:
            _, only = keys.create(connection, "Only", "admin")
            _, signed_on = keys.create(connection, "Ada", "admin", is_sign_on=True)
    with processes.embedded(tmp_path, STETHOS_ADMIN_KEY="") as deployment:

        def status_of(key):
            return deployment.api.get("/v1/me", headers={"Authorization": f"Bearer {key}"}).status_code

        tab = open_tab(deployment)
        page = tab.sign_in(signed_on)
        awake, asleep = page.context.new_page(), page.context.new_page()
        for other in (awake, asleep):
            other.goto(f"{tab.url}/#key={only}")
            expect(other.locator("h1")).to_have_text("Fleet")
        asleep.goto(f"{tab.url}/healthz")
        tab.press("Sign out")
        expect(page.locator("h1")).to_have_text("Sign in")
        asleep.goto(tab.url)
        for other in (awake, asleep):
            expect(other.locator("h1")).to_have_text("Sign in")
        assert (status_of(signed_on), status_of(only)) == (401, 200)

        page.goto(f"{tab.url}/?provider=down")
        expect(page.locator(".problem")).to_contain_text("Single sign-on is not working")
        tab.fill(key=only)
        tab.press("Sign in")
        expect(page.locator("h1")).to_have_text("Fleet")
        tab.visit("/setup/keys")
        tab.press("Revoke Only")
        expect(page.get_by_role("dialog")).to_contain_text("the last admin key")
        expect(page.get_by_role("button", name="Cancel")).to_be_focused()
        tab.press("Revoke")
        assert status_of(only) == 200
        page.get_by_label("Revoke it all the same").check()
        tab.press("Revoke")
        expect(page.locator("h1")).to_have_text("Sign in")
        assert status_of(only) == 401
        page.close()
    tab.errors[:] = [error for error in tab.errors if "status of 401" not in error]
