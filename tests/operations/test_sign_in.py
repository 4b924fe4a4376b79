"""Single sign-on against a real OpenID provider on loopback."""

import contextlib
import re
import time
import uuid

import httpx2
import pytest
from joserfc import jwt
from joserfc.jwk import ECKey, OctKey
from joserfc.util import json_b64encode
from playwright.sync_api import expect

from stethos_common.clock import HOUR_US, now_us
from stethos_common.errors import BadInput, Unavailable
from stethos_runtime import oidc
from stethos_runtime.access import Forbidden
from stethos_runtime.oidc_settings import OidcSettings
from stethos_store import keys
from stethos_store.database import Database
from tests import processes
from tests.browser import chromium
from tests.operations.openid_provider import openid_provider

SECRET = "a secret: with+signs/that%need=encoding"
PAGE = "https://stethos.example/"
PEOPLE = {
    "ada": ["staff", "plant-admins"],
    "olu": ["shift-b", "staff"],
    "vic": ["staff"],
    "guest": ["canteen"],
}
GROUPS = {
    "STETHOS_OIDC_ADMIN_GROUPS": "plant-admins",
    "STETHOS_OIDC_OPERATOR_GROUPS": "shift-a, shift-b",
    "STETHOS_OIDC_VIEWER_GROUPS": "staff",
}


def provider(page, *, like, people=PEOPLE, **client):
    return openid_provider(
        [{"client_id": "stethos", "redirect_uris": [page], **client}], like=like, people=people
    )


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sign-in")
    server = processes.embedded(folder)
    url = server.process("api").url
    with provider(f"{url}/", like="id token", client_secret=SECRET) as issuer:
        client = {"STETHOS_OIDC_CLIENT_ID": "stethos", "STETHOS_OIDC_CLIENT_SECRET": SECRET}
        server.env.update(GROUPS, **client, STETHOS_OIDC_ISSUER=issuer, STETHOS_PUBLIC_URL=url)
        with server:
            server.folder = folder / "data"
            yield server


@pytest.fixture
def browser(site):
    with httpx2.Client(base_url=site.process("api").url) as client:
        yield client


def log_in(browser, start, person):
    """Fills in the provider's login and consent forms. Returns the query that it sends back."""
    response = browser.get(start)
    for _ in range(10):
        if not response.is_redirect:
            prompt = re.search(r'name="prompt" value="(\w+)"', response.text)[1]
            response = browser.post(response.url, data={"prompt": prompt, "login": person, "password": "any"})
        elif response.next_request.url.path == "/":
            return dict(response.next_request.url.params)
        else:
            response = browser.get(response.next_request.url)
    raise AssertionError(f"the provider never sent the browser back: {response.text}")


def sign_in(browser, person):
    return browser.post("/sign-in/finish", json=log_in(browser, "/sign-in/start", person))


def bearer(response):
    return {"Authorization": f"Bearer {response.json()['key']}"}


@pytest.mark.parametrize(("person", "role"), [("ada", "admin"), ("olu", "operator"), ("vic", "viewer")])
def test_a_person_gets_the_highest_role_of_their_groups(browser, person, role):
    assert browser.get("/sign-in").json() == {"single_sign_on": True}
    key = bearer(sign_in(browser, person))
    me = browser.get("/v1/me", headers=key).json()
    assert (me["name"], me["role"]) == (f"{person}@plant.example", role)
    assert browser.get("/v1/keys", headers=key).status_code == (200 if role == "admin" else 403)


def test_the_dashboard_signs_in_in_a_real_browser(site):
    url = site.process("api").url
    with chromium() as launched:
        page = launched.new_page()
        # The provider's login page would fetch a font from the internet.
        page.route(lambda address: not address.startswith("http://127.0.0.1:"), lambda route: route.abort())
        page.goto(url)
        page.get_by_role("link", name="Use single sign-on").click()
        page.locator("[name=login]").fill("olu")
        page.locator("[name=password]").fill("any")
        page.get_by_role("button", name="Sign-in").click()
        page.get_by_role("button", name="Continue").click()
        expect(page.locator(".link-state")).to_have_text("Live")
        expect(page.locator("body")).to_contain_text("olu@plant.example")
        assert page.url.startswith(url)
        assert "code=" not in page.url


def test_a_person_in_no_group_gets_no_key(site, browser):
    response = sign_in(browser, "guest")
    assert response.status_code == 403
    assert "guest@plant.example is in no group" in response.json()["detail"]
    assert not any("guest" in key["name"] for key in site.items("/v1/keys"))


