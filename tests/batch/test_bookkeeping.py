"""What a batch finds, retries, keeps and writes up, with stand-ins for the workers."""

import json
import shutil
import socket
from collections import Counter
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from laying_out import kept, lay_out, name, write
from playing import REFERENCE, TIMED, TIMES, entry
from support import ROOT

from judge import UsageError, Verdict
from judge.batch import dispatch, scores
from judge.batch.finding import find
from judge.batch.folder import Rules, opened
from judge.batch.tasks import Answer, WorkerLostError
from judge.cli import batch
from judge.results.result import DeviceInfo
from judge.scheduling.request import blank_result


class StandIn:
    """An entry's text is its speedup, its verdict, perhaps after `emulated_`, or what happens on each try."""

    def __init__(self, model="GPU A", capacity=4):
        self.device, self.capacity, self.tasks = DeviceInfo("cuda", model), capacity, []

    @property
    def judged(self):
        return [task.entry.main for task in self.tasks if task.kind == "entry"]

    def submit(self, task):
        self.tasks.append(task)
        future, words = Future(), task.entry.files[task.entry.main].decode().split()
        word = words[min(self.judged.count(task.entry.main), len(words)) - 1] if words else ""
        if word == "lost":
            future.set_exception(WorkerLostError("the worker was lost"))
        else:
            future.set_result(self._answer(task, word))
        return future

    def _answer(self, task, word):
        if task.kind != "entry":
            is_weak = b"junk" in task.problem.sources.files[task.problem.sources.main]
            return Answer(trivial_answers=("zeros pass",) if is_weak else ())
        if word == "fault":
            return Answer(problem_error="The reference fails.")
        blank = replace(blank_result(task.problem, task.entry, "cpu", "a", None, False), device=self.device)
        if word.startswith("emulated_"):
            emulated = replace(blank, device=DeviceInfo("emulated", "emulated"), verdict=Verdict(word[9:]))
            return Answer(emulated, ran_own_kernel=emulated.accepted or None)
        if not word[0].isdigit():
            return Answer(replace(blank, verdict=Verdict(word)))
        speedup = float(word.rstrip("t"))
        times = {each: getattr(TIMED, each) for each in TIMES} | {"reference_us": 1000 * speedup, "time_us": 1000.0}
        return Answer(replace(blank, **times | {"speedup": speedup}), ran_own_kernel=not word.endswith("t"))


@pytest.fixture
def workers(monkeypatch):
    found = [StandIn()]
    monkeypatch.setattr(
        batch, "_worker_pool", lambda *given: SimpleNamespace(workers=lambda: found, close=lambda: None)
    )
    return found


def test_the_scores(tmp_path, workers, run):
    problems = {1: None, 2: None, 3: f"{REFERENCE}# junk", 4: None, 5: None, 6: None}
    samples = {
        (1, 0): "4",
        (1, 1): "2",
        (2, 0): "2t",
        (3, 0): "1",
        (4, 0): "wrong_answer",
        (4, 2): "9",
        (6, 0): "fault",
    }
    done = run("batch", *lay_out(tmp_path, problems, samples), "--json")
    (score,) = done.json["scores"]
    assert (done.status, score["problems"], score["samples"]) == (0, 5, 3)
    assert score["verdicts"] == {"accepted": 5, "wrong_answer": 1, "unjudged": 1, "missing": 11}
    assert score["fast_p"] == {"0": 0.6, "0.5": 0.6, "0.8": 0.6, "1": 0.4, "1.5": 0.4, "2": 0.2}
    assert set(score["strict_fast_p"].values()) == {0.25}
    assert score["pass_at_k"] == pytest.approx({"1": 5 / 15, "3": 4 / 5})
    assert score["geometric_mean_speedup"] == pytest.approx(2)

    (place,) = tmp_path.glob("out/GPU-A/kernelbench/run/level1")
    listed = json.loads((place / "eval_results.json").read_text())
    assert [(each["sample_id"], each["compiled"], each["correctness"], each["runtime"]) for each in listed["4"]] == [
        (0, True, False, -1), (1, False, False, -1), (2, True, True, 1),
    ]  # fmt: skip
    assert [each["sample_id"] for each in listed["6"]] == [1, 2]
    times = json.loads((place / "reference_times.json").read_text())["level1"]
    assert {file: each["mean"] for file, each in times.items()} == {
        f"{number}_Name.py": mean for number, mean in enumerate([4, 2, 1, 9, 0, 0], 1)
    }


