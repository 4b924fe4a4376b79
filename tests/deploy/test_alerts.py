"""promtool on the configuration, and each alert against series that should and should not fire it."""

import yaml

from scripts.installation import run
from scripts.requirements import program
from tests.deploy.manifests import DEPLOY, ROOT
from tests.processes import SERVICES

ALERTS = DEPLOY / "monitoring" / "alerts.yaml"
HTTP = "stethos_http_request_seconds_count"
LATENCY = "stethos_assessment_latency_seconds_bucket"
# A value a minute, for an hour.
HEALTHY = {f'up{{job="stethos-{service}"}}': "1x60" for service in SERVICES} | {
    'up{job="stethos-api", instance="restarting"}': "0x60",
    'stethos_job_restarts_total{job="stethos-api", exported_job="stream"}': "0x20 3x40",
    "stethos_backlog_ratio": "0.01x60",
    'stethos_trouble{cause="disk_full"}': "0x60",
    "stethos_history_cap_ratio": "1x20 1.1x10 1x30",
    f'{HTTP}{{job="stethos-ingest", status="429"}}': "0x20 5x40",
    f'{HTTP}{{job="stethos-api", status="500"}}': "0x60",
    f'{LATENCY}{{le="60"}}': "0+100x60",
    f'{LATENCY}{{le="300"}}': "0+101x60",
    f'{LATENCY}{{le="+Inf"}}': "0+101x60",
    'stethos_dead_letters_total{stage="features"}': "0x60",
    'stethos_lost_messages_total{stage="features"}': "0x60",
    'process_start_time_seconds{job="started"}': "_x30 1800x30",
    "stethos_evidence_lost_total": "0x60",
    'stethos_output_backlog_events{output="kafka"}': "0x20 4 0x39",
    'stethos_source_up{source="line-1", instance="active"}': "1x20 0 1x39",
    'stethos_source_up{source="line-1", instance="standby"}': "0x60",
    "stethos_silent_sensors": "0x20 1x3 0x36",
}
# None takes the series away.
TROUBLES = [
    ("StethosServiceDown", 'up{job="stethos-features"}', "1x30 0x30"),
    ("StethosServiceDown", 'up{job="stethos-reasoning"}', None),
    ("StethosJobFailing", 'stethos_job_restarts_total{job="stethos-api", exported_job="stream"}', "0+12x60"),
    ("StethosInTrouble", 'stethos_trouble{cause="disk_full"}', "0x50 1x10"),
    ("StethosHistoryOverCap", "stethos_history_cap_ratio", "1+0.01x60"),
    ("StethosFallingBehind", "stethos_backlog_ratio", "0+0.01x60"),
    ("StethosRefusingSamples", f'{HTTP}{{job="stethos-ingest", status="429"}}', "0+30x60"),
    ("StethosSlow", f'{LATENCY}{{le="60"}}', "0+50x60"),
    ("StethosDeadLetters", 'stethos_dead_letters_total{stage="features"}', "0x55 1x5"),
    ("StethosDeadLetters", 'stethos_dead_letters_total{stage="line-1"}', "_x30 1x30"),
    ("StethosMessagesLost", 'stethos_lost_messages_total{stage="features"}', "0x30 9x30"),
    ("StethosMessagesLost", 'stethos_lost_messages_total{job="started", stage="inference"}', "_x30 9x30"),
    ("StethosEvidenceLost", "stethos_evidence_lost_total", "0x30 1x30"),
    ("StethosOutputStuck", 'stethos_output_backlog_events{output="kafka"}', "0x40 1x20"),
    ("StethosSourceDown", 'stethos_source_up{source="line-1", instance="active"}', "1x40 0x20"),
    ("StethosSensorsSilent", "stethos_silent_sensors", "0x30 2x30"),
    ("StethosServerErrors", f'{HTTP}{{job="stethos-api", status="500"}}', "0+1x60"),
]


def case(series, firing):
    """`firing` are the alerts that fire at any time in the hour."""
    return {
        "interval": "1m",
        "input_series": [{"series": name, "values": values} for name, values in series.items() if values],
        "promql_expr_test": [
            {
                "expr": 'max by (alertname) (max_over_time(ALERTS{alertstate="firing"}[1h]))',
                "eval_time": "1h",
                "exp_samples": [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in firing],
            }
        ],
    }


def test_promtool_accepts_the_configuration_and_its_rules():
    assert "rules found" in run(
        program("promtool"), "check", "config", DEPLOY / "compose" / "prometheus.yaml"
    )


def test_each_trouble_fires_its_alert_alone_and_passing_hiccups_fire_none(tmp_path):
    cases = [
        case(HEALTHY, []),
        *(case(HEALTHY | {series: values}, [alert]) for alert, series, values in TROUBLES),
    ]
    (tmp_path / "cases.yaml").write_text(yaml.safe_dump({"rule_files": [str(ALERTS)], "tests": cases}))
    assert "SUCCESS" in run(program("promtool"), "test", "rules", tmp_path / "cases.yaml")


def test_every_alert_is_tested_and_explained():
    names = {rule["alert"] for rule in yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]}
    assert names == {alert for alert, _, _ in TROUBLES}
    manual = (ROOT / "docs" / "reference" / "alerts.md").read_text()
    assert [name for name in names if f"`{name}`" not in manual] == []


def test_the_operators_copy_of_the_rules_is_current():
    wrapped = (DEPLOY / "monitoring" / "prometheus-rule.yaml").read_text()
    assert yaml.safe_load(wrapped)["spec"] == yaml.safe_load(ALERTS.read_text()), wrapped.partition("\n")[0]
