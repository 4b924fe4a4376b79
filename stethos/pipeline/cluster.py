"""One service on Kafka: its stage of the topology, and its routes and jobs."""

import asyncio
import pkgutil

from stethos.pipeline.topology import FEATURE_EXTRACTION, JOINER, TOPOLOGY
from stethos_common.stages import Node
from stethos_runtime.classifiers import classifiers
from stethos_runtime.jobs import Job
from stethos_runtime.kafka.runner import KafkaRunner
from stethos_runtime.notices import Notices, RedisNotices
from stethos_runtime.platform import Platform
from stethos_runtime.settings import Settings
from stethos_runtime.web.server import Parts, trouble_parts
from stethos_runtime.workers import Worker
from stethos_store.database import Database

# What each service has beside its stage. By name, so that a process loads only its own.
OTHER_PARTS = {
    "ingest": "stethos.pipeline.ingest:parts",
    "reasoning": "stethos_reasoning.parts:reasoning_parts",
    "recorder": "stethos_recorder.parts:recorder_parts",
    "api": "stethos.pipeline.api:parts",
}
# Redis only makes news travel faster, so the services that have none to pass on do without it.
ON_REDIS = ("reasoning", "recorder", "api")


def service(settings: Settings, name: str) -> tuple[Platform, Parts]:
    notices = (
        RedisNotices(settings.required("redis_url"), settings.topic_prefix) if name in ON_REDIS else Notices()
    )
    platform = Platform(settings, Database(settings.required("database_url")), notices)
    parts = pkgutil.resolve_name(OTHER_PARTS[name])(platform) if name in OTHER_PARTS else Parts()
    for node in TOPOLOGY:
        if node.service == name:
            runner = KafkaRunner(_worker(node, platform, parts), platform)
            parts.jobs.append(Job(node.name, runner.run))
            # Ingest can take samples while its joiner waits for the database.
            if node is not JOINER:
                platform.checks.append(runner.check)
    # Out of the load balancer, these two could serve no read and take no sample, which they still can.
    return platform, parts + trouble_parts(platform, fail_readiness=name not in ("ingest", "api"))


def _worker(node: Node, platform: Platform, parts: Parts) -> Worker:
    if node is not FEATURE_EXTRACTION:
        return Worker.of(node, platform, classifiers(platform.database))
    from stethos.pipeline.feature_worker import Extractors, FeatureWorker  # No other service needs them.

    extractors = Extractors(platform.settings.feature_workers)
    parts.on_stop.append(lambda: asyncio.to_thread(extractors.close))
    return FeatureWorker(classifiers(platform.database), extractors)
