"""Every route, with no key and with each role."""

import json
import re

import pytest
from websockets.exceptions import ConnectionClosed

from scripts.stack import wait_until
from stethos.pipeline.standalone import standalone
from stethos_runtime.settings import Settings
from stethos_signals.simulator import Machine, Operation, vibration

ROLES = ("ingest", "viewer", "operator", "admin")
OPEN = re.compile(r"/(healthz|readyz|sign-in.*|static/.*|)$")


def allowed_roles(method, path):
    """The policy, stated apart from the routes that carry it out."""
    if path in ("/v1/me", "/v1/sign-out"):
        return ROLES
    if method == "POST" and path.endswith(("/samples", "/spectra", "/telemetry")):
        return ("ingest", "admin")
    if path.startswith("/v1/keys") or path.endswith("/bundle"):
        return ("admin",)
    only_computes = path.endswith(("/diagnose", "/diagnose/plots", "/band-level", "/train/preview"))
    if method == "GET" or only_computes:
        return ("viewer", "operator", "admin")
    if re.match(r"/v1/alarms/|/v1/maintenance|.*/(relearn|out-of-service|return-to-service)$", path):
        return ("operator", "admin")
    return ("admin",)


@pytest.fixture(scope="module")
def routes(tmp_path_factory):
    from stethos_runtime.web.server import probes

    _, parts = standalone(Settings(), tmp_path_factory.mktemp("routes"))
    found = [route for router in (*parts.routers, probes) for route in router.routes]
    return sorted(
        (method, route.path)
        for route in found
        for method in getattr(route, "methods", ())
        if method != "HEAD"
    )


def new_key(deployment, role, **more):
    return deployment.api.post("/v1/keys", json={"name": f"a {role}", "role": role, **more}).json()


def call(server, method, path, key):
    headers = {"Authorization": f"Bearer {key}" if key else ""}
    return server.api.request(method, re.sub(r"\{.*?\}", "nobody", path), headers=headers)


def test_only_probes_and_the_page_are_open(server, routes):
    closed = [(method, path) for method, path in [*routes, ("GET", "/openapi.json")] if not OPEN.match(path)]
    assert len(closed) > 40
    for key in (None, "sth_wrong"):
        assert {
            route: status for route in closed if (status := call(server, *route, key).status_code) != 401
        } == {}


@pytest.mark.parametrize("role", ROLES)
def test_each_role_reaches_its_routes_and_no_others(server, routes, role):
    key = new_key(server, role)["key"]
    statuses = {route: call(server, *route, key).status_code for route in routes if not OPEN.match(route[1])}
    assert {route for route, status in statuses.items() if status != 403} == {
        route for route in statuses if role in allowed_roles(*route)
    }
    assert max(statuses.values()) < 500


def test_a_key_limited_to_assets_learns_nothing_of_the_others(server, routes):
    faulty = vibration(Machine(), Operation(faults={"bearing_outer_race": 0.8}), seconds=3)[0]
    for asset in ("mine", "theirs-secret"):
        server.declare(asset, rpm=Machine().rpm)
        server.post(asset, faulty, 25_600)
    [alarm] = server.wait_for("/v1/alarms", asset="theirs-secret")
    server.api.post(f"/v1/alarms/{alarm['id']}/close", json={"cause": "fatigue", "action": "replaced"})
    key = new_key(server, "admin", assets=["mine"])["key"]
    for method, path in routes:
        if "{asset}" in path:
            assert call(server, method, path.replace("{asset}", "theirs-secret"), key).status_code == 403, (
                path
            )
        elif "{alarm_id}" in path:
            assert call(server, method, path.replace("{alarm_id}", alarm["id"]), key).status_code >= 400, path
        elif method == "GET":
            assert "theirs-secret" not in call(server, method, path, key).text, path
    assert call(server, "GET", "/v1/keys", key).status_code == 403
    assert '"mine"' in call(server, "GET", "/v1/alarms", key).text
    with server.stream("?after=0", key) as stream:
        assert [json.loads(stream.recv(10)).get("data", {}).get("asset") for _ in range(2)] == [None, "mine"]


def close_code(stream):
    with pytest.raises(ConnectionClosed) as closed:
        while True:
            stream.recv(15)
    return closed.value.rcvd.code


def test_revoking_a_key_ends_its_stream_in_every_process(deployment):
    viewer, sender = new_key(deployment, "viewer"), new_key(deployment, "ingest")

    def sender_status():
        return deployment.ingest.get(
            "/v1/assets", headers={"Authorization": f"Bearer {sender['key']}"}
        ).status_code

    assert sender_status() == 403
    with deployment.stream(key=viewer["key"]) as stream:
        assert json.loads(stream.recv(10))["type"] == "stethos.ready"
        for key in (sender, viewer):
            assert deployment.api.delete(f"/v1/keys/{key['id']}").status_code == 204
        assert close_code(stream) == 1008
    wait_until(lambda: sender_status() == 401, "ingest to refuse the key", 5)


def test_streams_need_the_right_key(server):
    for key, first_message in [
        ("sth_wrong", None),
        (None, "sth_wrong"),
        (None, "{"),
        (new_key(server, "ingest")["key"], None),
    ]:
        with server.stream(key=key) as stream:
            if first_message:
                stream.send(first_message)
            assert close_code(stream) == 1008


def test_every_route_refuses_a_parameter_that_it_does_not_read(server, routes):
    def refuses(method, path):
        answer = server.api.request(method, re.sub(r"\{.*?\}", "nobody", path), params={"fualt": "x"})
        return answer.status_code == 422 and "unknown parameter 'fualt'" in answer.text

    # Samples are described by their query, which is checked with them.
    checked = [route for route in routes if not OPEN.match(route[1]) and not route[1].endswith("/samples")]
    assert [route for route in checked if not refuses(*route)] == []
    assert "asset, status, severity, open" in server.api.get("/v1/alarms?state=closed").json()["detail"]


def test_no_route_refuses_a_parameter_that_it_describes(server):
    for path, methods in server.api.get("/openapi.json").json()["paths"].items():
        for method, described in methods.items():
            query = {each["name"]: "x" for each in described.get("parameters", ()) if each["in"] == "query"}
            answer = server.api.request(method, re.sub(r"\{.*?\}", "nobody", path), params=query)
            assert "unknown parameter" not in answer.text, path


def test_no_key_is_stored_or_logged(server):
    live = new_key(server, "viewer")
    assert call(server, "GET", "/v1/me", live["key"]).json()["name"] == "a viewer"
    for path in server.process("api").log.parent.rglob("*"):
        assert not path.is_file() or live["key"].encode() not in path.read_bytes()
