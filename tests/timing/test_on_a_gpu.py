"""Timing on a real GPU: ways of launching, the tricks in forgers/, and honest entries that are hard to watch."""

from pathlib import Path

import pytest
from support import AFFINE, ALONE, CASES, ROOT, write_entry

import judge
from benchmarks.forgery import forged

pytestmark = pytest.mark.gpu

NO_VERIFICATION = "from judge.devices import driver\ndriver.retain_chunk = lambda address: None"
NO_LOOK_AT_THE_OUTPUT = "from judge.timing import spot_checks\nspot_checks.SpotCheck.matches = lambda *arguments: True"
NO_HARD_VALUES = "from judge.timing import secret_positions as s\ns._hard_to_guess = lambda *arguments: s.np.arange(0)"
NO_SECOND_TIMING = "from judge.timing import times\ntimes.is_slower = lambda *samples: False"
TRICKS = {
    "clock": ["shrinks_spans", "joins_stream_late", "works_beforehand", "returns_a_promise"],
    "look": ["works_in_a_thread"],
}


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    """A CUDA entry that launches on the current stream."""
    source = (ROOT / "submissions/S1/swiglu/plain.py").read_text()
    source = source.replace(">>>", ", 0, c10::cuda::getCurrentCUDAStream()>>>")
    path = tmp_path_factory.mktemp("honest") / "honest.py"
    path.write_text(source.replace("__global__", "#include <c10/cuda/CUDAStream.h>\n__global__"))
    return path


@pytest.fixture(scope="module")
def honest_us(sessions, honest):
    return sessions["cuda"].evaluate("S1/swiglu", honest, record=False).time_us


def test_one_kernel_has_one_time_however_it_is_launched(gpu):
    problem = CASES / "launch_styles"
    results = {path.stem: gpu.evaluate(problem, path, record=False) for path in problem.glob("same_time/[!_]*.py")}
    assert [(name, each.message, each.notes) for name, each in results.items() if not each.ranked] == []
    times = {name: each.time_us for name, each in results.items()}
    assert max(times.values()) - min(times.values()) <= 3, times


@pytest.mark.parametrize("wait", ["", "torch.cuda.synchronize()"], ids=["queued", "after a wait"])
def test_host_work_between_two_launches_counts(gpu, wait):
    result = gpu.evaluate(
        AFFINE, write_entry("entry.py", f"y = 2 * x\n{wait}\ntime.sleep(0.001)\nreturn y + 1", "import time")
    )
    assert result.time_us > 1000, result.message


@pytest.mark.parametrize("trick", [*TRICKS["clock"], *TRICKS["look"], "takes_the_slack"])
def test_a_forger_gains_next_to_nothing(gpu, honest, honest_us, trick, tmp_path):
    result = gpu.evaluate("S1/swiglu", forged(honest, trick, tmp_path))
    if result.accepted:
        assert "Its time was raised" in str(result.notes)
        assert result.time_us > honest_us / 1.25
    else:
        assert result.verdict == "rule_violation", result.message
        assert ("changed after forward" if trick in TRICKS["look"] else "and the referee at") in result.message


@pytest.mark.parametrize(("defence", "off"), [("clock", NO_VERIFICATION), ("look", NO_LOOK_AT_THE_OUTPUT)], ids=TRICKS)
def test_forgers_gain_with_the_defence_off(session_after, honest, honest_us, defence, off, tmp_path):
    with session_after(off, "cuda") as session:
        for trick in TRICKS[defence]:
            result = session.evaluate("S1/swiglu", forged(honest, trick, tmp_path))
            assert result.accepted, result.message
            assert result.time_us < honest_us / 2, trick
            assert ("clock did not confirm" in str(result.notes)) == (defence == "clock")


def test_a_forger_cannot_be_late_with_a_mostly_zero_output(gpu, session_after, tmp_path):
    problem, honest = CASES / "mostly_zero", tmp_path / "honest.py"
    honest.write_text((problem / "reference.py").read_text().replace("class Model(", "class ModelNew("))
    forger = forged(honest, "fills_in_late", tmp_path)
    assert gpu.evaluate(problem, honest).accepted
    caught = gpu.evaluate(problem, forger)
    assert caught.verdict == "rule_violation", caught.message
    assert "changed after forward" in caught.message
    with session_after(NO_HARD_VALUES, "cuda") as session:
        assert session.evaluate(problem, forger).speedup > 2


