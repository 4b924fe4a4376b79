import json
import os
from typing import NamedTuple

import pytest
from filelock import FileLock
from typer.testing import CliRunner

from stethos.cli import app


class Trained(NamedTuple):
    folder: object
    summary: dict


@pytest.fixture(scope="session")
def command():
    """Runs the command line in this process, so that torch is imported once. Errors are raised."""

    def run(*arguments):
        result = CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return (
            [json.loads(line) for line in result.stdout.splitlines()]
            if "--json" in arguments
            else result.stdout
        )

    return run


@pytest.fixture(scope="session")
def trained(command, data, tmp_path_factory):
    """Each method, briefly trained on ITSC's severities or, for `cnn-rnn`, on AI4I's failure types."""
    # Under xdist, the folder above is the whole run's, so each method is trained once for all workers.
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    itsc = ["--manifest", data / "itsc" / "manifest.csv", "--target", "severity"]
    options = {
        "discriminant": itsc,
        "mgat-mcnn-bilstm": [*itsc, "--input", "fft", "--epochs", 3],
        "gat": [*itsc, "--epochs", 30],
        "dilated-cnn": [*itsc, "--epochs", 8],
        "autoencoder": [*itsc, "--epochs", 2],
        "cnn-rnn": [data / "ai4i" / "ai4i2020.csv", "--failure-types", "HDF,PWF,OSF", "--epochs", 2],
    }

    def get(method):
        folder, summary = shared / f"trained-{method}", shared / f"trained-{method}.json"
        with FileLock(folder.with_suffix(".lock")):
            if not summary.exists():
                [said] = command("train", "--method", method, "--out", folder, "--json", *options[method])
                summary.write_text(json.dumps(said))
        return Trained(folder, json.loads(summary.read_text()))

    return get


@pytest.fixture(scope="session")
def current(data):
    """A window of ITSC by the middle of its file's name."""
    from stethos_files import inputs

    flags = inputs.Flags(sample_rate=1000, unit="A", line_hz=60)
    return lambda name: next(inputs.read(data / "itsc" / f"SC_{name}_001.parquet", flags))