def test_an_imported_problem_keeps_its_name_for_kernelbenchs_analysis(tmp_path, workers, run):
    problems, runs, *out = lay_out(tmp_path, {19: None}, {(19, 0): "4"})
    (problems / "level1/19_Name.py").rename(problems / "level1/19_Square__input_.py")
    run("problem", "import", problems)
    run("batch", ".", runs, *out)
    (times,) = tmp_path.glob("out/GPU-A/kernelbench/run/level1/reference_times.json")
    assert list(json.loads(times.read_text())["level1"]) == ["19_Square__input_.py"]


def test_pass_at_k_is_the_chance_over_all_choices():
    assert scores.pass_at_k([2], 6) == pytest.approx({"1": 1 / 3, "5": 1, "6": 1})
    assert scores.pass_at_k([1, 0], 10)["5"] == pytest.approx(0.25)
    assert (scores.pass_at_k([], 3), scores.fast_p([], []), scores.mean_speedup([])) == (None, None, None)


def test_the_judges_failures_are_retried_and_are_no_rejections(tmp_path, workers, run):
    samples = dict(
        zip([(1, n) for n in range(4)], ["judge_error 1", "lost lost 1", "judge_error", "lost"], strict=True)
    )
    arguments = ("batch", *lay_out(tmp_path, {1: None}, samples), "--json")
    done = run(*arguments)
    (score,) = done.json["scores"]
    assert (done.status, score["verdicts"]) == (3, {"accepted": 2, "unjudged": 2})
    assert score["unjudged_entries"][f"run/{name(1, 3)}"] == "the worker was lost"
    assert Counter(workers[0].judged) == {name(1, 0): 2, name(1, 1): 3, name(1, 2): 3, name(1, 3): 3}
    workers[0] = StandIn()
    run(*arguments)
    assert set(workers[0].judged) == {name(1, 2), name(1, 3)}
    assert [task for task in workers[0].tasks if task.kind != "entry"] == []


def test_an_entry_that_kills_its_worker_takes_no_other_with_it():
    running = {}

    def submit(task):
        running[task] = Future()
        return running[task]

    def workers():
        for task, future in list(running.items()):
            future.set_exception(WorkerLostError()) if work[2] in running else future.set_result(
                Answer(problem_error=task)
            )
        running.clear()
        return [worker]

    worker, work = StandIn(capacity=8), [dispatch.Work("GPU A", "p") for _ in range(6)]
    worker.submit = submit
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dispatch, "_POLL_EVERY_S", 0)
        answers = list(dispatch.Dispatcher(SimpleNamespace(workers=workers), work, lambda each: each).answers())
    assert sorted((work.index(each), bool(answer.problem_error)) for each, answer in answers) == [
        (n, n != 2) for n in range(6)
    ]


def test_work_for_a_model_that_is_gone_ends_unjudged(monkeypatch):
    monkeypatch.setattr(dispatch, "_PATIENCE_S", 0)
    ((_, answer),) = dispatch.Dispatcher(SimpleNamespace(workers=list), [dispatch.Work("GPU A", "p")], id).answers()
    assert answer.internal_error == "no worker with GPU A is left"


@pytest.mark.parametrize(
    "answer", [Answer(problem_error="It does not fit."), Answer(internal_error="The GPU cannot be opened.")]
)
def test_one_bad_gpu_costs_nothing(tmp_path, workers, run, answer):
    workers.insert(0, StandIn())
    workers[0]._answer = lambda task, word: answer
    done = run("batch", *lay_out(tmp_path, dict.fromkeys(range(20)), {(n, 0): "1" for n in range(20)}), "--json")
    (score,) = done.json["scores"]
    assert (done.status, score["verdicts"], score["unchecked_problems"]) == (0, {"accepted": 20}, [])


