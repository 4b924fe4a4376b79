"""What must have left a deployment, or been kept by it, once its work is done."""

import json
import subprocess

from scripts.stack import wait_until
from stethos_store import outbox, waveforms


def assert_every_alarm_has_its_waveform(deployment):
    # A sensor falls silent when its asset's turn is over, and that alarm has no window behind it.
    alarms = [alarm for alarm in deployment.items("/v1/alarms") if alarm["fault"] != "sensor_fault"]
    assert alarms
    for alarm in alarms:
        assert alarm["waveform"], alarm
        assert deployment.api.get(alarm["waveform"]).is_success, alarm


def assert_everything_is_delivered(deployment, database):
    """Every fault event is on its topic, every alarm has its waveform, and nothing was set aside."""

    def undelivered():
        with database.read() as connection:
            raised = {event.id for event in outbox.after(connection, 0, limit=None)}
            unfetched = waveforms.pending(connection)
        return unfetched or raised - {json.loads(line)["id"] for line in _read(deployment.env, "faults")}

    wait_until(lambda: not undelivered(), "every fault event and waveform")
    assert_every_alarm_has_its_waveform(deployment)
    assert _read(deployment.env, "dead-letters") == []


def _read(env, topic):
    name = f"{env.get('STETHOS_TOPIC_PREFIX', 'stethos')}.{topic}"
    command = ["kcat", "-b", env["STETHOS_KAFKA_SERVERS"], "-C", "-e", "-q", "-t", name]
    return subprocess.run(command, capture_output=True, check=True, timeout=60).stdout.splitlines()