def test_the_audit_trail_names_the_person_and_the_key_lasts_a_shift_unless_revoked(site, browser):
    signed_in = sign_in(browser, "ada")
    key = bearer(signed_in)
    assert browser.put("/v1/assets/by-ada", json={"sensors": {"de": {"unit": "g"}}}, headers=key).is_success
    declared, entered = site.items("/v1/audit")[:2]
    assert declared["actor"] == entered["actor"] == "ada@plant.example"
    assert entered["action"] == "signed_in"

    with contextlib.closing(Database.in_folder(site.folder)) as database, database.read() as connection:
        stored = keys.find(connection, keys.digest(signed_in.json()["key"]))
    assert (stored.expires - now_us()) / HOUR_US == pytest.approx(8, abs=0.1)
    assert site.api.delete(f"/v1/keys/{stored.id}").is_success
    assert browser.get("/v1/me", headers=key).status_code == 401


def test_a_code_works_once_and_only_in_the_browser_that_began(browser):
    query = log_in(browser, "/sign-in/start", "ada")
    with httpx2.Client(base_url=browser.base_url) as other:
        assert other.post("/sign-in/finish", json=query).status_code == 403
        own_state = other.get("/sign-in/start").next_request.url.params["state"]
        assert other.post("/sign-in/finish", json=query).status_code == 403
        assert (
            "invalid_grant"
            in other.post("/sign-in/finish", json=query | {"state": own_state}).json()["detail"]
        )

    query = log_in(browser, "/sign-in/start", "ada")
    cookie = {"Cookie": f"stethos_sign_in={browser.cookies['stethos_sign_in']}"}
    assert browser.post("/sign-in/finish", json=query).status_code == 200
    assert browser.post("/sign-in/finish", json=query, headers=cookie).status_code == 403


def test_the_providers_refusal_is_passed_on(browser):
    started = browser.get("/sign-in/start", headers={"Host": "elsewhere.example"})
    assert started.next_request.url.params["redirect_uri"] == f"{browser.base_url}/"
    assert "HttpOnly" in started.headers["set-cookie"]
    state = browser.get("/sign-in/start").next_request.url.params["state"]
    refused = browser.post("/sign-in/finish", json={"state": state, "error": "access_denied"})
    assert (refused.status_code, "access_denied" in refused.json()["detail"]) == (403, True)
    assert browser.post("/sign-in/finish", json={"state": "é"}).status_code == 422


def test_a_public_client_of_a_provider_that_keeps_groups_out_of_the_token():
    page, attempt = "https://stethos.example/", oidc.Attempt.new()
    with (
        provider(page, like="userinfo", token_endpoint_auth_method="none") as issuer,
        httpx2.Client() as browser,
    ):
        settings = OidcSettings(oidc_issuer=issuer, oidc_client_id="stethos", oidc_operator_groups="shift-b")
        code = log_in(browser, oidc.authorization_url(settings, attempt, page), "olu")["code"]
        assert oidc.identify(settings, attempt, page, code) == oidc.Person(
            "olu@plant.example", "operator", "olu"
        )
        with pytest.raises(Unavailable, match="calls itself"):
            oidc.discover(settings.model_copy(update={"oidc_issuer": f"{issuer}/"}))


def identified(issuer, person, **settings):
    settings, attempt = (
        OidcSettings(oidc_issuer=issuer, oidc_client_id="stethos", **settings),
        oidc.Attempt.new(),
    )
    with httpx2.Client() as browser:
        code = log_in(browser, oidc.authorization_url(settings, attempt, PAGE), person)["code"]
    return oidc.identify(settings, attempt, PAGE, code).role


def test_keycloaks_roles_are_read_from_the_access_token():
    with provider(PAGE, like="keycloak", token_endpoint_auth_method="none") as issuer:
        roles = {"oidc_groups_claim": "realm_access.roles", "oidc_operator_groups": "shift-b"}
        assert identified(issuer, "olu", **roles) == "operator"


def test_only_an_access_token_of_this_provider_client_and_person_is_believed():
    settings, (key, other_key) = OidcSettings(**SETTINGS), (ECKey.generate_key("P-256") for _ in range(2))
    key_set = {"keys": [key.as_dict(private=False) | {"kid": "1"}]}
    good = {"iss": "https://id.example", "aud": "account", "azp": "stethos", "sub": "ada"}

    def believed(key=key, **changes):
        token = jwt.encode({"alg": "ES256", "kid": "1"}, good | changes, key, ["ES256"])
        return oidc.access_claims(settings, token, key_set, "ada")

    assert believed() == good
    assert not any([believed(other_key), believed(iss="x"), believed(azp="x"), believed(sub="x")])
    assert not oidc.access_claims(settings, "opaque", key_set, "ada")


