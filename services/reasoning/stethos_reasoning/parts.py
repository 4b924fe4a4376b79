"""The reasoning service's jobs beside its stage: the timers, and the outputs of the plant file."""

from functools import partial

from stethos_files.plant_file import KAFKA, PlantFile
from stethos_reasoning.alarm_writer import AlarmWriter
from stethos_reasoning.outputs import weekly_report
from stethos_reasoning.outputs.kafka import KafkaReceiver
from stethos_reasoning.outputs.mail import MailReceiver
from stethos_reasoning.outputs.mail_outlet import MailOutlet
from stethos_reasoning.outputs.outlet import Outlet, answer_test_requests
from stethos_reasoning.outputs.receiver import Receiver
from stethos_reasoning.outputs.relay import Relay
from stethos_reasoning.outputs.troubles import trouble_jobs
from stethos_reasoning.timers import CHECK_EVERY_S, Timers
from stethos_runtime.jobs import Job, every
from stethos_runtime.links import Reporter
from stethos_runtime.notices import EVENTS
from stethos_runtime.platform import Platform
from stethos_runtime.web.server import Parts

LONGEST_OUTPUT_RETRY_S = 15
# A type's module is imported only if the plant file uses it.
KINDS = {
    "kafka": "stethos_reasoning.outputs.kafka:KafkaReceiver",
    "mqtt": "stethos_reasoning.outputs.mqtt:MqttReceiver",
    "webhook": "stethos_reasoning.outputs.webhook:WebhookReceiver",
    "mail": "stethos_reasoning.outputs.mail:MailReceiver",
    "teams": "stethos_reasoning.outputs.chat:TeamsReceiver",
    "slack": "stethos_reasoning.outputs.chat:SlackReceiver",
}


def declared_outputs(plant: PlantFile, *, on_kafka: bool) -> dict[str, Receiver]:
    return ({KAFKA: KafkaReceiver(type=KAFKA)} if on_kafka else {}) | plant.connections("outputs", KINDS)


def reasoning_parts(platform: Platform, *, on_kafka: bool = True) -> Parts:
    url = platform.settings.url
    timers = Timers(platform.database, AlarmWriter(url), url)
    plant = PlantFile(platform.settings.plant_file)
    receivers = declared_outputs(plant, on_kafka=on_kafka)
    parts, outlets = Parts(jobs=[every(CHECK_EVERY_S, "timers", timers.check)], channels=[EVENTS]), {}
    for name, receiver in receivers.items():
        plant.check(["outputs", name], partial(receiver.check, platform.settings))
        kind = MailOutlet if isinstance(receiver, MailReceiver) else Outlet
        outlet = outlets[name] = kind(name, receiver, platform)
        relay = Relay(outlet, platform)
        parts.on_start.append(relay.register)
        parts.jobs.append(Job(f"output/{name}", relay.run, LONGEST_OUTPUT_RETRY_S))
        parts.on_stop.append(outlet.close)
        if isinstance(receiver, MailReceiver) and receiver.weekly_report:
            mailer = weekly_report.ReportMailer(name, receiver, receiver.weekly_report, platform)
            parts.jobs.append(every(weekly_report.CHECK_EVERY_S, f"report/{name}", mailer.check))
    parts.jobs += trouble_jobs(receivers, platform)
    reporter = Reporter(platform.database, "output", [outlet.link for outlet in outlets.values()])
    if outlets:
        parts.jobs.append(Job("test-events", partial(answer_test_requests, outlets, platform, reporter)))
    return parts + reporter.parts()
