"""The five stages and the topics between them. All three runners follow this one declaration."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from stethos_common.stages import Node
from stethos_common.topics import ASSESSMENTS, BLOCKS, FEATURES, WINDOWS

JOINER = Node("joiner", "ingest", "stethos_ingest.joiner:stage", BLOCKS, WINDOWS)
FEATURE_EXTRACTION = Node(
    "features", "features", "stethos_features.stage:stage", WINDOWS, FEATURES, gather_s=0.05
)
INFERENCE = Node("inference", "inference", "stethos_inference.stage:stage", FEATURES, ASSESSMENTS)
REASONING = Node(
    "reasoning",
    "reasoning",
    "stethos_reasoning.stage:stage",
    ASSESSMENTS,
    sink="stethos_reasoning.alarm_writer:sink",
    gather_s=0.4,
)
RECORDER = Node(
    "recorder",
    "recorder",
    "stethos_recorder.stage:stage",
    ASSESSMENTS,
    sink="stethos_recorder.stage:sink",
    gather_s=0.2,
    # A row costs half as much in a batch of this size as in one of 500.
    max_batch=5000,
)
TOPOLOGY = (JOINER, FEATURE_EXTRACTION, INFERENCE, REASONING, RECORDER)
"""In the order in which messages flow."""
READERS = {node.name: node.reads for node in TOPOLOGY}

Inputs = Mapping[str, Sequence[Any]]
"""Messages by the topic on which they enter."""


def flow(inputs: Inputs, run: Callable[[Node, list[Any]], list[Any]]) -> dict[Node, list[Any]]:
    """Takes messages through every stage in turn, within one process. Gives each stage's outputs."""
    waiting: defaultdict[str, list[Any]] = defaultdict(
        list, {topic: list(each) for topic, each in inputs.items()}
    )
    outputs = {}
    for node in TOPOLOGY:
        outputs[node] = run(node, waiting[node.reads])
        if node.publishes:
            waiting[node.publishes][:0] = outputs[node]
    return outputs