def test_a_problem_counts_once_its_reference_has_served(tmp_path, workers, run):
    arguments = ("batch", *lay_out(tmp_path, {1: None}, {(1, 0): "fault", (1, 1): "wrong_answer"}), "--json")
    done = run(*arguments)
    assert (done.status, done.json["scores"][0]["problems"]) == (3, 1)
    workers[0] = StandIn("GPU B")
    workers[0]._answer = lambda task, word: StandIn._answer(workers[0], task, "1")
    assert run(*arguments).status == 0


def test_a_new_limit_of_the_problems_outdates_what_met_the_old(contest, workers, run):
    for verdict in ("memory_limit", "wrong_answer"):
        write(f"submissions/affine/{verdict}.py", verdict)
    run("batch", ".", ".", "--out", "out")
    write("problems/affine/problem.yaml", "limits: {memory_mib: 9000}")
    run("batch", ".", ".", "--out", "out")
    assert workers[0].judged == ["memory_limit.py", "wrong_answer.py", "memory_limit.py"]


def test_a_broken_reference_is_given_up(tmp_path, workers, run):
    done = run("batch", *lay_out(tmp_path, {1: None}, {(1, n): "fault" for n in range(30)}))
    assert (done.status, len(kept(tmp_path)), len(workers[0].judged) < 10) == (0, 30, True)
    assert "level1/1: The reference fails." in done.out


def test_gpus_of_one_model_share_the_work_and_other_models_are_kept_apart(tmp_path, workers, run):
    workers += [StandIn(), StandIn("GPU B")]
    samples = {(problem, n): "1" for problem in (1, 2) for n in range(8)}
    done = run("batch", *lay_out(tmp_path, {1: None, 2: None}, samples), "--json")
    assert [(each["device"], each["verdicts"]) for each in done.json["scores"]] == [
        ("GPU A", {"accepted": 16}), ("GPU B", {"accepted": 16}),
    ]  # fmt: skip
    assert [worker.judged for worker in workers[:2]] == [[name(problem, n) for n in range(8)] for problem in (1, 2)]
    assert sum(task.kind == "check" for worker in workers for task in worker.tasks) == 4
    assert len(list(tmp_path.glob("out/GPU-B/results/run/*.json"))) == 16


def test_what_is_damaged_or_outdated_is_judged_again(tmp_path, workers, run):
    samples = {(1, 0): "1", (1, 1): "1", (1, 2): "time_limit", (2, 0): "1", (3, 0): "1"}
    arguments = ("batch", *lay_out(tmp_path, {1: None, 2: None, 3: None}, samples), "--json")
    run(*arguments)
    (tmp_path / "out/GPU-A/results/run" / name(1, 1)).with_suffix(".json").write_text("{")
    write("kb/level1/2_Name.py", f"{REFERENCE}# Changed.")
    Path("runs/run", name(3, 0)).unlink()
    workers[0] = StandIn()
    assert run(*arguments, "--time-limit", 100).json["scores"][0]["verdicts"]["accepted"] == 3
    assert workers[0].judged == [name(1, 1), name(1, 2), name(2, 0)]
    assert [task.problem.id for task in workers[0].tasks if task.kind == "check"] == ["level1/2"]


def test_the_options_reach_the_problem_and_are_never_mixed(tmp_path, workers, run):
    arguments = ("batch", *lay_out(tmp_path, {1: None}, {(1, 0): "1"}))
    assert run(*arguments, "--mode", "eval", "--precision", "BF16", "--allclose", "1e-2").status == 0
    problem = next(task.problem for task in workers[0].tasks if task.kind == "entry")
    assert (problem.mode, problem.precision, problem.allclose, problem.allclose_tolerance) == (
        "eval",
        "bf16",
        True,
        0.01,
    )
    done = run(*arguments)
    assert (done.status, "with --mode eval --precision bf16 --allclose 0.01" in done.err) == (2, True)


