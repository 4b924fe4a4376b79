"""Checks the blocks that are not commands, by giving each to the part of Stethos that takes it."""

import csv
import json
import os
import re
import shlex
from unittest import mock

import httpx2
import psycopg
from websockets.sync.client import connect

from scripts.requirements import program
from stethos.pipeline.topology import TOPOLOGY
from stethos_files.plant_file import PlantFile
from stethos_ingest.parts import declared_sources
from stethos_reasoning.parts import declared_outputs
from stethos_runtime.oidc_settings import OidcSettings
from stethos_runtime.settings import Settings
from tests.connections.receivers import SECRET
from tests.processes import KEY

AUTHORISED = {"Authorization": f"Bearer {KEY}"}


def check_snippet(reader, block, text):
    check = CHECKS.get((block.language, block.kind))
    assert check, f"nothing runs or checks a {block.language!r} block as {block.kind!r}"
    check(reader, block, text)


def _saved(reader, text, suffix):
    path = reader.folder / ".snippets" / f"snippet{suffix}"
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def shown_output(reader, block, text):
    """Each line was printed, in this order. `…` stands for anything, and spaces do not count."""
    parts = ["".join(part.split()) for part in re.split("[…\n]", text)]
    assert any(parts), "the block shows nothing"
    rest = "".join(reader.printed.split())
    for part in filter(None, parts):
        assert part in rest, f"{part!r} is not in:\n{reader.printed}"
        rest = rest.partition(part)[2]


def topology(reader, block, text):
    names = {name for node in TOPOLOGY for name in (node.name, node.reads)}
    assert {name for name in names if name not in text} == set()


def plant_file(reader, block, text):
    variables = {name: reader.variable(name) or SECRET for name in re.findall(r"\$\{(\w+)\}", text)}
    with mock.patch.dict(os.environ, variables):
        plant = PlantFile(_saved(reader, text, ".yaml"))
        assets = plant.assets()
        assert any([assets, declared_sources(plant, assets), declared_outputs(plant, on_kafka=False)])


def asset_file(reader, block, text):
    indented = "".join(f"    {line}" for line in text.splitlines(keepends=True))
    plant_file(reader, block, f"assets:\n  machine:\n{indented}")


def handbook(reader, block, text):
    reader.need("server")
    reader.run(f"stethos knowledge import {shlex.quote(str(_saved(reader, text, '.yaml')))}")


def compose_override(reader, block, text):
    override = shlex.quote(str(_saved(reader, text, ".yaml")))
    reader.run(f"{program('docker-compose')} --file docker-compose.yml --file {override} config --quiet")


def request_body(reader, block, text):
    assert block.post, "say which route takes it with `post`, or that it is a message with `as`"
    answer = httpx2.post(reader.url + block.post, json=json.loads(text), headers=AUTHORISED)
    assert answer.is_success, answer.text


def _send(reader, messages):
    with connect(f"{reader.url.replace('http', 'ws')}/v1/ingest", additional_headers=AUTHORISED) as socket:
        socket.recv(30)
        for message in messages:
            socket.send(message)
            answer = json.loads(socket.recv(30))
            assert answer["type"] == "stethos.accepted", answer


def json_messages(reader, block, text):
    _send(reader, text.splitlines())


def javascript_message(reader, block, text):
    reader.run(f"{program('node')} {shlex.quote(str(_saved(reader, text, '.js')))} > .message")
    _send(reader, [(reader.folder / ".message").read_bytes()])


def table(reader, block, text):
    assert block.file, "save it with `file`, for a later command to read"
    assert len({len(row) for row in csv.reader(text.splitlines())}) == 1, "its rows differ in length"


def query(reader, block, text):
    reader.need("timescaledb")
    reader.run("stethos migrate")
    with psycopg.connect(reader.variable("STETHOS_DATABASE_URL")) as connection:
        connection.execute(text)


def settings(reader, block, text):
    variables = dict(line.split("=", 1) for line in text.splitlines())
    unknown = set(variables)
    with mock.patch.dict(os.environ, variables):
        for kind in (Settings, OidcSettings):
            kind.load()
            unknown -= {f"{kind.model_config['env_prefix']}{name}".upper() for name in kind.model_fields}
    assert not unknown, f"there are no settings {unknown}"


CHECKS = {
    ("text", None): shown_output,
    ("text", "topology"): topology,
    ("yaml", None): plant_file,
    ("yaml", "asset"): asset_file,
    ("yaml", "handbook"): handbook,
    ("yaml", "compose"): compose_override,
    ("json", None): request_body,
    ("json", "message"): json_messages,
    ("js", "message"): javascript_message,
    ("csv", None): table,
    ("sql", None): query,
    ("ini", None): settings,
}
