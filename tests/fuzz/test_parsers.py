"""Our parsers give a result or a clear refusal, whatever they are fed.

STETHOS_TEST_FUZZ_S runs each fuzzer for that many seconds, and STETHOS_TEST_SEED says where it starts.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("name", ["tables", "payloads", "messages", "asset_files"])
def test_mangled_input_gives_a_result_or_a_clear_refusal(name, tmp_path):
    command = [sys.executable, "-m", "tests.fuzz.campaign", name, tmp_path]
    command += ["--seconds", os.environ.get("STETHOS_TEST_FUZZ_S", "0")]
    command += ["--first-seed", os.environ.get("STETHOS_TEST_SEED", "0")]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    assert subprocess.run(command, cwd=Path(__file__).parents[2], env=environment).returncode == 0
