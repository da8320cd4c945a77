"""Problems and entries in GPU MODE's format."""

import json
from pathlib import Path

import pytest
from support import DEVICES, cli

import judge
from judge.authoring.importing import import_sources
from judge.authoring.prompt import prompt_for
from judge.authoring.starters import starters_for
from judge.batch.finding import find
from judge.problems.contest import Contest

FOLDER = "kernels/problems/practice/add_py"
TASK = """
files:
  - {"name": "submission.py", "source": "@SUBMISSION@"}
  - {"name": "task.py", "source": "task.py"}
  - {"name": "utils.py", "source": "../utils.py"}
  - {"name": "reference.py", "source": "reference.py"}
  - {"name": "eval.py", "source": "../eval.py"}
lang: "py"
description: |
  Add two vectors, größer als null.
templates:
  Python: "../template.py"
tests:
  - {"size": 5, "flag": False, "seed": 1}
benchmarks:
  - {"size": 64, "flag": True, "seed": 2}
  - {"size": 300, "flag": True, "seed": 3}
"""
REFERENCE = """
import torch
from task import input_t
from utils import is_close

def generate_input(size, flag, seed):
    generator = torch.Generator(device="cuda")
    generator.manual_seed(seed)
    a, b = (torch.randn(size, device="cuda", generator=generator) for _ in "ab")
    return a, {"b": b, "flag": flag}, torch.empty(size, device="cuda")

def ref_kernel(data: input_t):
    return (data[0] + data[1]["b"]).double()

def check_implementation(data, output):
    return is_close(output, ref_kernel(data)), "the sums differ"
"""
FILES = {
    "practice.yaml": "name: Practice\nproblems:\n  - {directory: practice/add_py, name: add_v2, gpus: [H100, L4]}\n",
    "practice/utils.py": "def is_close(a, b):\n    return bool((a - b).abs().max() < 1e-4)\n",
    "practice/eval.py": "raise SystemExit('the judge has its own')\n",
    "practice/template.py": "def custom_kernel(data):\n    pass\n",
    "practice/add_py/task.yml": TASK,
    "practice/add_py/task.py": "input_t = output_t = object\n",
    "practice/add_py/utils.py": "raise ImportError('task.yml does not name this one')\n",
    "practice/add_py/reference.py": REFERENCE,
}
CUDA = """
from torch.utils.cpp_extension import load_inline
source = '''
__global__ void add(const float* a, const float* b, float* c) { c[blockIdx.x] += a[blockIdx.x] + b[blockIdx.x]; }
void run(torch::Tensor a, torch::Tensor b, torch::Tensor c) {
    add<<<a.numel(), 1>>>(a.data_ptr<float>(), b.data_ptr<float>(), c.data_ptr<float>());
}'''
run = load_inline("adding", "void run(torch::Tensor a, torch::Tensor b, torch::Tensor c);", source, functions="run").run
"""


def entry(returned="out.add_(a + rest['b'])", top=""):
    imports = "from task import input_t\nfrom utils import is_close"
    return f"{top}\n{imports}\ndef custom_kernel(data: input_t):\n    a, rest, out = data\n    return {returned}\n"


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.fixture(autouse=True)
def checkout(outside_any_contest):
    for name, text in (FILES | {"practice/add_py/submission.py": entry()}).items():
        write(f"kernels/problems/{name}", text)


@pytest.mark.parametrize("device", DEVICES)
def test_an_entry_that_adds_into_its_buffer_with_pytorch_is_ranked_by_the_last_benchmark(sessions, device):
    result = sessions[device].evaluate(FOLDER, f"{FOLDER}/submission.py", record=False)
    assert (result.verdict, result.ranked, result.problem) == ("accepted", True, "practice/add_py"), result
    assert [each.arguments["size"] for each in result.workloads] == [64, 300]
    assert result.time_us == result.workloads[1].time_us


@pytest.mark.parametrize(
    ("source", "verdict", "said"),
    [
        (entry("out"), "wrong_answer", "the sums differ"),
        (entry("a + rest['b'] * (len(a) < 300)"), "wrong_answer", "workload 2 (size=300"),
        (entry("kept.setdefault(len(a), a + rest['b'])", "kept = {}"), "wrong_answer", "call 2"),
        ("def kernel(data):\n    pass", "compile_error", "defines no custom_kernel"),
    ],
    ids=["zeros", "one benchmark", "an earlier answer", "no function"],
)
def test_wrong_entries(cpu, source, verdict, said):
    result = cpu.evaluate(FOLDER, source, record=False)
    assert (result.verdict, said in result.message) == (verdict, True), result.message


def test_an_entry_cannot_draw_the_inputs_itself(cpu):
    top = "from reference import generate_input, ref_kernel"
    guess = f"{top}\ndef custom_kernel(data):\n    return ref_kernel(generate_input(len(data[0]), 0, 1))\n"
    assert cpu.evaluate(FOLDER, guess, record=False).message.startswith("test 1 ")


@pytest.mark.slow
@pytest.mark.parametrize(("operator", "verdict"), [("+", "accepted"), ("-", "wrong_answer")])
def test_a_cuda_entry_is_emulated(cpu, operator, verdict):
    source = entry("run(a, rest['b'], out) or out", CUDA.replace("] + b", f"] {operator} b"))
    result = cpu.evaluate(FOLDER, source, record=False)
    assert (result.verdict, result.device.kind) == (verdict, "emulated"), result.message


