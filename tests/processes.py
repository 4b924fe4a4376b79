"""Real Stethos processes on loopback, for tests and benchmarks: `serve`, or the six services."""

import copy
import os
import subprocess
import sys
from pathlib import Path

import httpx2
import numpy as np
from websockets.sync.client import connect

from scripts.stack import PATIENCE_S, free_port, wait_until

KEY = "test-admin-key"
STETHOS = str(Path(sys.executable).with_name("stethos"))
SERVICES = ("ingest", "features", "inference", "reasoning", "recorder", "api")
START = "2026-12-01T08:00:00Z"


class Process:
    def __init__(self, arguments, env, log, command=(STETHOS,)):
        self.arguments, self.env, self.log, self.command = arguments, env, log, command
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.popen = None

    def start(self, **options):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("STETHOS_")}
        env = inherited | {"STETHOS_ADMIN_KEY": KEY, "STETHOS_METRICS_PORT": str(self.port + 1)} | self.env
        command = [*self.command, *self.arguments, "--port", str(self.port)]
        with self.log.open("ab") as log:
            self.popen = subprocess.Popen(command, env=env, stdout=log, stderr=log, **options)
        return self

    def is_ready(self):
        assert self.popen.poll() is None, self.log.read_text()
        try:
            return _PROBES.get(f"{self.url}/readyz").status_code == 200
        except httpx2.TransportError:
            return False

    def wait_ready(self):
        wait_until(self.is_ready, f"{self.arguments} to be ready (see {self.log})", PATIENCE_S)
        return self

    def metrics(self):
        return _PROBES.get(f"http://127.0.0.1:{self.port + 1}/metrics").text

    def kill(self):
        self.popen.kill()
        self.popen.wait()

    def restart(self):
        self.kill()
        return self.start().wait_ready()


_PROBES = httpx2.Client(timeout=5, limits=httpx2.Limits(max_keepalive_connections=0))


class Calls:
    """What tests often ask of Stethos, through `api` and `ingest`: HTTP clients with the admin key."""

    def declare(self, asset, *, rpm=1797, sensors=None, **spec):
        sensors = sensors or {"de": {"unit": "g", "bearing": "6205"}}
        response = self.api.put(
            f"/v1/assets/{asset}", json={"kind": "motor", "rpm": rpm, "sensors": sensors, **spec}
        )
        assert response.status_code == 200, response.text

    def post(self, asset, samples, sample_rate, *, start=START, sensor="de", channels="x", **query):
        """Posts an array of shape (samples,) or (channels, samples) as a binary body."""
        return self.ingest.post(
            f"/v1/assets/{asset}/sensors/{sensor}/samples",
            params={
                "start": start,
                "sample_rate": sample_rate,
                "channels": channels,
                "layout": "planar",
                **query,
            },
            content=np.asarray(samples, query.get("dtype", "<f4")).tobytes(),
            headers={"Content-Type": "application/octet-stream"},
        )

    def items(self, path, **query):
        response = self.api.get(path, params={"limit": 10_000, **query})
        assert response.status_code == 200, response.text
        return response.json()["items"]

    def wait_for(self, path, count=1, timeout_s=60, **query):
        """The route's items, once there are at least `count`."""
        wait_until(lambda: len(self.items(path, **query)) >= count, f"{count} items at {path}", timeout_s)
        return self.items(path, **query)


class Deployment(Calls):
    """In the embedded mode, `api` and `ingest` reach one process."""

    def __init__(self, processes, env):
        self.processes, self.env = processes, env
        self.key, self._other = KEY, None
        self.api, self.ingest = (
            httpx2.Client(
                base_url=self.process(name).url, headers={"Authorization": f"Bearer {KEY}"}, timeout=60
            )
            for name in ("api", "ingest")
        )

    def process(self, service):
        return self.processes.get(service) or self.processes["serve"]

    def of(self, program):
        """Before it starts: has another release's program run in every process."""
        for process in self.processes.values():
            process.command, process.env = program.command, process.env | program.env
        return self

    def other_ingest(self):
        """The same calls, with `ingest` at a second replica. It starts on first use, and stays."""
        if "ingest" not in self.processes:
            return self
        if "other ingest" not in self.processes:
            first = self.processes["ingest"]
            second = Process(first.arguments, first.env, first.log.with_name("other.log"), first.command)
            self.processes["other ingest"] = second
            second.start().wait_ready()
            self._other = copy.copy(self)
            self._other.ingest = httpx2.Client(base_url=second.url, headers=self.ingest.headers, timeout=60)
        return self._other

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.api.close()
        self.ingest.close()
        if self._other:
            self._other.ingest.close()
        self.stop()

    def start(self):
        for process in self.processes.values():
            process.start()
        for process in self.processes.values():
            process.wait_ready()

    def stop(self):
        """As in a power cut."""
        for process in self.processes.values():
            if process.popen:
                process.kill()

    def stream(self, query="", key=KEY):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return connect(
            f"ws://127.0.0.1:{self.process('api').port}/v1/stream{query}", additional_headers=headers
        )


def embedded(folder, **env):
    process = Process(["serve", "--data", str(folder / "data")], env, folder / "serve.log")
    return Deployment({"serve": process}, env)


def cluster(folder, env):
    """`env` names Kafka, the database and Redis, as the `stack_env` fixture does."""
    return Deployment(
        {name: Process(["service", name], env, folder / f"{name}.log") for name in SERVICES}, env
    )


def stethos(*arguments, **env):
    """Runs the command to its end."""
    command = [STETHOS, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | env, timeout=120)
