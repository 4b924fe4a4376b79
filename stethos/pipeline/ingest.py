"""The ingest service on Kafka."""

from stethos.pipeline.topology import READERS
from stethos_api.routes.assets import router as registry_routes
from stethos_common.topics import SAMPLES
from stethos_ingest.kafka_pipeline import KafkaPipeline
from stethos_ingest.parts import ingest_parts
from stethos_runtime.jobs import Job, every
from stethos_runtime.kafka.backlog import MEASURE_EVERY_S, Backlog
from stethos_runtime.kafka.clients import Publisher
from stethos_runtime.kafka.upkeep import TopicUpkeep
from stethos_runtime.platform import Platform
from stethos_runtime.web.server import Parts


def parts(platform: Platform) -> Parts:
    publisher = Publisher(platform.settings, platform.database)
    backlog = Backlog(list(READERS.items()), platform.settings, platform.database)
    upkeep = TopicUpkeep(READERS | {SAMPLES: SAMPLES}, platform.settings, publisher)
    platform.checks.append(backlog.check)
    return ingest_parts(platform, KafkaPipeline(publisher, backlog), on_kafka=True) + Parts(
        # With the registry's routes here too, a gateway at the edge needs one address.
        routers=[registry_routes],
        jobs=[
            Job("backlog", lambda: backlog.watch(publisher)),
            Job("topics", lambda: upkeep.run(backlog.is_at_its_limit)),
            every(MEASURE_EVERY_S, "offsets", backlog.read_offsets),
        ],
        on_stop=[publisher.close],
    )
