"""The recorder's jobs beside its stage."""

from functools import partial

from stethos_recorder import upkeep
from stethos_recorder.evidence import fetch_evidence
from stethos_runtime.jobs import Job, every
from stethos_runtime.notices import EVENTS
from stethos_runtime.platform import Platform
from stethos_runtime.web.server import Parts

PACKING_EVERY_S = 60
RETENTION_EVERY_S = 600
# The rest between two turns of a chore.
PAUSE_S = 0.5


def recorder_parts(platform: Platform, *, on_kafka: bool = True) -> Parts:
    packing = upkeep.Chore(partial(upkeep.pack, platform), every_s=PACKING_EVERY_S)
    expiry = upkeep.Chore(partial(upkeep.expire, platform), every_s=RETENTION_EVERY_S)
    parts = Parts(
        jobs=[
            every(PAUSE_S, "packing", packing, first_after_s=10),
            every(PAUSE_S, "retention", expiry, first_after_s=60),
        ]
    )
    # The embedded runner still holds a window when its alarm is raised.
    if on_kafka:
        parts += Parts(jobs=[Job("evidence", lambda: fetch_evidence(platform))], channels=[EVENTS])
    return parts
