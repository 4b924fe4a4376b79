"""No key is handed out that cannot work, and the last way in is not revoked by a slip."""

import socket

import pytest

from stethos_store import keys
from tests.plant import Plant


def create(plant, query=None, **fields):
    return plant.api.post("/v1/keys", json={"name": "n", "role": "admin", **fields}, params=query)


def held(key):
    return {"Authorization": f"Bearer {key}"}


def test_a_key_ends_at_its_time_which_must_lie_ahead(plant, clock):
    assert "has passed" in create(plant, expires="2020-01-01T00:00:00Z").json()["detail"]
    key = create(plant, expires=clock.now(hours=1)).json()["key"]
    assert plant.api.get("/v1/me", headers=held(key)).status_code == 200
    clock.advance(hours=2)
    assert "expired" in plant.api.get("/v1/me", headers=held(key)).text


@pytest.mark.parametrize("slip", ["pmup-7", "Pump-7", "pump7", "pump_07"])
def test_a_misspelt_asset_is_refused(plant, slip):
    plant.declare("pump-7")
    assert "Did you mean pump-7?" in create(plant, assets=[slip]).json()["detail"]
    assert plant.items("/v1/keys") == []


def test_a_program_may_make_a_key_before_its_asset(plant):
    plant.declare("pump-7")
    assets = ["pump-7", "pump-8", "fan-2"]
    assert create(plant, assets=assets).json()["undeclared"] == ["fan-2", "pump-8"]
    assert create(plant, {"declared_only": True}, assets=assets).status_code == 422


def test_the_last_admin_key_is_revoked_only_by_force(tmp_path, clock):
    with Plant(tmp_path, clock, STETHOS_ADMIN_KEY="") as plant:
        with plant.database.write() as connection:
            first, key = keys.create(connection, "first", "admin")
            keys.create(connection, "limited", "admin", ["pump"])
            keys.create(connection, "signed on", "admin", is_sign_on=True)
        plant.api.headers.update(held(key))
        create(plant, expires="2999-01-01T00:00:00Z").raise_for_status()
        assert [each["id"] for each in plant.items("/v1/keys") if each["is_last_admin"]] == [first]
        assert plant.api.delete(f"/v1/keys/{first}").status_code == 409
        assert plant.api.delete(f"/v1/keys/{create(plant).json()['id']}").status_code == 204
        assert plant.api.delete(f"/v1/keys/{first}?force=true").status_code == 204


def test_signing_out_ends_the_key_of_a_sign_on_and_no_other(plant):
    for is_sign_on, status in ((True, 401), (False, 200)):
        with plant.database.write() as connection:
            _, key = keys.create(connection, "ada", "viewer", is_sign_on=is_sign_on)
        assert plant.api.post("/v1/sign-out", headers=held(key)).status_code == 204
        assert plant.api.get("/v1/me", headers=held(key)).status_code == status


def test_a_person_is_sent_back_to_the_page_when_the_sign_in_provider_is_down(plant, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("STETHOS_OIDC_ISSUER", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        monkeypatch.setenv("STETHOS_OIDC_CLIENT_ID", "stethos")
        monkeypatch.setenv("STETHOS_OIDC_ADMIN_GROUPS", "admins")
        answer = plant.api.get("/sign-in/start", headers={"Accept": "text/html"}, follow_redirects=False)
        assert answer.headers["Location"].endswith("/?provider=down")
        assert plant.api.get("/sign-in/start").status_code == 503
