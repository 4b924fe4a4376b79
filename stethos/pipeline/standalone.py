"""All six services in one server, around the embedded runner."""

import asyncio
from pathlib import Path

from stethos.pipeline import api
from stethos.pipeline.embedded import EmbeddedPipeline, EmbeddedRunner
from stethos_ingest.parts import ingest_parts
from stethos_reasoning.parts import reasoning_parts
from stethos_recorder.parts import recorder_parts
from stethos_runtime.classifiers import classifiers
from stethos_runtime.disk import DiskReserve
from stethos_runtime.jobs import Job
from stethos_runtime.platform import Platform
from stethos_runtime.settings import Settings
from stethos_runtime.web.server import Parts, trouble_parts
from stethos_store.database import Database


def standalone(settings: Settings, folder: Path) -> tuple[Platform, Parts]:
    platform = Platform(settings, Database.in_folder(folder))
    reserve = DiskReserve(folder)
    reserve.release_if_needed()
    runner = EmbeddedRunner(platform, classifiers(platform.database))

    async def close_and_reserve() -> None:
        await asyncio.to_thread(runner.close)
        # Closing frees the room that the next start needs.
        platform.database.close()
        reserve.keep()

    pipeline = EmbeddedPipeline(platform, runner)
    return platform, (
        Parts(jobs=[Job("pipeline", pipeline.run)])
        + ingest_parts(platform, pipeline, on_kafka=False)
        + reasoning_parts(platform, on_kafka=False)
        + recorder_parts(platform, on_kafka=False)
        + api.parts(platform)
        + trouble_parts(platform)
        + Parts(on_start=[reserve.keep], on_stop=[close_and_reserve])
    )
