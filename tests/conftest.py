import os
from contextlib import closing

import pytest
from support import QuickSession, run_in_every_process

pytest_plugins = ["playing"]

# These count as marked `slow`. A name with parameters stands for that one test, and a name without for all of them.
SLOW = {
    "test_a_call_larger_than_a_batch_is_checked_to_its_last_value",
    "test_a_large_product_is_bound_by_arithmetic",
    "test_a_problem_too_large_for_the_gpus_arenas_goes_through_host_memory",
    "test_a_references_process_serves_again_from_a_fresh_state",
    "test_a_run_of_kernelbench[cpu]",
    "test_after_a_kill_only_what_is_missing_or_changed_is_judged",
    "test_an_address_without_a_cluster_is_named",
    "test_an_entry_that_fills_the_gpu_is_blamed_for_it",
    "test_on_ray_a_killed_worker_costs_no_result",
    "test_publishing_times_torch_compile_once",
    "test_the_build_is_made_once_and_ahead_and_no_verdict_comes_from_the_prebuild",
    "test_the_example_rewards_entries_from_several_threads",
}

if "PYTEST_XDIST_WORKER" in os.environ:
    # Torch's idle threads would spin on the cores that the other workers need.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


@pytest.fixture(scope="session", autouse=True)
def build_cache(tmp_path_factory):
    """A cache of the tests' own, shared by all workers. JUDGE_TEST_CACHE keeps it between runs."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JUDGE_CACHE", os.environ.get("JUDGE_TEST_CACHE", str(shared / "cache")))
        yield


@pytest.fixture(autouse=True)
def outside_any_contest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def sessions(build_cache):
    with QuickSession("cpu") as cpu, QuickSession("cuda") as cuda:
        yield {"cpu": cpu, "cuda": cuda, "emulated": cpu}


@pytest.fixture
def cpu(sessions):
    return sessions["cpu"]


@pytest.fixture
def gpu(sessions):
    return sessions["cuda"]


def pytest_itemcollected(item):
    if item.name in SLOW or item.originalname in SLOW:
        item.add_marker(pytest.mark.slow)


def pytest_collection_modifyitems(items):
    from judge.devices.choice import why_no_gpu

    # The longest come first, so that the workers finish together.
    items.sort(key=lambda item: item.path.parent.name != "thin")
    if reason := why_no_gpu():
        for item in items:
            if item.get_closest_marker("gpu"):
                item.add_marker(pytest.mark.skip(reason=f"needs a GPU: {reason}"))


@pytest.fixture(scope="session")
def builds(build_cache, tmp_path_factory):
    from building import Builds

    with closing(Builds(tmp_path_factory.mktemp("builds"))) as made:
        yield made


@pytest.fixture
def session_after(tmp_path, monkeypatch):
    """Makes a session whose processes all run some code first, such as one that switches a defence off."""

    def make(code, device):
        run_in_every_process(code, tmp_path / "site", monkeypatch)
        return QuickSession(device)

    return make