@pytest.mark.slow
def test_a_checker_may_answer_with_a_string(cpu):
    check = "def check_implementation(data, output):\n    return '' if is_close(output, ref_kernel(data)) else 'off'\n"
    write(f"{FOLDER}/reference.py", REFERENCE + check)
    right, wrong = (cpu.evaluate(FOLDER, each, record=False) for each in (entry(), entry("out")))
    assert (right.verdict, wrong.verdict, "off" in wrong.message) == ("accepted", "wrong_answer", True)


@pytest.mark.parametrize(("evaluator", "flag"), [("int(value)", "False"), ("value.lower() == 'true'", False)])
def test_booleans_arrive_as_the_tasks_evaluator_passes_them(evaluator, flag):
    write("kernels/problems/practice/eval.py", evaluator)
    assert Contest.find().problem(FOLDER).settings.tests[0]["flag"] == flag


@pytest.mark.parametrize(("ranking", "score"), [("geom", "geometric_mean"), ("mean", "mean")])
def test_the_ranking_is_kept(ranking, score):
    write(f"{FOLDER}/task.yml", f"{TASK}ranking_by: {ranking}\n")
    assert Contest.find().problem(f"{FOLDER}/task.yml").settings.score == score


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("benchmarks:", "benchmark:", "lists no benchmarks. A task needs"),
        ('"seed": 3}', '"seed": 3', r"task.yml:\d+"),
        ("tests:", "ranking_by: median\ntests:", "ranking_by .*last.*mean.*geom"),
        ("tests:", "multi_gpu: true\ntests:", "needs several GPUs"),
        ('"py"', '"cu"', "only tasks with `lang: py`"),
        ('"name": "reference.py"', '"name": "other.py"', "files must include reference.py, as in"),
        ('"name": "utils.py"', '"name": "../utils.py"', "needs a plain name"),
        ("../utils.py", "../missing.py", "names ../missing.py, which is missing"),
        ("../utils.py", "../../../../private.py", "no source file in"),
        ("../utils.py", "../.secret/keys.py", "no source file in"),
    ],
)
def test_a_broken_task_is_explained(old, new, said):
    write("private.py", ""), write("kernels/problems/practice/.secret/keys.py", "")
    write(f"{FOLDER}/task.yml", TASK.replace(old, new))
    with pytest.raises(judge.ProblemError, match=said):
        Contest.find().problem(FOLDER)


@pytest.mark.parametrize(
    ("line", "said"),
    [("import aiter", "needs an AMD GPU"), ("# _scaled_mm of float4_e2m1fn_x2", "compute capability 10.0")],
)
def test_a_task_for_other_hardware_says_so(cpu, line, said):
    write(f"{FOLDER}/reference.py", f"{line}\n{REFERENCE}")
    with pytest.raises(judge.ProblemError, match=said):
        cpu.evaluate(FOLDER, entry(), record=False)


@pytest.mark.slow
def test_an_imported_task_is_the_same_problem_and_stands_alone(cpu):
    write(f"{FOLDER}/hidden_tests.py", "def get_test_inputs():\n    yield get_inputs(size=7, flag=0, seed=0)\n")
    original = Contest.find().problem(FOLDER)
    (report,) = import_sources(["kernels"], Contest.find()).problems
    assert (report.id, report.status, report.error) == ("practice/add_py", "imported", None)
    assert import_sources(["kernels"], Contest.find()).problems[0].status == "unchanged"
    Path("kernels").rename(".gone")
    imported = Contest.find().problem("practice/add_py")
    assert (imported.digest(), imported.settings) == (original.digest(), original.settings)
    assert imported.rules_digest() == original.rules_digest()
    assert starters_for(imported) == {"python": FILES["practice/template.py"]}
    assert [str(each) for each in Path("submissions").rglob("*.py")] == ["submissions/practice/add_py/submission.py"]
    assert cpu.evaluate("practice/add_py", report.entries[0].path, record=False).accepted


def test_the_prompt_asks_for_custom_kernel():
    text = prompt_for(Contest.find().problem(FOLDER), FOLDER)
    assert all(part in text for part in ("größer", "size=300", "def is_close", "def custom_kernel(data):\n    pass"))
    assert "ModelNew" not in text


@pytest.mark.parametrize("problems", ["kernels", "kernels/problems/practice"])
def test_a_batch_finds_entries_by_their_folder_or_their_board(problems):
    write("mine/practice/add_py/empty.py", "")
    write("mine/named.py", entry(top="#!POPCORN leaderboard add_v2\n#!POPCORN gpu H100"))
    write("mine/other.py", entry(top="#!POPCORN leaderboard sub_v2"))
    found = find(problems, "mine")
    assert {each.path: each.problem for each in found.samples} == dict.fromkeys(
        ["named.py", "practice/add_py/empty.py"], "practice/add_py"
    )
    assert "no problem matches 1 of its entries" in found.skipped[0].reason


def test_a_tasks_own_files_are_no_entries():
    assert [each.path for each in find("kernels", "kernels/problems").samples] == ["practice/add_py/submission.py"]


@pytest.mark.slow
def test_a_batch_goes_on_past_a_task_for_other_hardware():
    for name in ("task.py", "reference.py", "submission.py"):
        write(f"kernels/problems/practice/spread/{name}", Path(FOLDER, name).read_text())
    write("kernels/problems/practice/spread/task.yml", f"{TASK}multi_gpu: true\n")
    cli("batch", "kernels", "kernels/problems", "--out", "scores", "--device", "cpu")
    plain, spread = (json.loads(each.read_text()) for each in sorted(Path("scores").rglob("submission.json")))
    assert (plain["verdict"], spread["verdict"]) == ("accepted", "judge_error")
    assert "needs several GPUs" in spread["message"]
