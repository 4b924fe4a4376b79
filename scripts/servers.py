"""How each real server is configured, started and found to be ready."""

import shutil
import signal
import socket
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from scripts.installation import run
from scripts.requirements import IS_ROOT, KAFKA_JARS, TIMESCALE_ROOT

HOST = "127.0.0.1"
# One cheap compiler and one collector thread: tests start brokers often and share few cores with them.
JAVA = ["java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-cp", f"{KAFKA_JARS}/*"]


@dataclass(frozen=True)
class Server:
    """One server of one instance. It keeps its files in `folder` and may use four ports from `port` on."""

    folder: Path
    port: int

    stop_signal: ClassVar[signal.Signals] = signal.SIGTERM

    def prepare(self) -> None:
        """Write the configuration and format the storage, before the first start."""

    def clear_locks(self) -> None:
        """Remove what a killed server left that would stop the next one."""

    def command(self) -> list[str]:
        raise NotImplementedError

    def settings(self) -> dict[str, str]:
        raise NotImplementedError

    def is_ready(self) -> bool:
        with socket.socket() as connection:
            return connection.connect_ex((HOST, self.port)) == 0

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


class Kafka(Server):
    heap: ClassVar[tuple[str, ...]] = ("-Xms256m", "-Xmx768m")

    def properties(self) -> dict[str, object]:
        controller = f"{HOST}:{self.port + 1}"
        return {
            "process.roles": "broker,controller",
            "node.id": 1,
            "listeners": f"PLAINTEXT://{HOST}:{self.port},CONTROLLER://{controller}",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.bootstrap.servers": controller,
            "log.dirs": self.folder / "data",
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            # A killed broker may register again only once its old session has run out.
            "broker.heartbeat.interval.ms": 500,
            "broker.session.timeout.ms": 4000,
            "log.segment.delete.delay.ms": 1000,
            "log.cleaner.dedupe.buffer.size": 8 << 20,
            "num.network.threads": 2,
            "num.io.threads": 2,
        }

    def prepare(self) -> None:
        properties = self.folder / "server.properties"
        properties.write_text("".join(f"{key}={value}\n" for key, value in self.properties().items()))
        storage = ["format", "-t", "stethosLocalClusterAAA", "-c", str(properties)]
        run(*JAVA, "kafka.tools.StorageTool", *storage, *self.quorum_options(), *self.format_options())

    def quorum_options(self) -> list[str]:
        return ["--standalone"]

    def format_options(self) -> list[str]:
        return []

    def command(self) -> list[str]:
        return [*JAVA, *self.heap, "kafka.Kafka", str(self.folder / "server.properties")]

    def settings(self) -> dict[str, str]:
        return {"STETHOS_KAFKA_SERVERS": f"{HOST}:{self.port}"}

    def is_ready(self) -> bool:
        return b"Kafka Server started" in (self.folder / "log").read_bytes()


class OneOfThreeBrokers(Kafka):
    """Its folder's name ends in its number. Topics get one copy unless they ask for more, as by default."""

    heap = ("-Xms128m", "-Xmx192m")

    def ports(self) -> list[int]:
        return [int((self.folder.with_name(name) / "port").read_text()) for name in THREE_BROKERS]

    def properties(self) -> dict[str, object]:
        properties = super().properties()
        del properties["controller.quorum.bootstrap.servers"]
        voters = [f"{number}@{HOST}:{port + 1}" for number, port in enumerate(self.ports(), 1)]
        return properties | {
            "node.id": self.folder.name.rpartition("-")[2],
            "controller.quorum.voters": ",".join(voters),
            "offsets.topic.replication.factor": 3,
        }

    def quorum_options(self) -> list[str]:
        return []

    def settings(self) -> dict[str, str]:
        return {"STETHOS_KAFKA_SERVERS": ",".join(f"{HOST}:{port}" for port in self.ports())}


class TimescaleDB(Server):
    stop_signal = signal.SIGINT  # SIGTERM would wait for every client to leave

    @property
    def data(self) -> Path:
        """The data folder, as seen from outside the chroot."""
        return TIMESCALE_ROOT / "srv" / self.folder.parent.name

    def program(self, name: str, *arguments: str) -> list[str]:
        chroot = ["env", "LC_ALL=C.UTF-8", "chroot", "--userspec=postgres:postgres", str(TIMESCALE_ROOT)]
        return [*chroot, f"/usr/lib/postgresql/17/bin/{name}", *arguments]

    def configuration(self) -> dict[str, object]:
        return {
            "port": self.port,
            "listen_addresses": HOST,
            "unix_socket_directories": "",
            "max_connections": 300,
            "dynamic_shared_memory_type": "mmap",
            "shared_preload_libraries": "timescaledb",
            "timescaledb.telemetry_level": "off",
        }

    def prepare(self) -> None:
        self.data.parent.chmod(0o1777)
        run(*self.program("initdb", f"/srv/{self.data.name}", "-A", "trust", "-E", "UTF8", "--no-sync"))
        with (self.data / "postgresql.conf").open("a") as file:
            file.writelines(f"{key} = '{value}'\n" for key, value in self.configuration().items())

    def clear_locks(self) -> None:
        # PostgreSQL takes a killed server that nobody has reaped yet for a running one.
        (self.data / "postmaster.pid").unlink(missing_ok=True)

    def command(self) -> list[str]:
        return self.program("postgres", "-D", f"/srv/{self.data.name}")

    def settings(self) -> dict[str, str]:
        return {"STETHOS_DATABASE_URL": f"postgresql://postgres@{HOST}:{self.port}/postgres"}

    def is_ready(self) -> bool:
        probe = self.program("pg_isready", "-q", "-h", HOST, "-p", str(self.port))
        return super().is_ready() and subprocess.run(probe, check=False).returncode == 0

    def remove(self) -> None:
        super().remove()
        shutil.rmtree(self.data, ignore_errors=True)


class Redis(Server):
    def command(self) -> list[str]:
        return [
            "redis-server",
            "--bind",
            HOST,
            "--port",
            str(self.port),
            "--save",
            "",
            "--dir",
            str(self.folder),
        ]

    def settings(self) -> dict[str, str]:
        return {"STETHOS_REDIS_URL": f"redis://{HOST}:{self.port}/0"}


class Mosquitto(Server):
    def prepare(self) -> None:
        if IS_ROOT:
            shutil.chown(self.folder, "mosquitto")  # the user it drops to
        (self.folder / "mosquitto.conf").write_text(
            f"listener {self.port} {HOST}\n"
            "allow_anonymous true\n"
            "set_tcp_nodelay true\n"
            "max_queued_messages 100000\n"
            "persistence true\n"
            f"persistence_location {self.folder}/\n"
        )

    def command(self) -> list[str]:
        return ["mosquitto", "-c", str(self.folder / "mosquitto.conf")]

    def settings(self) -> dict[str, str]:
        return {"STETHOS_TEST_MQTT_URL": f"mqtt://{HOST}:{self.port}"}


SERVERS: dict[str, type[Server]] = {
    "kafka": Kafka,
    "timescaledb": TimescaleDB,
    "redis": Redis,
    "mosquitto": Mosquitto,
}
THREE_BROKERS: dict[str, type[Server]] = dict.fromkeys(("kafka-1", "kafka-2", "kafka-3"), OneOfThreeBrokers)
