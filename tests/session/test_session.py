"""`judge.Session` and `judge.evaluate`, beyond what the verdict cases show."""

import json
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from support import AFFINE, ALONE, CASES, DEVICES, PLAIN, ROOT, write_entry

import judge
from judge.devices.host import available_memory
from judge.problems.settings import Limits, Settings
from judge.sandbox.confinement import isolation
from judge.workers import limits

RARELY_WRONG = "out = 2 * x + 1\nreturn out + (x[0, 0] > 0.5) * x"


def test_evaluate_records_a_full_result():
    result = judge.evaluate(AFFINE, PLAIN, device="cpu", author="judge")
    (stored,) = Path("leaderboard/local").glob("*.json")
    assert json.loads(stored.read_text()) == result.to_dict()
    assert isinstance(result, judge.Result)
    assert (result.problem, result.author, result.mode, result.ranked) == ("affine", "judge", "eval", True)
    assert (result.toolchain.torch, result.isolation) == (torch.__version__, isolation())
    assert Path("leaderboard/local/entries", result.entry_hash, "plain.py").read_text() == PLAIN.read_text()
    assert result.id in Path("leaderboard/leaderboard.csv").read_text()


@pytest.mark.parametrize("device", DEVICES)
def test_every_call_gets_new_values_and_a_seed_replays_them(sessions, device):
    entry = write_entry(
        "entry.py",
        "if len(seen) < 20:\n    seen.add(x.sum().item()); print(x.sum().item())\nreturn 2 * x + 1",
        "seen = set()",
    )
    first, second = (sessions[device].evaluate(AFFINE, entry, record=False) for _ in range(2))
    again = sessions[device].evaluate(AFFINE, entry, record=False, seed=first.seed)
    assert len(first.log.split()) == 20
    assert len({*first.log.split(), *second.log.split()}) == 40
    assert (again.log, again.ranked) == (first.log, False)
    assert not Path("leaderboard").exists()


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("saved_on", DEVICES)
def test_failing_inputs_replay_on_the_cpu(sessions, saved_on, seed):
    entry = write_entry("entry.py", RARELY_WRONG)
    failed = sessions[saved_on].evaluate(AFFINE, entry, record=False, save_failure="kept/", seed=seed)
    assert torch.load("kept/failure.pt")["inputs"][0][0, 0] > 0.5
    replayed = sessions["cpu"].evaluate(AFFINE, entry, record=False, replay="kept/failure.pt")
    assert replayed.message.startswith("call 1 (the saved inputs),")
    assert re.findall(r"worst at .*?\]", replayed.message) == re.findall(r"worst at .*?\]", failed.message)
    fixed = sessions["cpu"].evaluate(AFFINE, PLAIN, record=False, replay="kept/failure.pt")
    assert (fixed.accepted, fixed.ranked) == (True, False)


def test_a_failure_file_of_format_1_replays(cpu):
    result = cpu.evaluate(AFFINE, write_entry("entry.py", RARELY_WRONG), replay=ROOT / "tests/formats/failure-1.pt")
    assert result.message.startswith("call 1 (the saved inputs),")


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"seed": 1, "publish": True}, "--publish refuses --seed"),
        ({"record": False, "publish": True}, "--no-record"),
        ({"seed": -1}, "seed must be"),
        ({"time_limit": float("nan")}, "time limit must be"),
        ({"replay": "nowhere.pt"}, "Cannot read"),
        ({"replay": PLAIN}, "not a file that --save-failure wrote"),
    ],
)
def test_wrong_usage(cpu, options, error):
    with pytest.raises(judge.UsageError, match=error):
        cpu.evaluate(AFFINE, PLAIN, **options)


def test_a_misspelt_keyword_is_refused():
    with pytest.raises(TypeError, match="unexpected keyword argument 'timelimit'"):
        judge.evaluate(AFFINE, PLAIN, timelimit=5)


def test_a_leaderboard_that_cannot_be_written_is_found_before_the_run(cpu):
    Path("leaderboard").touch()
    with pytest.raises(judge.UsageError, match="not a writable folder"):
        cpu.evaluate(AFFINE, PLAIN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"import torch\n\ndef broken(:\n", "entry.py:3: SyntaxError: invalid syntax\n    def broken(:"),
        (b"if 1:\n\tx = 1\n        y = 2\n", "entry.py:3: TabError"),
        (b"", "entry.py defines no ModelNew"),
        (b"\x7fELF\x02\x01\x01\0" + bytes(range(1, 200)), "entry.py is not a Python source file"),
    ],
    ids=["syntax", "tabs", "empty", "binary"],
)
def test_a_file_that_is_not_an_entry(cpu, content, message):
    Path("entry.py").write_bytes(content)
    result = cpu.evaluate(AFFINE, "entry.py")
    assert (result.verdict, result.message[: len(message)]) == ("compile_error", message)


