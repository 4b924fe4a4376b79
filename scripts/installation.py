"""Installs the real servers and tools: with apt as root, and by downloads into the cache for anyone."""

import fcntl
import shutil
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scripts.requirements import (
    CACHE,
    CONDA_PACKAGE_OF,
    DOWNLOADS,
    IS_ROOT,
    KAFKA_JARS,
    OIDC_PROVIDER,
    OPEN62541_HEADER,
    TIMESCALE_ROOT,
    TOOLS,
    install_log,
    is_installed,
    missing_packages,
)

SCRIPTS = Path(__file__).parent
# Each step takes a minute or two. A network that swallows packets must not hold the tests up for ever.
STEP_TIMEOUT_S = 600
CONNECT_TIMEOUT_S = 15


def install() -> list[str]:
    """Install what is missing and can be had. Returns why the rest could not be."""
    try:
        CACHE.mkdir(parents=True, exist_ok=True)
        lock = (CACHE / "install.lock").open("w")
    except OSError as error:
        return [f"anything: {error}. Set STETHOS_STACK_CACHE to a folder that you can write to"]
    with lock, ThreadPoolExecutor(len(RECIPES)) as pool:
        fcntl.flock(lock, fcntl.LOCK_EX)
        failures = [_install_packages(), *pool.map(_install_once, RECIPES), _install_open62541()]
        return [failure for failure in failures if failure]


def _install_packages() -> str | None:
    missing = sorted(set(missing_packages().values()))
    if not missing:
        return None
    names = " ".join(missing)
    if not (IS_ROOT and shutil.which("apt-get")):
        return f"Debian packages without apt and root: {names}"
    print(f"installing {names}", flush=True)
    try:
        _download("apt-get", "update")
        apt_get = ("env", "DEBIAN_FRONTEND=noninteractive", "apt-get")
        _download(*apt_get, "install", "-y", "--no-install-recommends", *missing)
    except (RuntimeError, subprocess.TimeoutExpired) as error:
        return f"{names}: {error}"
    return None


def _install_once(folder: Path) -> str | None:
    title, programs = DOWNLOADS[folder]
    if is_installed(folder):
        return None
    if folder == TIMESCALE_ROOT and not IS_ROOT:
        return f"{title}: that needs root"
    if missing := [program for program in programs if not shutil.which(program)]:
        return f"{title}: that needs {' and '.join(missing)}"
    print(f"installing {folder}", flush=True)
    try:
        # A half-finished chroot may still have /proc or /sys mounted inside it.
        run("rm", "-rf", "--one-file-system", folder)
        RECIPES[folder](folder)
    except (RuntimeError, subprocess.TimeoutExpired) as error:
        install_log(folder).write_text(f"{error}\n")
        return f"{title}: {error}"
    (folder / ".installed").touch()
    install_log(folder).unlink(missing_ok=True)
    return None


def _install_open62541() -> str | None:
    """Debian 13 is the first release that packages it, so it goes beside TimescaleDB, with a compiler."""
    if not is_installed(TIMESCALE_ROOT) or OPEN62541_HEADER.exists():
        return None
    print("installing open62541", flush=True)
    apt_get = ("chroot", TIMESCALE_ROOT, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get")
    try:
        _download(*apt_get, "update")
        _download(
            *apt_get, "install", "-y", "--no-install-recommends", "gcc", "libc6-dev", "libopen62541-1.4-dev"
        )
    except (RuntimeError, subprocess.TimeoutExpired) as error:
        return f"open62541: {error}"
    return None


def _kafka(folder: Path) -> None:
    goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
    patience = [
        f"-Daether.connector.{wait}Timeout={CONNECT_TIMEOUT_S * 1000}" for wait in ("connect", "request")
    ]
    pom = SCRIPTS / "kafka" / "pom.xml"
    _download("mvn", "-B", "-q", "-U", *patience, "-f", pom, goal, f"-DoutputDirectory={folder}")


def _timescaledb(folder: Path) -> None:
    # Debian 13 is the first release that packages TimescaleDB.
    packages = "--include=postgresql-17,postgresql-17-timescaledb"
    _download("debootstrap", "--variant=minbase", packages, "trixie", folder)


def _deployment_tools(folder: Path) -> None:
    _download("micromamba", "create", "-y", "-p", folder, "-c", "conda-forge", *CONDA_PACKAGE_OF.values())


def _oidc_provider(folder: Path) -> None:
    patience = [
        "--fetch-retries=1",
        "--fetch-retry-mintimeout=1000",
        f"--fetch-timeout={CONNECT_TIMEOUT_S * 1000}",
    ]
    _download(
        "npm", "install", "--prefix", folder, "--no-audit", "--no-fund", *patience, "oidc-provider@8.8.1"
    )


RECIPES: dict[Path, Callable[[Path], None]] = {
    KAFKA_JARS: _kafka,
    TIMESCALE_ROOT: _timescaledb,
    TOOLS: _deployment_tools,
    OIDC_PROVIDER: _oidc_provider,
}


def _download(*command: str | Path) -> None:
    run(*command, timeout_s=STEP_TIMEOUT_S)


def run(*command: str | Path, text: str = "", timeout_s: float | None = None) -> str:
    """Run a command on `text`, quietly: its output is shown only if it fails."""
    result = subprocess.run(
        command, input=text, capture_output=True, text=True, check=False, timeout=timeout_s
    )
    if result.returncode:
        raise RuntimeError(
            f"{' '.join(map(str, command))} failed:\n{(result.stdout + result.stderr)[-4000:]}"
        )
    return result.stdout
