"""Which tests the usual run has time for, and how they are shared among its workers."""

import re

import pytest

THOROUGH = (
    # The same steps run in the usual run on another runner, database, overlay, colour scheme or origin.
    r"(test_alarm_life|test_order|test_time|test_operating_point)\.py.*clocked_cluster",
    r"test_no_request_gives_a_server_error\[sqlite",
    r"with_the_files_own_commands_and_settings\[trial",
    r"shows_markup_as_text\[light",
    r"run_when_installed\[git",
    r"(into_timescaledb|in_each_format)\[[24]\.tar",
    # The accuracy benchmarks measure these.
    r"test_auto_on_unseen_groups\[(cwru|adi)",
    r"benchmarks\.accuracy\.(snapshots|invariance|run_to_failure|ur3)\]",
    # Long, and about parts that seldom change.
    r"tests/deploy/test_production\.py",
    r"test_a_second_replica_takes_over_from_one_that_is_killed",
    r"test_it_feeds_another_server",
    r"test_the_keyboard_reaches_every_control",
    r"test_a_trained_network_is_served_without_torch",
    r"test_a_table_is_learned_without_the_columns",
    r"test_moving_to_the_cluster_keeps_history",
    r"how-to/(train-a-model|check-an-installation)\.md",
)
LONGEST = ("survival", "training", "deploy", "dashboard", "docs", "tests")


def pytest_configure(config):
    config.addinivalue_line("markers", "thorough: too slow for the usual run; tests/schedule.py lists them")


def _uses_cluster(item):
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    return "cluster" in item.fixturenames or parameters.get("deployment") == "cluster"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A worker takes whole files. One alone takes the tests of `cluster`, since each that runs costs CPU.

    The longest come first, or one worker would end the run alone.
    """
    is_thorough = re.compile("|".join(THOROUGH)).search
    for item in items:
        group = "cluster" if _uses_cluster(item) else f"{item.path.parent.name}-{item.path.stem}"
        item.add_marker(pytest.mark.xdist_group(group))
        if is_thorough(item.nodeid):
            item.add_marker(pytest.mark.thorough)
    items.sort(key=lambda item: not (_uses_cluster(item) or item.path.parent.name in LONGEST))
