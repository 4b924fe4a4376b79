"""`stethos`, except that it dies by SIGKILL at the commit boundary named in the file $CRASH_FILE."""

import contextlib
import functools
import inspect
import os
import signal
from pathlib import Path

from stethos.cli import main
from stethos_runtime.kafka.runner import KafkaRunner
from stethos_runtime.workers import Worker
from tests.survival.boundaries import BOUNDARIES

TRIGGER = Path(os.environ["CRASH_FILE"])


def die_if_asked(boundary):
    # Replicas share the file, and only the one that deletes it dies.
    with contextlib.suppress(FileNotFoundError):
        if TRIGGER.read_text() == boundary:
            TRIGGER.unlink()
            os.kill(os.getpid(), signal.SIGKILL)


def die_after(owner, method, boundary, when=lambda result, *arguments: True):
    assert any(boundary in boundaries for boundaries in BOUNDARIES.values())
    original = getattr(owner, method)

    def check(result, arguments):
        if when(result, *arguments):
            die_if_asked(boundary)
        return result

    async def asynchronous(*arguments):
        return check(await original(*arguments), arguments)

    def synchronous(*arguments):
        return check(original(*arguments), arguments)

    wrapper = asynchronous if inspect.iscoroutinefunction(original) else synchronous
    setattr(owner, method, functools.wraps(original)(wrapper))


if __name__ == "__main__":
    from stethos_ingest.gateway import Gateway
    from stethos_reasoning.outputs.relay import FaultTopic
    from stethos_runtime.kafka.clients import Publisher

    die_after(Gateway, "accept", "before the 202")
    die_after(Worker, "run", "before delivery", when=lambda outputs, *_: outputs)
    die_after(Publisher, "publish", "after delivery")
    die_after(KafkaRunner, "_write", "after delivery")
    die_after(Worker, "save", "inside the commit")
    die_after(KafkaRunner, "_checkpoint", "after the commit")
    die_after(FaultTopic, "send", "before marking events delivered")
    main()
