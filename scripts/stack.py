"""Runs real Kafka, TimescaleDB, Redis and Mosquitto on loopback, without containers.

TimescaleDB needs root, as does installing Debian's packages.

python scripts/stack.py install
python scripts/stack.py start && eval "$(python scripts/stack.py env)"
python scripts/stack.py kill kafka
"""

import argparse
import contextlib
import itertools
import os
import random
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import textwrap
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

if not __package__:
    sys.path.insert(0, str(Path(__file__).parents[1]))

from scripts.installation import install
from scripts.requirements import CACHE, NotInstalled, require
from scripts.servers import HOST, SERVERS, Server

# How long anything may take to start. A machine that is busy with other work needs more.
PATIENCE_S = float(os.environ.get("STETHOS_TEST_PATIENCE_S", 180))
# Below the kernel's range for outgoing connections, so that no client takes a stopped server's port.
PORTS = range(12_000, 32_000, 4)
# Test workers that run side by side draw from different ports.
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_OWN_PORTS = PORTS[_WORKER :: int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))]
# In turn, since a port that was handed out looks free until its server has started.
_untried_ports = itertools.cycle(random.SystemRandom().sample(_OWN_PORTS, len(_OWN_PORTS)))


class Stack:
    """A named instance. Its ports and data last until `destroy`, whichever process started it.

    Methods that take server names act on every server when given none.
    """

    def __init__(self, name: str = "default", kinds: Mapping[str, type[Server]] = SERVERS) -> None:
        self.folder = CACHE / "instances" / name
        self.kinds = kinds

    def server(self, name: str) -> Server:
        folder = self.folder / name
        port = folder / "port"
        if not port.exists():
            folder.mkdir(parents=True, exist_ok=True)
            port.write_text(str(free_port()))
        return self.kinds[name](folder, int(port.read_text()))

    def env(self, *names: str) -> dict[str, str]:
        """The settings that point Stethos at this instance."""
        _require(names or self.kinds)
        servers = [self.server(name) for name in names or self.kinds]
        return {key: value for server in servers for key, value in server.settings().items()}

    def pid(self, name: str) -> int | None:
        """The server's process, if it is running."""
        record = self.folder / name / "process"
        if not record.exists():
            return None
        pid, started = map(int, record.read_text().split())
        return pid if _start_tick(pid) == started else None

    def is_running(self, *names: str) -> bool:
        return all(self.pid(name) for name in names or self.kinds)

    def start(self, *names: str) -> None:
        """Start the servers that are not running, and wait until they answer."""
        _require(names or self.kinds)
        for name in self.kinds:
            self.server(name)  # gives it a port, which the other brokers of a cluster must know
        self._each(self._start, names)

    def stop(self, *names: str) -> None:
        self._each(self._stop, names)

    def kill(self, *names: str) -> None:
        """SIGKILL, as in a crash."""
        self._each(self._kill, names)

    def restart(self, *names: str) -> None:
        self.stop(*names)
        self.start(*names)

    def wipe(self, name: str) -> None:
        """Starts the server again on the same port, with all its data gone."""
        self.kill(name)
        server = self.server(name)
        server.remove()
        server.folder.mkdir()
        (server.folder / "port").write_text(str(server.port))
        self.start(name)

    def destroy(self) -> None:
        """End the servers and delete their data."""
        self.kill()
        for name in self.kinds:
            self.server(name).remove()
        shutil.rmtree(self.folder)

    def _each(self, action: Callable[[str], None], names: tuple[str, ...]) -> None:
        with ThreadPoolExecutor() as pool:
            list(pool.map(action, names or self.kinds))

    def _start(self, name: str) -> None:
        server = self.server(name)
        log = server.folder / "log"
        if not self.pid(name):
            if not log.exists():
                server.prepare()
            server.clear_locks()
            with log.open("w") as output:
                # Through a shell that exits at once, so that the server is nobody's child to reap.
                detach = ["sh", "-c", 'setsid "$@" >&2 & echo $!', "sh", *server.command()]
                pid = int(subprocess.check_output(detach, stdin=subprocess.DEVNULL, stderr=output))
            (server.folder / "process").write_text(f"{pid} {_start_tick(pid) or 0}")
        wait_until(lambda: not self.pid(name) or server.is_ready(), f"{name} to start; see {log}")
        if not self.pid(name):
            raise RuntimeError(f"{name} did not start:\n{log.read_text()[-3000:]}")

    def _stop(self, name: str) -> None:
        if pid := self.pid(name):
            os.kill(pid, self.kinds[name].stop_signal)
            wait_until(lambda: not self.pid(name), f"{name} to stop")

    def _kill(self, name: str) -> None:
        if pid := self.pid(name):
            os.kill(pid, signal.SIGSTOP)  # so that it forks no more while its children are listed
            family = [pid, *_children(pid)]
            for member in family:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(member, signal.SIGKILL)
            wait_until(lambda: not any(map(_start_tick, family)), f"{name} to die")