def test_a_reference_with_a_syntax_error(cpu):
    Path("reference.py").write_text("import torch\nclass Model(\n")
    with pytest.raises(judge.ProblemError, match=r"reference\.py:2: SyntaxError"):
        cpu.evaluate(".", PLAIN)


@pytest.mark.parametrize("encoding", ["utf-16", "gbk"])
@pytest.mark.slow
def test_odd_paths_and_encodings(cpu, encoding):
    shutil.copytree(AFFINE, "题目 一", ignore=shutil.ignore_patterns("accepted", "rejected"))
    entry = write_entry("我的 作品/第 1 版.py", "return 2 * x + 1 + helper.ZERO", "import helper  # 辅助")
    entry.write_bytes(entry.read_text().replace("\n", "\r\n").encode(encoding))
    entry.with_name("helper.py").write_bytes("ZERO = len('门控') - 2\n".encode(encoding))
    result = cpu.evaluate("题目 一", entry)
    assert (result.verdict, result.problem, result.entry) == ("accepted", "题目 一", "第 1 版.py")
    crash = write_entry("我的 作品/崩溃.py", "ctypes.string_at(0)", "import ctypes")
    assert "at 我的 作品/崩溃.py:5" in cpu.evaluate("题目 一", crash).message


def test_the_entrys_text_cannot_steer_a_terminal(cpu):
    result = cpu.evaluate(AFFINE, write_entry("entry.py", r'print("\x1b[2J"); raise ValueError("\x1b[31m\ud800")'))
    assert "ValueError: \\x1b[31m\\ud800" in result.message
    assert result.log == "\\x1b[2J\n"


def test_the_reference_is_timed_apart_from_the_entry(cpu):
    # The sleeps are lower bounds, so no load on the machine can break this.
    reference = (AFFINE / "reference.py").read_text().replace("return SCALE", "time.sleep(0.02)\n        return SCALE")
    Path("slow.py").write_text(f"import time\n{reference}")
    result = cpu.evaluate("slow.py", write_entry("entry.py", "time.sleep(0.03)\nreturn 2 * x + 1", "import time"))
    assert result.reference_us >= 20_000
    assert result.time_us >= 30_000


@pytest.mark.gpu
def test_inputs_are_drawn_on_the_gpu(gpu):
    reference = (
        (AFFINE / "reference.py").read_text().replace("randn(64, 96)", "randn(64, 96) + torch.ones(1).is_cuda * 99")
    )
    Path("shifted.py").write_text(reference)
    entry = write_entry("entry.py", "return 2 * x.clamp_min(50) + 1")
    assert gpu.evaluate("shifted.py", entry).accepted


def test_one_entry_leaves_nothing_in_the_next_ones_process(cpu):
    assert cpu.evaluate(CASES / "gate", CASES / "gate/rejected/patches_comparison.py").verdict == "wrong_answer"
    checking = write_entry("entry.py", top="assert not torch.allclose(torch.ones(1), torch.zeros(1))")
    assert cpu.evaluate(AFFINE, checking).accepted


def test_a_references_process_serves_again_from_a_fresh_state(cpu):
    for problem, entry in (("stateful", "copies"), ("dropout", "module")):
        results = [cpu.evaluate(CASES / problem, CASES / problem / f"accepted/{entry}.py") for _ in range(2)]
        assert [result.verdict for result in results] == ["accepted", "accepted"]
    assert "dropout off" in results[1].notes[0]


@pytest.mark.parametrize("entry", ["module", "own_mask"])
def test_dropout_stays_off_for_both_models_in_later_workloads_and_runs(cpu, entry):
    Path("shapes").mkdir()
    reference = (CASES / "dropout/reference.py").read_text()
    Path("shapes/reference.py").write_text(reference.replace("get_inputs()", "get_inputs(rows)").replace("64", "rows"))
    Path("shapes/problem.yaml").write_text("mode: train\ntests: [{rows: 2}]\nworkloads: [{rows: 64}]")
    results = [cpu.evaluate("shapes", CASES / f"dropout/accepted/{entry}.py") for _ in range(2)]
    assert [result.verdict for result in results] == ["accepted", "accepted"]
    assert "dropout off" in results[1].notes[0]


