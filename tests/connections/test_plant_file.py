import json
import re
import subprocess

import pytest

from stethos_common.errors import BadInput
from stethos_files.plant_file import PlantFile
from stethos_ingest.parts import declared_sources
from stethos_reasoning.parts import declared_outputs
from tests.connections.receivers import SECRET, WebhookServer
from tests.processes import STETHOS

PLANT = """\
assets:
  applied-7:
    rpm: 1797
    sensors:
      de: {unit: g, bearing: 6205}
sources:
  line:
    type: mqtt
    url: mqtts://127.0.0.1
    username: stethos
    password: ${BROKER_PASSWORD}
    topics:
      - topic: plant/pump
        asset: applied-7
        sensor: de
        sample_rate: 12000
        channels: {x: data.x}
outputs:
  mes:
    type: webhook
    url: ${MES_URL}
    secret: ${MES_SECRET}
"""


@pytest.fixture
def path(tmp_path, monkeypatch):
    for name, value in {
        "BROKER_PASSWORD": "hunter2",
        "MES_URL": "http://127.0.0.1",
        "MES_SECRET": SECRET,
    }.items():
        monkeypatch.setenv(name, value)
    (tmp_path / "plant.yaml").write_text(PLANT)
    return tmp_path / "plant.yaml"


def load(path, **options):
    plant = PlantFile(path, **options)
    return declared_sources(plant, plant.assets()), declared_outputs(plant, on_kafka=False)


def stethos(*arguments):
    return subprocess.run([STETHOS, *map(str, arguments)], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("sources:", "source:", "line 6: source: this key is not known"),
        ("bearing: 6205", "bearing: 62", "line 5: assets.applied-7.sensors.de: "),
        ("type: mqtt", "type: profibus", "line 8: sources.line.type: give one of mqtt, "),
        ("sample_rate:", "samplerate:", "line 16: sources.line.topics[0].samplerate: this key is not known"),
        ("12000", "5", "line 13: sources.line.topics[0]: sample_rate is 5"),
        ("data.x", "$.data.x", "line 13: sources.line.topics[0]: '$.data.x' is not a JMESPath"),
        ("plant/pump", "plant/#/pump", "line 13: sources.line.topics[0]: in a topic"),
        ("sensor: de", "sensor: nde", "line 7: sources.line: applied-7 has no sensor 'nde'"),
        ("BROKER_PASSWORD", "UNSET", "line 11: sources.line.password: the environment variable UNSET"),
        ("mqtts://", "mqtts://me:hunter2@", "line 9: sources.line.url: give credentials as username"),
        ("mqtts://127.0.0.1", "mqtt://127.0.0.1\n    tls: {}", "line 7: sources.line: mqtt:// would ignore"),
        ("${BROKER_PASSWORD}", "hunter2: [", "line 11 is not valid YAML"),
        ("${MES_SECRET}", "hunter2", "line 22: outputs.mes.secret[0]: make it with"),
        ("    username: stethos\n", "    url: x\n", "line 10 repeats 'url'"),
        ("{x: data.x}", "&loop {x: *loop}", "line 7: sources.line: it is nested too deeply"),
        ("  mes:", "  kafka:", "line 19: outputs.kafka: the name kafka and the type kafka"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_without_a_secret(path, right, wrong, message):
    path.write_text(PLANT.replace(right, wrong))
    with pytest.raises(BadInput) as refusal:
        load(path)
    assert message in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


def test_a_service_needs_only_its_own_secrets(path, monkeypatch):
    monkeypatch.delenv("MES_SECRET")
    source = declared_sources(PlantFile(path), {})["line"]
    assert source.password.get_secret_value() == "hunter2"
    assert "hunter2" not in repr(source)


def test_apply_declares_the_assets_without_the_servers_secrets(path, server, monkeypatch):
    monkeypatch.setenv("STETHOS_KEY", server.key)
    monkeypatch.delenv("MES_URL")
    for change in ("created", "unchanged"):
        done = stethos("apply", path, "--to", server.process("api").url, "--json")
        assert json.loads(done.stdout) == {"asset": "applied-7", "change": change}, done.stderr
    assert server.api.get("/v1/assets/applied-7").json()["sensors"]["de"]["bearing"] == "6205"

    listed = path.with_suffix(".csv")
    listed.write_text("asset,template,rpm\napplied-8,motor,1480\n")
    assert stethos("apply", listed, "--to", server.process("api").url).stdout == "applied-8: created\n"


def test_serve_refuses_a_wrong_file_in_one_line(path):
    path.write_text(PLANT.replace("username:", "tls: {ca_file: gone.pem}\n    username:"))
    done = stethos("serve", "--plant", path, "--data", path.parent / "data")
    assert done.returncode == 2
    assert re.fullmatch(r"stethos: .*line 7: sources.line: cannot load .*gone.pem.*\n", done.stderr)


def test_the_test_command_says_which_outputs_work(path, monkeypatch):
    with WebhookServer().start() as hook:
        monkeypatch.setenv("MES_URL", hook.url)
        path.write_text(
            PLANT + f"  down: {{type: webhook, url: '{WebhookServer().url}', secret: {SECRET}}}\n"
        )
        done = stethos("test-outputs", path, "--json")
    results = {line["output"]: line["delivered"] for line in map(json.loads, done.stdout.splitlines())}
    assert (done.returncode, results) == (1, {"mes": True, "down": False})
    assert [event["type"] for event in hook.events] == ["stethos.test"]
