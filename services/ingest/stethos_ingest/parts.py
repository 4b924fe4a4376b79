"""Ingest's routes and jobs, with the live sources and assets of the plant file."""

import asyncio
import contextlib
from collections.abc import Mapping
from functools import partial

from stethos_alarms.silence import NOTED_EVERY_S
from stethos_common.assets import TELEMETRY_SENSOR, AssetSpec
from stethos_common.errors import Unavailable
from stethos_files.plant_file import KAFKA, PlantFile
from stethos_ingest.gateway import Gateway, Pipeline
from stethos_ingest.routes import router
from stethos_ingest.sources import senders
from stethos_ingest.sources.intake import Intake
from stethos_ingest.sources.kafka import KafkaSource
from stethos_ingest.sources.operating_points import OperatingPoints
from stethos_ingest.sources.source import LiveSource, SourceRunner
from stethos_runtime.jobs import Job, every
from stethos_runtime.links import Link, Reporter
from stethos_runtime.platform import Platform
from stethos_runtime.web.server import Parts
from stethos_store import plant_assets

# It always runs, and needs no entry in the plant file.
SENDERS = "senders"
# A type's module is imported only if the plant file uses it.
KINDS = {
    "mqtt": "stethos_ingest.sources.mqtt:MqttSource",
    "sparkplug": "stethos_ingest.sources.sparkplug:SparkplugSource",
    "opcua": "stethos_ingest.sources.opcua:OpcUaSource",
    "modbus": "stethos_ingest.sources.modbus:ModbusSource",
    "websocket": "stethos_ingest.sources.websocket:WebSocketSource",
    "folder": "stethos_ingest.sources.folder:FolderSource",
    "kafka": "stethos_ingest.sources.kafka:KafkaSource",
}


def ingest_parts(platform: Platform, pipeline: Pipeline, *, on_kafka: bool) -> Parts:
    gateway = Gateway(platform.database, pipeline)

    async def note_last_contacts() -> None:
        with contextlib.suppress(Unavailable):
            await asyncio.to_thread(gateway.contacts.flush)

    own = Parts(
        routers=[router],
        direct_routes=router.routes,
        jobs=[every(NOTED_EVERY_S, "contacts", gateway.contacts.flush)],
        state={"gateway": gateway},
        on_stop=[note_last_contacts],
    )
    return own + _source_parts(platform, gateway, on_kafka=on_kafka)


def declared_sources(plant: PlantFile, assets: Mapping[str, AssetSpec]) -> dict[str, LiveSource]:
    sources = plant.connections("sources", KINDS)
    if SENDERS in sources:
        plant.refuse(["sources", SENDERS], "this name is kept for the senders at /v1/ingest")
    for name, source in sources.items():
        for feed in source.all_feeds():
            # An asset that the file does not declare may come through the API.
            asset = assets.get(feed.asset)
            if asset and feed.sensor not in {None, TELEMETRY_SENSOR, *asset.sensors}:
                declared = ", ".join(asset.sensors) or "none"
                plant.refuse(
                    ["sources", name], f"{feed.asset} has no sensor {feed.sensor!r}: it declares {declared}"
                )
    return sources


def _source_parts(platform: Platform, gateway: Gateway, *, on_kafka: bool) -> Parts:
    plant = PlantFile(platform.settings.plant_file)
    assets = plant.assets()
    sources = declared_sources(plant, assets)
    if on_kafka:
        sources.setdefault(KAFKA, KafkaSource(type=KAFKA))
    origins = {
        f"{name}/{feed.origin(field)}"
        for name, source in sources.items()
        for feed in source.all_feeds()
        for field in feed.context_places
    }
    points = OperatingPoints(platform.database, origins)
    links = {SENDERS: Link("source", SENDERS, "websocket", senders.PATH)}
    links[SENDERS].set_state("listening")
    parts = Parts(
        routers=[senders.router],
        state={"senders": Intake(platform, gateway, points, links[SENDERS]), "operating_points": points},
        on_start=[partial(_declare_assets, platform, assets), points.load],
        jobs=[Job("operating-points", points.share)] if origins else [],
    )
    for name, source in sources.items():
        plant.check(["sources", name], partial(source.check, platform.settings))
        links[name] = Link("source", name, source.type, source.address)
        runner = SourceRunner(source, Intake(platform, gateway, points, links[name]))
        # The embedded mode is one process, so after a crash it has no lease to wait for.
        parts.jobs.append(runner.on_one_replica() if on_kafka else runner.job)
        parts.on_stop.append(runner.hand_over)
    return parts + Reporter(platform.database, "source", list(links.values())).parts()


def _declare_assets(platform: Platform, assets: Mapping[str, AssetSpec]) -> None:
    with platform.database.write() as connection:
        plant_assets.declare(connection, assets)