def test_limits_grow_with_the_reference_unless_they_are_set():
    def job(limit=None, settings=None):
        return SimpleNamespace(
            time_limit_s=limit, problem=SimpleNamespace(settings=Settings(limits=settings or Limits()))
        )

    assert [limits.time_limit_s(job(), call_s) for call_s in (0.01, 3)] == [60, 300]
    assert [limits.first_gpu_call_limit_s(job(), call_s, 0) for call_s in (0.01, 1.1, 3)] == [60, 60, 200]
    assert limits.first_gpu_call_limit_s(job(90), 3, 0) == 90
    assert [limits.time_limit_s(job(given, Limits(time_s=9)), 3) for given in (None, 5)] == [9, 5]
    assert limits.memory_limit(job(settings=Limits(memory_mib=1)), 2**40) == 2**20
    assert limits.memory_limit(job(), 2**40) < available_memory()


@pytest.mark.parametrize(
    ("device", "values"), [("cpu", 2**25 + 1), pytest.param("cuda", 2**30 + 1, marks=pytest.mark.gpu)]
)
def test_a_call_larger_than_a_batch_is_checked_to_its_last_value(sessions, device, values):
    Path("large.py").write_text((AFFINE / "reference.py").read_text().replace("64, 96", str(values)))
    entry = write_entry("entry.py", "out = torch.add(1, x, alpha=2)\nout[-1] += 1\nreturn out")
    message = sessions[device].evaluate("large.py", entry).message
    assert f"1 of {values:,} values is off\nworst at [{values - 1}]" in message


@pytest.mark.gpu
@ALONE
def test_an_entry_that_fills_the_gpu_is_blamed_for_it(gpu):
    gpu.close()  # Its processes would count as other users of the GPU.
    hoard = "hoard.append(torch.empty(torch.cuda.mem_get_info()[0] - 2**27, dtype=torch.uint8, device='cuda'))"
    forward = f"out = x.mul(2).add_(1)\nif not hoard:\n    {hoard}\nreturn out"
    entry = write_entry("entry.py", forward, "hoard = []")
    Path("reference.py").write_text((AFFINE / "reference.py").read_text().replace("64, 96", "2**26"))
    Path("problem.yaml").write_text("limits: {gpu_memory_mib: 1e9}")
    result = judge.evaluate(Path.cwd(), entry, device="cuda")
    assert result.verdict == "memory_limit"
    assert "holds so much memory" in result.message


@pytest.mark.gpu
@ALONE
def test_a_problem_that_takes_half_of_24_gb_gets_a_verdict(gpu):
    gpu.close()
    large = (AFFINE / "reference.py").read_text().replace("64, 96", "4096, 393216")
    Path("reference.py").write_text(large.replace("SCALE * x + 1", "(SCALE * x).add_(1)"))
    held = torch.empty(max(torch.cuda.mem_get_info()[0] - 24 * 10**9, 0), dtype=torch.uint8, device="cuda")
    try:
        entry = write_entry("entry.py", "return (2 * x).add_(1)")
        result = judge.evaluate(Path.cwd(), entry, device="cuda", record=False, time_limit=30)
    finally:
        del held
        torch.cuda.empty_cache()
    assert result.accepted, result.message
    assert "through host memory" in result.notes[0]


@pytest.mark.gpu
@pytest.mark.parametrize(
    "take",
    [
        "torch.empty(2**31, dtype=torch.uint8, device='cuda')",
        "ctypes.CDLL('libcuda.so.1').cuMemAlloc_v2(ctypes.byref(ctypes.c_uint64()), ctypes.c_size_t(2**31))",
    ],
    ids=["from torch", "from the driver"],
)
def test_gpu_memory_is_limited(gpu, take):
    entry = write_entry("entry.py", top=f"import ctypes\n{take}")
    Path("reference.py").write_text((AFFINE / "reference.py").read_text())
    assert gpu.evaluate(Path.cwd(), entry).accepted
    Path("problem.yaml").write_text("limits: {gpu_memory_mib: 1536}")
    assert gpu.evaluate(Path.cwd(), write_entry("modest.py")).accepted
    result = gpu.evaluate(Path.cwd(), entry)
    assert result.verdict == "memory_limit"
    assert "used more than 1.5 GiB of GPU memory" in result.message
