"""Sends the simulated plant to a server, through the public API alone."""

import itertools
import threading
import time
from collections.abc import Iterator
from typing import Any

from stethos.client import Client
from stethos.demo.plant import MODELS_FOLDER, PLANT, healthy_history, live_windows
from stethos_common.clock import now_us

Events = list[dict[str, Any]]


class DemoFeed:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._sequences = dict.fromkeys(PLANT, 0)

    def declare_with_history(self) -> None:
        for asset, simulated in PLANT.items():
            self._client.declare(asset, **simulated.spec().model_dump(exclude_defaults=True))
            if simulated.model:
                (sensor,) = simulated.declared["sensors"]
                name = f"{simulated.declared['name']} (simulated)"
                version = self._client.upload_model(MODELS_FOLDER / f"{simulated.model}.zip", name=name)[
                    "version"
                ]
                self._client.request(
                    "PUT", f"/v1/assets/{asset}/sensors/{sensor}/model", {"version": version}
                )
        for asset in PLANT:
            self._new_events(asset)  # An earlier run's events are not reported again.
            if next(self._client.assessments(asset), None) is None:
                self._client.send_messages(healthy_history(asset, now_us()), backfill=True)

    def live(self, seconds: float | None, ended: threading.Event) -> Iterator[Events]:
        """Sends each second's windows as it ends, and gives the alarm events that have come since."""
        start_us, started = now_us(), time.monotonic()
        for elapsed_s in itertools.count(1):
            if seconds is not None and max(elapsed_s, time.monotonic() - started) > seconds:
                return
            if ended.wait(started + elapsed_s - time.monotonic()):
                return
            self._client.send_messages(live_windows(start_us, elapsed_s))
            yield [event for asset in PLANT for event in self._new_events(asset)]

    def _new_events(self, asset: str) -> Events:
        events = list(self._client.events(after=self._sequences[asset], asset=asset))
        if events:
            self._sequences[asset] = events[-1]["data"]["sequence"]
        return events
