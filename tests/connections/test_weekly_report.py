from datetime import UTC, datetime

from stethos_reasoning.outputs.schedule import WeeklyReport
from tests.connections.equipment import write_plant
from tests.connections.events import MAIL
from tests.connections.receivers import MailServer
from tests.plant import Plant
from tests.plant_alarms import alarm_of


def test_the_hour_holds_when_the_clocks_change():
    schedule = WeeklyReport.parse({"day": "Monday", "time_zone": "Europe/Berlin"})
    due = [schedule.last_due(datetime(2027, 3, 29, hour, tzinfo=UTC)) for hour in (3, 4)]
    assert due == [datetime(2027, 3, 22, 5, tzinfo=UTC), datetime(2027, 3, 29, 4, tzinfo=UTC)]


def test_it_comes_once_a_week_and_late_if_it_must(tmp_path, clock):
    with MailServer() as server:
        output = {"url": f"smtp+plain://127.0.0.1:{server.port}", "assets": ["pump*"], "events": []}
        path = write_plant(tmp_path, outputs={"planner": MAIL | output | {"weekly_report": True}})
        with Plant(tmp_path, clock, STETHOS_PLANT_FILE=path) as plant:
            alarm_of(plant, "pump-1")
            alarm_of(plant, "fan-1")
            plant.deliver_events()
            clock.advance(days=6)
            plant.run_jobs()
            assert server.letters == []
            with plant.down():
                clock.advance(days=2)
            plant.restart()
            [letter] = server.letters
    assert letter["Subject"] == "[Stethos] Plant report, 4 Jan 2027 to 11 Jan 2027"
    assert "Machines that got worse: 1" in letter.get_body().get_content()
    [attached] = letter.iter_attachments()
    assert "pump-1" in attached.get_content() and "fan-1" not in attached.get_content()


def test_a_recipient_who_is_put_off_gets_it_later_and_nobody_twice(tmp_path, clock):
    to = ["first@plant.example", "grey@plant.example", "gone@plant.example"]
    with MailServer() as server:
        server.answers = {to[1]: "451 Try again later", to[2]: "550 No such user"}
        output = {"url": f"smtp+plain://127.0.0.1:{server.port}", "to": to, "weekly_report": True}
        path = write_plant(tmp_path, outputs={"planner": MAIL | output})
        with Plant(tmp_path, clock, STETHOS_PLANT_FILE=path) as plant:
            plant.run_jobs()
            for days in (7, 0, 0, 0):
                with plant.down():
                    clock.advance(days=days, minutes=11)
                plant.restart()
                server.answers = server.answers if days else {}
    assert server.recipients == [to[:1], to[1:2]]
