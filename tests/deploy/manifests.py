"""The deployment files, rendered by the real tools."""

import functools
import json
import os
import subprocess
from pathlib import Path

import yaml
from dotenv import dotenv_values

from scripts.installation import run
from scripts.requirements import program

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
OVERLAYS = sorted(path.name for path in (DEPLOY / "k8s" / "overlays").iterdir())


@functools.cache
def objects(overlay):
    return list(yaml.safe_load_all(run(program("kustomize"), "build", DEPLOY / "k8s" / "overlays" / overlay)))


def of_kind(overlay, *kinds):
    return {each["metadata"]["name"]: each for each in objects(overlay) if each["kind"] in kinds}


def new_secrets(folder):
    run(DEPLOY / "new-secrets.sh", folder / "secrets.env")
    return dotenv_values(folder / "secrets.env")


def compose_config(env, folder=ROOT):
    command = [
        program("docker-compose"),
        "--env-file",
        os.devnull,
        "--profile",
        "demo",
        "config",
        "--format=json",
    ]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


def compose_services(secrets, folder=ROOT):
    result = compose_config(secrets, folder)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["services"]


def image():
    """The arguments of each instruction in the Dockerfile's last stage."""
    stage = (ROOT / "Dockerfile").read_text().replace("\\\n", " ").rpartition("\nFROM ")[2]
    return dict(line.split(" ", 1) for line in stage.splitlines() if line[:1].isupper())


def in_image(arguments, env):
    """The command and environment of a container that is given these."""
    built_in = dict(pair.split("=", 1) for pair in image()["ENV"].split())
    return [*json.loads(image()["ENTRYPOINT"]), *arguments], built_in | env


def compose_containers(secrets):
    return {
        name: in_image(service["command"], service["environment"])
        for name, service in compose_services(secrets).items()
        if service["image"].startswith("stethos:")
    }


def overlay_containers(overlay, secrets):
    sources = {("configMapRef", name): each["data"] for name, each in of_kind(overlay, "ConfigMap").items()}
    sources["secretRef", "stethos"] = secrets
    containers = {}
    for name, workload in of_kind(overlay, "Deployment", "Job").items():
        (container,) = workload["spec"]["template"]["spec"]["containers"]
        assert not container.keys() & {"command", "env"}, "this function would have to apply them"
        env = {}
        for source in container["envFrom"]:
            ((kind, reference),) = source.items()
            env |= sources[kind, reference["name"]]
        containers[name.removeprefix("stethos-")] = in_image(container["args"], env)
    return containers
