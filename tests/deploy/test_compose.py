"""Compose, the image's recipe, and the trial overlay, which starts the same servers."""

import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
from dotenv import dotenv_values

from scripts.installation import run
from scripts.servers import JAVA
from scripts.stack import wait_until
from tests.deploy import manifests
from tests.deploy.containers import deploy
from tests.deploy.manifests import DEPLOY, ROOT
from tests.operations.commands import post_fault

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


@pytest.fixture
def secrets(tmp_path):
    return manifests.new_secrets(tmp_path)


def test_there_is_no_default_password():
    result = manifests.compose_config({})
    assert result.returncode != 0
    assert "deploy/new-secrets.sh" in result.stderr


def test_secrets_are_private_random_and_never_overwritten(tmp_path, secrets):
    file = tmp_path / "secrets.env"
    assert file.stat().st_mode & 0o077 == 0
    assert len(set(secrets.values())) == len(secrets)
    assert min(map(len, secrets.values())) >= 48
    assert subprocess.run([DEPLOY / "new-secrets.sh", file], capture_output=True).returncode == 1
    assert dotenv_values(file) == secrets


def test_only_what_needs_a_key_or_password_is_published_and_only_on_loopback(secrets):
    services = manifests.compose_services(secrets)
    published = {
        name: port["host_ip"] for name, service in services.items() for port in service.get("ports", [])
    }
    assert published == dict.fromkeys(["api", "ingest", "grafana"], "127.0.0.1")
    mounts = [volume for service in services.values() for volume in service.get("volumes", [])]
    assert {Path(mount["source"]).is_file() for mount in mounts if mount["type"] == "bind"} == {True}


def test_restore_runs_with_every_setting_that_the_services_have(secrets, tmp_path):
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)
    (tmp_path / ".env").write_text("STETHOS_TOPIC_PREFIX=plant-2\n")
    (tmp_path / "deploy").symlink_to(DEPLOY)
    services = manifests.compose_services(secrets, tmp_path)
    assert services["migrate"]["environment"]["STETHOS_TOPIC_PREFIX"] == "plant-2"
    assert services["migrate"]["environment"] == services["recorder"]["environment"]


def test_every_file_names_this_release_and_the_same_servers(secrets):
    in_compose = {service["image"] for service in manifests.compose_services(secrets).values()}
    workloads = manifests.of_kind("trial", "Deployment", "StatefulSet", "Job").values()
    in_trial = {each["spec"]["template"]["spec"]["containers"][0]["image"] for each in workloads}
    assert f"stethos:{PROJECT['project']['version']}" in in_trial
    assert in_trial <= in_compose


def test_the_image_is_built_from_every_package_and_runs_as_the_manifests_user():
    allowed = {line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!")}
    packages = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    assert {Path(package).parts[0] for package in packages} <= allowed
    assert [name for name in allowed if not (ROOT / name).exists()] == []
    pod = manifests.of_kind("trial", "Deployment")["stethos-api"]["spec"]["template"]["spec"]
    assert int(manifests.image()["USER"]) == pod["securityContext"]["runAsUser"] != 0


@pytest.mark.needs("kafka")
def test_kafka_accepts_the_single_brokers_settings(tmp_path):
    """Through the class that Kafka's image calls to turn variables into a formatted broker."""
    for name in ("server.properties", "log4j2.yaml", "tools-log4j2.yaml"):
        (tmp_path / name).touch()
    (tmp_path / "final").mkdir()
    env = dotenv_values(DEPLOY / "k8s" / "overlays" / "trial" / "kafka.env") | {
        "KAFKA_LOG_DIRS": tmp_path / "logs"
    }
    folders = ["-D", tmp_path, "-M", tmp_path / "none", "-F", tmp_path / "final"]
    variables = [f"{name}={value}" for name, value in env.items()]
    run("env", *variables, *JAVA, "kafka.docker.KafkaDockerWrapper", "setup", *folders)
    assert env["CLUSTER_ID"] in (tmp_path / "logs" / "meta.properties").read_text()
    assert "log.flush.interval.messages=1" in (tmp_path / "final" / "server.properties").read_text()


def check_simulated_plant(deployment):
    plant = deployment.others["simulated-plant"]
    urls = {f"http://{name}:8000": process.url for name, process in deployment.processes.items()}
    plant.command = [urls.get(word, word) for word in plant.command]
    plant.env = {name: urls.get(value, value) for name, value in plant.env.items()}

    def is_assessed():
        assert plant.popen.poll() is None, plant.log.read_text()
        simulated = [asset["id"] for asset in deployment.items("/v1/assets") if asset["id"] != "pump"]
        return any(deployment.items(f"/v1/assets/{asset}/assessments") for asset in simulated)

    plant.start()
    try:
        wait_until(is_assessed, "the simulated plant", 60)
    finally:
        plant.kill()


@pytest.mark.parametrize("source", ["compose", "trial"])
def test_the_services_raise_an_alarm_with_the_files_own_commands_and_settings(
    source, secrets, stack_env, tmp_path
):
    containers = (
        manifests.compose_containers(secrets)
        if source == "compose"
        else manifests.overlay_containers(source, secrets)
    )
    env = containers["api"][1]
    assert env["STETHOS_KAFKA_SERVERS"] == "kafka:9092"
    assert env["STETHOS_DATABASE_URL"].endswith(f":{secrets['POSTGRES_PASSWORD']}@timescaledb:5432/stethos")
    assert env["STETHOS_REDIS_URL"].endswith(f":{secrets['REDIS_PASSWORD']}@redis:6379/0")
    with deploy(containers, stack_env, tmp_path) as deployment:
        assert post_fault(deployment, "pump")["fault"] == "bearing_outer_race"
        if source == "compose":
            check_simulated_plant(deployment)
        for process in deployment.processes.values():
            process.popen.terminate()
        assert {process.popen.wait(25) for process in deployment.processes.values()} <= {0, -15}
