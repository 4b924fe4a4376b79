"""What tests need beside Python's packages: whether each is here, and how to get it."""

import functools
import os
import shutil
import subprocess
from pathlib import Path

IS_ROOT = os.geteuid() == 0
_CACHES = Path("/var/cache" if IS_ROOT else os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE = Path(os.environ.get("STETHOS_STACK_CACHE", _CACHES / "stethos-stack"))
KAFKA_JARS = CACHE / "kafka"
TIMESCALE_ROOT = CACHE / "timescaledb"
TOOLS = CACHE / "tools"
OIDC_PROVIDER = CACHE / "oidc"
OPEN62541_HEADER = TIMESCALE_ROOT / "usr/include/open62541/server.h"

DEBIAN_PACKAGE_OF = {
    "chromium": "chromium",
    "curl": "curl",
    "debootstrap": "debootstrap",
    "firefox-esr": "firefox-esr",
    "git": "git",
    "java": "default-jre-headless",
    "kcat": "kcat",
    "mosquitto": "mosquitto",
    "mvn": "maven",
    "node": "nodejs",
    "npm": "npm",
    "openssl": "openssl",
    "pgbouncer": "pgbouncer",
    "prometheus": "prometheus",
    "promtool": "prometheus",
    "redis-server": "redis-server",
    "soffice": "libreoffice-calc-nogui",
}
CONDA_PACKAGE_OF = {
    "docker-compose": "docker-compose",
    "etcd": "etcd",
    "geckodriver": "geckodriver",
    "kube-apiserver": "kubernetes-server",
    "kustomize": "kustomize",
}
# What is downloaded into each folder, and the programs that fetch and run it.
DOWNLOADS = {
    KAFKA_JARS: ("Kafka", ("java", "mvn")),
    TIMESCALE_ROOT: ("TimescaleDB", ("debootstrap",)),
    TOOLS: ("the Kubernetes, Compose and Firefox tools", ("micromamba",)),
    OIDC_PROVIDER: ("the OpenID provider", ("node", "npm")),
}


class NotInstalled(RuntimeError):
    """A line for each cause, with its remedy. A test that meets it is left out."""


def require(*names: str) -> None:
    """Each name is a program in the tables above, or a key of `_CHECKS`."""
    if causes := dict.fromkeys(cause for name in names for cause in lacking(name)):
        raise NotInstalled("\n".join(causes))


def lacking(name: str) -> list[str]:
    return _CHECKS[name]() if name in _CHECKS else _lacking_programs(name)


def program(name: str) -> str:
    """Its path, if it was downloaded or is on PATH."""
    require(name)
    return str(find(name))


def find(name: str) -> str | None:
    is_downloaded = name in CONDA_PACKAGE_OF and is_installed(TOOLS)
    return str(TOOLS / "bin" / name) if is_downloaded else shutil.which(name)


def missing_packages() -> dict[str, str]:
    """By program. Only root has a use for debootstrap."""
    return {
        name: package
        for name, package in DEBIAN_PACKAGE_OF.items()
        if not find(name) and (IS_ROOT or name != "debootstrap")
    }


def is_installed(folder: Path) -> bool:
    programs = [TOOLS / "bin" / name for name in CONDA_PACKAGE_OF if folder == TOOLS]
    return all(path.exists() for path in (folder / ".installed", *programs))


def install_log(folder: Path) -> Path:
    return folder.with_suffix(".log")


def _lacking_programs(*names: str) -> list[str]:
    return [_how_to_get(name) for name in names if not find(name)]


def _how_to_get(name: str) -> str:
    if name in DEBIAN_PACKAGE_OF:
        # One sentence for all of them, so that one command mends it.
        missing = missing_packages()
        packages = " ".join(dict.fromkeys(missing.values()))
        return f"Not on PATH: {', '.join(missing)}. On Debian, `sudo apt install {packages}`"
    if shutil.which("micromamba"):
        return _not_downloaded(TOOLS)
    return f"No Kubernetes or Compose tools: put micromamba on PATH, or else {', '.join(CONDA_PACKAGE_OF)}"


def _not_downloaded(folder: Path) -> str:
    title, log = DOWNLOADS[folder][0], install_log(folder)
    if log.exists():
        return f"Could not download {title}: see {log}. `make test` tries again"
    return f"Nothing has downloaded {title} yet: `make test` does"


def _lacking_download(folder: Path, *, runs_on: tuple[str, ...] = ()) -> list[str]:
    if is_installed(folder):
        return _lacking_programs(*runs_on)
    return _lacking_programs(*DOWNLOADS[folder][1]) or [_not_downloaded(folder)]


def _lacking_root() -> list[str]:
    cause = (
        "Not root, which TimescaleDB's chroot and the container tests need: run `make test` as root on Debian"
    )
    return [] if IS_ROOT else [cause]


@functools.cache
def _lacking_mounts() -> list[str]:
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True, check=False).returncode:
        return ["No right to make a mount namespace: in a container, add the capability SYS_ADMIN"]
    return []


def _lacking_open62541() -> list[str]:
    return [] if OPEN62541_HEADER.exists() else ["Nothing has installed open62541 yet: `make test` does"]


_CHECKS = {
    "kafka": lambda: _lacking_download(KAFKA_JARS, runs_on=("java",)),
    "timescaledb": lambda: _lacking_root() or _lacking_download(TIMESCALE_ROOT),
    "redis": lambda: _lacking_programs("redis-server"),
    "oidc-provider": lambda: _lacking_download(OIDC_PROVIDER, runs_on=("node",)),
    "open62541": lambda: lacking("timescaledb") or _lacking_open62541(),
    "root": _lacking_root,
    "mounts": lambda: _lacking_root() or _lacking_mounts(),
}
