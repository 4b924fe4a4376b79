"""The connection alone, over each kind of socket."""

import asyncio
import shutil

import numpy as np
import pytest

from scripts.requirements import IS_ROOT
from scripts.servers import Mosquitto
from scripts.stack import temporary_stack
from stethos_common.errors import Unavailable
from stethos_runtime import mqtt

SCHEMES = ("mqtt", "mqtts", "ws", "wss")


@pytest.mark.needs("mosquitto")
def test_reading_stops_when_too_much_waits_and_loses_nothing(certificates, monkeypatch):
    class Listening(Mosquitto):
        def prepare(self):
            super().prepare()
            certificates.server.private_key_and_cert_chain_pem.write_to_path(self.folder / "server.pem")
            if IS_ROOT:
                shutil.chown(self.folder / "server.pem", "mosquitto")
            tls = f"certfile {self.folder}/server.pem\nkeyfile {self.folder}/server.pem\n"
            with (self.folder / "mosquitto.conf").open("a") as file:
                for place, lines in enumerate(
                    (tls, "protocol websockets\n", f"protocol websockets\n{tls}"), 1
                ):
                    file.write(f"listener {self.port + place} 127.0.0.1\nsocket_domain ipv4\n{lines}")

    monkeypatch.setattr(mqtt, "MAX_UNREAD_BYTES", 5000)
    rng = np.random.default_rng(0)

    def connect(stack, scheme, name):
        spec = {"url": f"{scheme}://127.0.0.1:{stack.server('mosquitto').port + SCHEMES.index(scheme)}"}
        tls = {"tls": {"ca_file": certificates.ca_file}} if scheme in mqtt.Broker.ENCRYPTED else {}
        return mqtt.connect(mqtt.Broker.parse(spec | tls), name)

    async def scenario(stack):
        for scheme in SCHEMES:
            # Between paho and Mosquitto 2.0.11, a run of large messages over WebSocket stalls.
            sizes = [1, 100, 3000 if scheme.startswith("ws") else 400_000]
            payloads = [rng.bytes(size) for size in rng.choice(sizes, 60)]
            async with connect(stack, scheme, "reader") as reader, connect(stack, scheme, "writer") as writer:
                await reader.subscribe([scheme])
                await writer.publish((scheme, payload) for payload in payloads)
                heard = []
                while len(heard) < len(payloads):
                    messages = await reader.receive()
                    assert not heard or len(messages) <= 5
                    heard += [bytes(message.payload) for message in messages]
                    reader.acknowledge(messages)
                assert heard == payloads, scheme
        async with connect(stack, "mqtt", "reader") as reader:
            stack.kill("mosquitto")
            with pytest.raises(Unavailable, match="lost"):
                await reader.receive()

    with temporary_stack("mosquitto", kinds={"mosquitto": Listening}) as stack:
        asyncio.run(asyncio.wait_for(scenario(stack), 60))


def test_a_flood_of_messages_leaves_the_event_loop_its_turns(monkeypatch):
    monkeypatch.setattr(mqtt, "READS_PER_TURN", 10)
    accepted, message = b"\x20\x02\x00\x00", b"\x30\x04\x00\x01t!"

    async def broker(reader, writer):
        await reader.read(1000)
        writer.write(accepted + 1000 * message)
        await reader.read()
        writer.close()

    async def scenario():
        async with await asyncio.start_server(broker, "127.0.0.1", 0) as server:
            url = f"mqtt://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            async with mqtt.connect(mqtt.Broker.parse({"url": url}), "reader") as connection:
                counts = []
                while sum(counts) < 1000:
                    counts.append(len(await connection.receive()))
        assert max(counts) < 100

    asyncio.run(asyncio.wait_for(scenario(), 10))
