"""What a page may say that it needs. Each is set up once for the page, before the block that names it."""

import contextlib
import functools
import io

import numpy as np

import stethos
from stethos_common import wire
from stethos_common.clock import now_us
from stethos_common.dead_letters import DeadLetter
from stethos_signals.simulator import Machine, Operation, vibration, vibration_window
from stethos_store import dead_letters
from stethos_store.database import Database
from tests.connections.modbus_server import ModbusGateway
from tests.connections.receivers import ChatServer, MailServer, WebhookServer, new_certificates
from tests.processes import KEY, START


@functools.cache
def _samples_g(extent):
    operation = Operation(faults={"bearing_outer_race": extent} if extent else {})
    return vibration(Machine(rpm=1770), operation, sample_rate_hz=25_600, seconds=2)


@functools.cache
def _csv(extent):
    text = io.StringIO()
    np.savetxt(text, _samples_g(extent).T, fmt="%.6f", delimiter=",", header="x,y,z", comments="")
    return text.getvalue()


def recordings(reader):
    (reader.folder / "pump.csv").write_text(_csv(0.4))
    (reader.folder / "healthy.csv").write_text(_csv(0))
    _samples_g(0.4)[0].astype("<f4").tofile(reader.folder / "samples.f32")


def server(reader):
    reader.serve("stethos serve")


def pump(reader):
    reader.need("server")
    with stethos.Client(reader.url, KEY) as client:
        client.declare("pump-7", kind="pump", rpm=1770, sensors={"de": {"unit": "g", "bearing": "6205"}})
        client.send({"x": _samples_g(0.4)[0]}, asset="pump-7", sensor="de", sample_rate=25_600, start=START)
        [alarm] = client.alarms()
    reader.export(ALARM=alarm["id"])


def dead_letter(reader):
    window = wire.encode(vibration_window(Machine(), asset="pump-7"))
    letter = DeadLetter(
        stage="features", topic="windows", key="pump-7", cause="a bug", time_us=now_us(), payload=window
    )
    (reader.folder / "stethos-data").mkdir()
    with contextlib.closing(Database.in_folder(reader.folder / "stethos-data")) as database:
        database.migrate()
        with database.write() as connection:
            dead_letters.add(connection, [letter])


def mosquitto(reader):
    reader.stand_ins["mqtt://broker.plant.example"] = reader.fixture("mqtt_url")


def kafka(reader):
    settings = reader.fixture("stack_env")
    reader.export(**{name: settings[name] for name in ("STETHOS_KAFKA_SERVERS", "STETHOS_TOPIC_PREFIX")})
    reader.stand_ins["stethos.samples"] = f"{settings['STETHOS_TOPIC_PREFIX']}.samples"


def timescaledb(reader):
    reader.export(STETHOS_DATABASE_URL=reader.fixture("database_url"))


def cluster(reader):
    deployment = reader.fixture("cluster")
    reader.url = deployment.process("api").url
    reader.stand_ins["127.0.0.1:8000"] = f"127.0.0.1:{deployment.process('api').port}"
    reader.stand_ins["127.0.0.1:8001"] = f"127.0.0.1:{deployment.process('ingest').port}"
    reader.export(**deployment.env, STETHOS_INGEST_URL=deployment.process("ingest").url)


def webhook(reader):
    receiver = reader.enter_context(WebhookServer(secret=reader.variable("MES_WEBHOOK_SECRET")).start())
    reader.stand_ins["https://mes.plant.example"] = f"http://127.0.0.1:{receiver.port}"


def mail(reader):
    reader.stand_ins["relay.plant.example"] = f"127.0.0.1:{reader.enter_context(MailServer()).port}"


def chat(reader):
    certificates = new_certificates(reader.folder)
    address = f"https://127.0.0.1:{reader.enter_context(ChatServer(certificates.context).start()).port}"
    reader.export(TEAMS_URL=address + ChatServer.TEAMS, SLACK_URL=address + ChatServer.SLACK)
    reader.export(REQUESTS_CA_BUNDLE=certificates.ca_file)


def modbus(reader):
    """8.2 mm/s, 61.5 °C and 1480 rpm."""
    gateway = reader.enter_context(ModbusGateway({3: {"holding": {0: [820, 615, 0x44B9, 0]}}}).serving())
    reader.stand_ins["modbus://gateway.plant.example"] = gateway.url


NEEDS = {
    need.__name__: need
    for need in (
        recordings,
        server,
        pump,
        dead_letter,
        mosquitto,
        kafka,
        timescaledb,
        cluster,
        webhook,
        mail,
        chat,
        modbus,
    )
}
