"""An entry's first build starts while its runner opens a slow device."""

import uuid

import pytest
from support import AFFINE, write_entry

# The runners come up only once the prebuild is through.
SLOW_DEVICE = """
import threading
from judge.evaluation import evaluate, models
from judge.workers import prebuild
through, load, runners = threading.Semaphore(0), prebuild._load, models.take_runners
prebuild._load = lambda *arguments: (load(*arguments), through.release())
models.take_runners = lambda context: (through.acquire(timeout=600), runners(context))[1]
evaluate.is_worth_it = lambda context: True
"""
AT_THE_SAME_TIME = "from judge.evaluation import evaluate\nevaluate.is_worth_it = lambda context: True"


def test_the_build_is_made_once_and_ahead_and_no_verdict_comes_from_the_prebuild(session_after):
    source = f"torch::Tensor f(torch::Tensor x) {{ return 2 * x + 1; }}  // {uuid.uuid4()}"
    top = f"from torch.utils.cpp_extension import load_inline\nf = load_inline('ahead', {source!r}, functions='f').f"
    with session_after(SLOW_DEVICE, "cpu") as session:
        for is_new in (True, False):
            heard = []
            result = session.evaluate(AFFINE, write_entry("entry.py", "return f(x)", top), progress=heard.append)
            assert (result.verdict, [build.cached for build in result.builds]) == ("accepted", [not is_new])
            assert [text for text in heard if text in ("Building ahead", "Loading")] == [
                *["Building ahead"] * is_new,
                "Loading",
            ]
        # The prebuild's models get no seed of the run's.
        shy = write_entry("shy.py", top="import os\nif not torch.initial_seed():\n    os.abort()")
        assert session.evaluate(AFFINE, shy).accepted


@pytest.mark.slow
def test_a_prebuild_that_hangs_ends_with_the_loading(session_after):
    hangs = write_entry("hangs.py", top="import time\nif not torch.initial_seed():\n    time.sleep(600)")
    with session_after(AT_THE_SAME_TIME + "\nimport judge.workers.prebuild as p\np._LOADING_S = 600", "cpu") as session:
        assert session.evaluate(AFFINE, hangs, time_limit=600).accepted