def test_a_folder_of_format_1_goes_on_whole(tmp_path, workers, run):
    arguments = lay_out(tmp_path, {1: "class Model: ...\n"}, {(1, 0): "2t"})
    shutil.copytree(ROOT / "tests/formats/batch-1", tmp_path / "out")
    stored = json.loads((tmp_path / "out/summary.json").read_text())
    assert run("batch", *arguments, "--precision", "fp16", "--json").json == stored
    assert workers[0].tasks == []


def test_a_contests_layout(contest):
    for path, text in {
        "affine/b.py": entry(top="import helper"),
        "affine/a/a.py": "class Misnamed: ...",
        "affine/helper.py": "",
        "affine/_notes.py": "",
        "S1/37/c.py": entry(),
        "afine/d.py": entry(),
        "script.py": "",
        f"affine/{'x' * 252}.py": entry(),
    }.items():
        write(f"submissions/{path}", text)
    (contest / "submissions/affine/link.py").symlink_to(ROOT / "submissions/foo.py")
    for problems, runs in ((".", "."), ("problems", "submissions")):
        found = find(problems, runs)
        assert [(each.path, each.problem, each.number) for each in found.samples] == [
            ("S1/37/c.py", "S1/37", 0), ("affine/b.py", "affine", 0), ("affine/a/a.py", "affine", 1),
        ]  # fmt: skip
        assert (set(found.problems), [Path(each.path).name for each in found.skipped]) == (
            {"affine", "S1/37"}, ["link.py", f"{'x' * 252}.py", "afine"],
        )  # fmt: skip
    assert {each.problem for each in find(".", "submissions/affine").samples} == {"affine"}


def test_kernelbenchs_layout(tmp_path):
    lay_out(tmp_path, {1: None}, {(1, 0): "", (1, "00"): "", (1, 10**9): "", (7, 0): ""}, run="a")
    lay_out(tmp_path, {}, {(1, 3): ""}, run="b/c")
    for problems in (".", "kb", "kb/level1"):
        found = find(problems, "runs")
        assert [(each.run, each.problem, each.number) for each in found.samples] == [
            ("a", "level1/1", 0), ("b/c", "level1/1", 3),
        ]  # fmt: skip
        assert len(found.skipped) == 3
    assert find("kb", "runs/b/c").samples[0].run == ""
    write("old/level1/1_Other.py", "")
    with pytest.raises(UsageError, match="are both level1/1"):
        find(".", "runs")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("nowhere runs --out out", "There is no folder nowhere"),
        ("runs runs --out out", "holds no problems"),
        ("kb kb --out out", "holds no entry"),
        ("kb runs --out taken/summary.json", "Cannot make the folder"),
        ("kb runs --out taken", "would be overwritten"),
        ("kb runs --out newer", "upgrade the judge"),
        ("kb runs --out out --allclose tight", "takes a tolerance"),
        ("kb runs --out out --time-limit 0", "above 0"),
        ("kb runs --out out --ray auto --device cuda:1", "cannot go with --device cuda:1"),
        ("kb runs --out busy", "Another batch is writing"),
    ],
)
def test_wrong_usage(tmp_path, run, arguments, cause):
    lay_out(tmp_path, {1: None}, {(1, 0): "1"})
    write("taken/summary.json", "Mine.")
    write("newer/batch.json", '{"format": 2}')
    with opened("busy", Rules()):
        done = run("batch", *arguments.split())
    assert (done.status, cause in done.err) == (2, True), done.err


def test_an_address_without_a_cluster_is_named(tmp_path, run):
    pytest.importorskip("ray", reason="needs the extra `ray`")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        done = run(
            "batch", *lay_out(tmp_path, {1: None}, {(1, 0): "1"}), "--ray", "{}:{}".format(*silent.getsockname())
        )
    assert (done.status, "No Ray cluster answers at 127.0.0.1" in done.err) == (2, True)