@contextlib.contextmanager
def temporary_stack(*names: str, kinds: Mapping[str, type[Server]] = SERVERS) -> Iterator[Stack]:
    """An instance of one's own, with the named servers running, that is deleted afterwards."""
    _require(names or kinds)
    stack = Stack(uuid.uuid4().hex[:12], kinds)
    try:
        stack.start(*names)
        yield stack
    finally:
        stack.destroy()


def _require(names: Iterable[str]) -> None:
    """The brokers of a cluster are numbered, as in `kafka-2`."""
    require(*{name.partition("-")[0] for name in names})


def free_port() -> int:
    """A loopback port that is free, as are the three after it."""
    while True:
        port = next(_untried_ports)
        with contextlib.suppress(OSError):
            for candidate in range(port, port + PORTS.step):
                socket.create_server((HOST, candidate)).close()
            return port


def wait_until(condition: Callable[[], object], what: str, timeout_s: float = PATIENCE_S) -> None:
    deadline = time.monotonic() + timeout_s
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout_s:g} s for {what}")
        time.sleep(0.1)


def _status(pid: int) -> list[str]:
    """The fields of /proc/PID/stat from the state on; none once the process is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return []


def _start_tick(pid: int) -> int | None:
    """When a live process began, which tells it from a later one with the same number."""
    status = _status(pid)
    has_ended = not status or (status[0], status[17]) == ("Z", "1")  # a zombie, with no thread left
    return None if has_ended else int(status[19])


def _children(parent: int) -> list[int]:
    pids = [int(path.name) for path in Path("/proc").glob("[0-9]*")]
    return [pid for pid in pids if _status(pid)[1:2] == [str(parent)]]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("action", choices=["install", "start", "stop", "kill", "restart", "env", "destroy"])
    parser.add_argument("server", nargs="?", choices=list(SERVERS), help="all of them if left out")
    parser.add_argument("--instance", default="default", help="a name for an independent set of servers")
    parser.add_argument("--partial", action="store_true", help="install what can be had, and do not fail")
    arguments = parser.parse_args()
    stack = Stack(arguments.instance)
    names = [arguments.server] if arguments.server else []
    if arguments.action == "install":
        failures = [f"could not install {failure}" for failure in install()]
        if failures and not arguments.partial:
            raise SystemExit("\n".join(failures))
        for failure in failures:
            print(textwrap.shorten(failure, 110))
    elif arguments.action == "env":
        for key, value in stack.env(*names).items():
            print(f"export {key}={shlex.quote(value)}")
    elif arguments.action == "destroy":
        if names:
            parser.error("destroy deletes a whole instance: leave the server out")
        stack.destroy()
    else:
        getattr(stack, arguments.action)(*names)


if __name__ == "__main__":
    try:
        main()
    except NotInstalled as error:
        raise SystemExit(error) from None