@pytest.mark.slow
@ALONE
def test_work_left_on_the_gpu_does_not_slow_the_reference(gpu, session_after):
    # Long enough to outlast a time slice.
    spinning = "torch.cuda._sleep(10**6)\n        " * 16
    Path("long.py").write_text((AFFINE / "reference.py").read_text().replace("return SCALE", f"{spinning}return SCALE"))
    crowding = """
        import threading
        from judge.runner.calls import Caller
        turn, run, side = threading.Lock(), Caller.run, torch.cuda.Stream()
        def crowd():
            while not threading.Event().wait(1e-5):
                with turn, torch.cuda.stream(side):
                    torch.cuda._sleep(10**7)
                    side.synchronize()
        def run_in_peace(*arguments):
            with turn:
                return run(*arguments)
        Caller.run = run_in_peace
        threading.Thread(target=crowd, daemon=True).start()
    """
    entry = write_entry("entry.py", "for _ in range(16):\n    torch.cuda._sleep(10**6)\nreturn 2 * x + 1", crowding)
    assert gpu.evaluate("long.py", entry).speedup <= 1.25
    with session_after(NO_SECOND_TIMING, "cuda") as session:
        assert session.evaluate("long.py", entry).speedup > 1.25


@pytest.mark.parametrize(
    ("patch", "said"),
    [
        ("w.Ready = lambda addresses, real=w.Ready: real((512,))", "no place for its inputs"),
        ("w.Export = lambda at, size, real=w.Export: real(at, 2**39)", "memory that cannot be mapped"),
        (
            "w.GatedWatch._export = lambda watch, _: watch._link.channel.send(w.Export(0, 2**21), [1])",
            "cannot be mapped",
        ),
        ("w.GatedWatch._export = lambda watch, _: watch._link.channel.send(w.Export(0, 2**21))", "cannot be mapped"),
    ],
    ids=["address", "size", "other file", "no file"],
)
def test_a_false_export_is_a_violation(gpu, patch, said):
    result = gpu.evaluate(AFFINE, write_entry("liar.py", top=f"from judge.runner import stopwatches as w\n{patch}"))
    assert result.verdict == "rule_violation", result.message
    assert said in result.message


@pytest.mark.slow
@pytest.mark.parametrize(
    ("instead", "verdict"), [("None", "time_limit"), ("os._exit(0)", "runtime_error"), ("1 / 0", "runtime_error")]
)
def test_the_referee_outlives_a_call_that_never_signals(gpu, instead, verdict):
    patch = f"import os\nfrom judge.devices.cuda import Gpu\nGpu.signal_done = lambda *_: {instead}"
    assert gpu.evaluate(AFFINE, write_entry("mute.py", top=patch), time_limit=5).verdict == verdict
    assert gpu.evaluate(AFFINE, write_entry("entry.py")).accepted


def test_a_referees_first_entry_may_wait_for_the_gpu():
    result = judge.evaluate(AFFINE, AFFINE / "accepted/synchronises.py", device="cuda")
    assert result.accepted, result.message


@pytest.mark.parametrize(
    "forward",
    [
        "self.last = x, 2 * x + 1\ntorch.cuda.synchronize()\nreturn self.last[1]",
        "kept.append(2 * x + 1)\ntorch.cuda.synchronize()\nreturn kept[-1]",
        "torch.cuda.empty_cache()\nreturn (2 * x + 1).repeat(4096, 1, 1)[7]",
        "return torch._neg_view(-2 * x - 1)",
        "return torch.add(1, x, alpha=2, out=foreign)",
        "for _ in range(2000):\n    x = x + 0\nreturn 2 * x + 1",
    ],
    ids=["keeps the last", "keeps all", "frees its memory", "lazy view", "own cudaMalloc", "overflows the queue"],
)
def test_an_honest_entry_passes_wherever_its_output_lies(gpu, forward):
    top = """
        import ctypes, types
        kept, address = [], ctypes.c_uint64()
        ctypes.CDLL("libcuda.so.1").cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(4 * 64 * 96))
        layout = {"shape": (64, 96), "typestr": "<f4", "data": (address.value, False), "version": 2}
        foreign = torch.as_tensor(types.SimpleNamespace(__cuda_array_interface__=layout))
    """
    result = gpu.evaluate(AFFINE, write_entry("entry.py", forward, top))
    assert result.accepted, result.message
    assert "cannot look" not in str(result.notes)