def test_entra_id_is_asked_about_a_member_of_over_200_groups():
    ids = [str(uuid.UUID(int=number)) for number in range(300)]
    people = {"many": ids[:201], "few": ids[200:201], "stranger": ids[:150] + ids[240:]}
    # More than one request may name, and one that is no object ID.
    groups = {"oidc_admin_groups": ",".join(["by-name", *ids[201:240]]), "oidc_operator_groups": ids[200]}
    scopes = {"oidc_scopes": "openid profile email User.Read"}
    with provider(PAGE, like="entra", people=people, token_endpoint_auth_method="none") as issuer:
        assert (
            identified(issuer, "few", **groups)
            == identified(issuer, "many", **groups, **scopes)
            == "operator"
        )
        for person, settings, cause in [
            ("stranger", groups | scopes, "in no group"),
            ("many", groups, "add User.Read"),
            ("many", {"oidc_admin_groups": "by-name"}, "only the groups assigned"),
        ]:
            with pytest.raises(Forbidden, match=cause):
                identified(issuer, person, **settings)


def test_it_is_off_by_default(server):
    with httpx2.Client(base_url=server.api.base_url) as browser:
        assert browser.get("/sign-in").json() == {"single_sign_on": False}
        assert browser.get("/sign-in/start").status_code == 404
        assert browser.post("/sign-in/finish", json={"state": "x", "code": "x"}).status_code == 404


SETTINGS = {"oidc_issuer": "https://id.example", "oidc_client_id": "stethos", "oidc_viewer_groups": "staff"}


def test_only_a_current_token_of_this_provider_client_and_attempt_is_believed():
    settings, attempt, now = OidcSettings(**SETTINGS), oidc.Attempt.new(), int(time.time())
    key, other_key = (ECKey.generate_key("P-256") for _ in range(2))
    key_set = {"keys": [key.as_dict(private=False) | {"kid": "1"}]}
    good = {"iss": "https://id.example", "aud": "stethos", "sub": "ada", "iat": now, "exp": now + 60}
    good["nonce"] = attempt.nonce

    def token(key=key, algorithm="ES256", kid="1", **changes):
        claims = {name: value for name, value in (good | changes).items() if value is not None}
        return jwt.encode({"alg": algorithm, "kid": kid}, claims, key, [algorithm])

    assert oidc.verified_claims(settings, attempt, token(), key_set) == good
    for bad in [
        token(other_key),
        b".".join([json_b64encode({"alg": "none", "kid": "1"}), json_b64encode(good), b""]).decode(),
        token(OctKey.import_key("a shared secret of thirty-two bytes"), "HS256"),
        token(kid="2"),
        token(iss="https://other.example"),
        token(aud="other"),
        token(aud=["stethos", "other"], azp="other"),
        token(exp=now - 120),
        token(exp=None),
        token(iss=None),
        token(aud=None),
        token(sub=None),
        token(iat=now + 120),
        token(nonce=oidc.Attempt.new().nonce),
        token(nonce=None),
        "",
    ]:
        with pytest.raises(Forbidden):
            oidc.verified_claims(settings, attempt, bad, key_set)


@pytest.mark.parametrize(
    ("claim", "claims", "role"),
    [
        ("groups", {"groups": "staff"}, "viewer"),
        ("groups", {"groups": "staffroom"}, None),
        ("groups", {"groups": [{"name": "staff"}]}, None),
        ("realm_access.roles", {"realm_access": {"roles": ["staff"]}}, "viewer"),
        ("https://plant.example/groups", {"https://plant.example/groups": ["staff"]}, "viewer"),
    ],
)
def test_groups_are_found_where_providers_put_them(claim, claims, role):
    assert OidcSettings(**SETTINGS, oidc_groups_claim=claim).role_of(claims) == role


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"oidc_issuer": "http://id.example"}, "STETHOS_OIDC_ISSUER"),
        ({"oidc_client_id": ""}, "STETHOS_OIDC_CLIENT_ID"),
        ({"oidc_viewer_groups": ""}, "nobody could sign in"),
    ],
)
def test_settings_that_cannot_work_are_refused(change, named):
    with pytest.raises(BadInput, match=named):
        OidcSettings.load(**SETTINGS | change)
