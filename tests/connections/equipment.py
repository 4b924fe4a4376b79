"""A plant's side of each source, on loopback, for tests and benchmarks."""

import asyncio
import contextlib
import json
import threading
from urllib.parse import urlsplit

import numpy as np
import paho.mqtt.client as paho
import yaml
from aiokafka import AIOKafkaProducer
from asyncua import Server, ua
from websockets.sync.client import connect
from websockets.sync.server import serve

from scripts.stack import free_port, wait_until
from stethos_common.clock import to_datetime, to_iso

NAMESPACE = "urn:stethos:test-plc"


def write_plant(folder, **sections):
    path = folder / "plant.yaml"
    path.write_text(yaml.safe_dump(json.loads(json.dumps(sections, default=str))))
    return str(path)


def link(deployment, name, role="sources"):
    return next(item for item in deployment.items(f"/v1/{role}") if item["name"] == name)


def wait_state(deployment, name, *states, role="sources"):
    wait_until(lambda: link(deployment, name, role)["state"] in states, f"{name} to be {states}", 60)
    return link(deployment, name, role)


def json_message(asset, start_us, rate_hz, samples, **more):
    body = {"asset": asset, "sensor": "de", "start": to_iso(start_us), "sample_rate": rate_hz}
    return json.dumps(body | {"channels": {"x": np.asarray(samples).tolist()}} | more)


def binary_message(asset, start_us, rate_hz, samples, **more):
    header = {"asset": asset, "sensor": "de", "start": to_iso(start_us), "sample_rate": rate_hz}
    line = json.dumps(header | {"channels": ["x"]} | more)
    return line.encode() + b"\n" + np.asarray(samples, "<f4").tobytes()


@contextlib.contextmanager
def sender(deployment, key=None):
    address = f"ws://127.0.0.1:{deployment.process('ingest').port}/v1/ingest"
    headers = {"Authorization": f"Bearer {key or deployment.key}"}
    with connect(address, additional_headers=headers, max_queue=None) as socket:
        assert json.loads(socket.recv(30)) == {"type": "stethos.ready"}
        yield socket


def produce(env, records):
    async def send():
        async with AIOKafkaProducer(bootstrap_servers=env["STETHOS_KAFKA_SERVERS"], acks="all") as producer:
            topic = f"{env['STETHOS_TOPIC_PREFIX']}.samples"
            await asyncio.gather(*[await producer.send(topic, value, key.encode()) for key, value in records])

    asyncio.run(send())


class MqttClient:
    def __init__(self, url, *filters, ca_file=None, credentials=None):
        self.heard = []
        self._client = client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        ready = threading.Event()
        client.reconnect_delay_set(0.2, 0.2)
        client.on_connect = lambda *_: client.subscribe([(each, 1) for each in filters or ["unused"]])
        client.on_subscribe = lambda *_: ready.set()
        client.on_message = lambda _, __, message: self.heard.append(message)
        if ca_file:
            client.tls_set(str(ca_file))
        if credentials:
            client.username_pw_set(*credentials)
        client.connect(urlsplit(url).hostname, urlsplit(url).port)
        client.loop_start()
        assert ready.wait(30)

    def publish(self, topic, payload, *, retain=False):
        self.publish_all([(topic, payload)], retain=retain)

    def publish_all(self, messages, *, retain=False):
        """Returns once the broker has acknowledged them."""
        wait_until(self._client.is_connected, "the broker", 30)
        for sent in [self._client.publish(topic, payload, 1, retain) for topic, payload in messages]:
            sent.wait_for_publish(120)
            assert sent.is_published()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._client.disconnect()
        self._client.loop_stop()


async def _cancel_other_tasks():
    others = asyncio.all_tasks() - {asyncio.current_task()}
    for task in others:
        task.cancel()
    await asyncio.gather(*others, return_exceptions=True)


class Plc:
    """A real OPC UA server, in a thread."""

    def __init__(self, prepare=None):
        self.url = f"opc.tcp://127.0.0.1:{free_port()}"
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._nodes, self._historized = {}, set()
        self._call(self._create(prepare))

    def _call(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(120)

    async def _create(self, prepare):
        self._server = Server()
        await self._server.init()
        self._server.set_endpoint(self.url)
        self._index = await self._server.register_namespace(NAMESPACE)
        # Filled here, since asyncua's own historian does not resume after a restart.
        self._history = self._server.iserver.history_manager.storage
        if prepare:
            await prepare(self._server)
        else:
            self._server.set_security_policy([ua.SecurityPolicyType.NoSecurity])

    def add(self, name, initial, kind="Double", *, history=False, time_us=None):
        """Returns the node's ID as a plant file writes it."""

        async def add():
            node_id, variant = ua.NodeId(name, self._index), ua.Variant(initial, ua.VariantType[kind])
            self._nodes[name] = await self._server.nodes.objects.add_variable(node_id, name, variant), kind
            if history:
                await self._nodes[name][0].write_attribute(ua.AttributeIds.Historizing, ua.DataValue(True))
                await self._history.new_historized_node(node_id, None)
                self._historized.add(name)

        self._call(add())
        if time_us:
            self.write(name, initial, time_us)
        return f"nsu={NAMESPACE};s={name}"

    def write(self, name, value, time_us, status="Good"):
        node, kind = self._nodes[name]
        variant = ua.Variant(value.tolist() if isinstance(value, np.ndarray) else value, ua.VariantType[kind])
        data = ua.DataValue(variant, ua.StatusCode(getattr(ua.StatusCodes, status)), to_datetime(time_us))
        self._call(self._server.write_attribute_value(node.nodeid, data))
        if name in self._historized:
            self._call(self._history.save_node_value(node.nodeid, data))

    def start(self):
        self._call(self._server.start())

    def stop(self):
        self._call(self._server.stop())

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self._call(_cancel_other_tasks())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()


class Device:
    """Serves a WebSocket, and says what it is told to say to whoever connected last."""

    def __init__(self, tls=None):
        self.sockets, self.heard = [], []
        self._server = serve(self._serve, "127.0.0.1", 0, ssl=tls, compression=None)
        self.url = f"{'wss' if tls else 'ws'}://127.0.0.1:{self._server.socket.getsockname()[1]}/live"

    def _serve(self, socket):
        self.sockets.append(socket)
        with contextlib.suppress(Exception):
            for message in socket:
                self.heard.append(message)

    def say(self, message):
        self.sockets[-1].send(message)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
