"""Which Kafka topic the saved offsets belong to, and over how many partitions its assets are spread."""

import logging
from collections.abc import Mapping
from typing import NamedTuple

import sqlalchemy as sa

from stethos_common.clock import now_us
from stethos_store import checkpoints, counters, positions

log = logging.getLogger(__name__)

# No live source can have this name.
_SOURCE = "kafka/topics"


class TopicLayout(NamedTuple):
    id: str
    """Kafka gives a topic that is made anew another one. Empty if the broker has no ids."""
    partitions: int


class LayoutInUse(NamedTuple):
    id: str
    partitions: int
    remade_us: int | None = None


def in_use(connection: sa.Connection) -> dict[str, LayoutInUse]:
    return {topic: LayoutInUse(**value) for topic, value in positions.load(connection, _SOURCE).items()}


def follow(connection: sa.Connection, topic: str, found: TopicLayout) -> int:
    """Takes note of what Kafka has now. Gives the number of partitions in use, which `spread` raises.

    Every stage starts a topic that was made anew from its beginning.
    """
    counters.advance(connection, _SOURCE)  # Processes take turns, so that offsets are reset only once.
    known = in_use(connection).get(topic)
    if known and not is_remade(known, found):
        _save(connection, topic, known._replace(id=found.id or known.id))
        return known.partitions
    if known:
        log.error("%s was made anew: what the stages had not read of the old one is lost", topic)
        checkpoints.rewind(connection, topic)
    _save(connection, topic, LayoutInUse(*found, remade_us=now_us() if known else None))
    return found.partitions


def is_remade(known: LayoutInUse, found: TopicLayout) -> bool:
    # Without ids, the one sign is that a topic never loses partitions.
    return known.id != found.id if known.id and found.id else found.partitions < known.partitions


def spread(connection: sa.Connection, topic: str, ends: Mapping[int, int]) -> bool:
    """Puts the partitions in `ends` to use if every stage has saved its way to their ends. Says if they are.

    Only then can an asset move to another partition with its order and its state intact.
    """
    counters.advance(connection, _SOURCE)
    known = in_use(connection)[topic]
    if known.partitions >= len(ends):
        return True
    claims = [claim for claim in checkpoints.offsets(connection) if claim.topic == topic]
    saved = {(claim.stage, claim.partition): claim.next_offset for claim in claims}
    stages = {claim.stage for claim in claims}
    if any(saved.get((stage, number), 0) < end for stage in stages for number, end in ends.items()):
        return False
    log.info("%s now uses %d partitions", topic, len(ends))
    _save(connection, topic, known._replace(partitions=len(ends)))
    return True


def _save(connection: sa.Connection, topic: str, layout: LayoutInUse) -> None:
    positions.save(connection, _SOURCE, topic, layout._asdict())
