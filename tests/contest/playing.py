"""Fixtures that run a contest's commands in this process, on one warm referee, and that open its site."""

import json
import os
import shutil
import signal
import sys
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from hosting import WRITER, Hosted
from support import AFFINE, ROOT

from judge.authoring.check import Checked, ProblemChecker
from judge.authoring.creating import create_contest
from judge.cli.main import main
from judge.contest import rejudging
from judge.contest.pulls import api, delivery, hosts, scoring
from judge.results.result import DeviceInfo, parse_result
from judge.results.store import Store
from judge.scheduling.examiner import Examiner
from judge.scheduling.request import blank_result

REFERENCE = (AFFINE / "reference.py").read_text()
RANK_PYTORCH = "rank_pytorch: true\n"
TIMED = parse_result((ROOT / "tests/formats/result-1.json").read_bytes())
TIMES = ("time_us", "time_interval_us", "reference_us", "reference_interval_us", "speedup", "ranked", "verdict")
CHROMIUM_FLAGS = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip


def entry(forward="return 2 * x + 1", top=""):
    return (
        f"import time, torch\n{top}\nclass ModelNew(torch.nn.Module):\n    def forward(self, x):\n        {forward}\n"
    )


IN_TILES = """
import torch

def tiles(length, size):
    start = 0
    while start < length:
        yield slice(start, min(start + size, length))
        start += size

class ModelNew(torch.nn.Module):
    def forward(self, x):
        out = torch.empty_like(x)
        for rows in tiles(x.shape[0], 64):
            for columns in tiles(x.shape[1], 48 + x.shape[1] % 2):
                part = x[rows, columns]
                out[rows, columns] = (part + part - part * 0) + torch.ones_like(part) * (4 - 3)
        return out
"""
NEW_PROBLEM = {
    "problems/new/square/reference.py": REFERENCE.replace("SCALE * x + 1", "x * x - x"),
    "problems/new/square/problem.yaml": RANK_PYTORCH,
    "problems/new/square/prompt.txt": "Make it fast.",
    "submissions/new/square/run/second.py": entry("return x * (x - 1)"),
}


def published(folder):
    stored = Store(Path(folder, "leaderboard")).load()
    assert stored.skipped == []
    return sorted(stored.published, key=lambda result: result.created_at)


@pytest.fixture(scope="session")
def warm(build_cache):
    with closing(Examiner("cpu")) as examiner, closing(ProblemChecker("cpu")) as checker:
        yield SimpleNamespace(judge=examiner.judge, check=checker.check, close=lambda: None)


@pytest.fixture
def waits(monkeypatch):
    """The pauses that were asked for, and skipped."""
    asked = []
    for module in (api, hosts, delivery):
        monkeypatch.setattr(module, "time", SimpleNamespace(sleep=asked.append, time=time.time))
    return asked


@pytest.fixture
def run(warm, waits, monkeypatch, capsys):
    for module, name in ((scoring, "Examiner"), (scoring, "ProblemChecker"), (rejudging, "Examiner")):
        monkeypatch.setattr(module, name, lambda device: warm)
    monkeypatch.setattr(signal, "signal", lambda number, handler: None)
    monkeypatch.setenv("JUDGE_DEBUG", "1")
    for name in ("GITHUB_REPOSITORY", "GITHUB_API_URL", "GITHUB_EVENT_PATH", "GH_TOKEN"):
        monkeypatch.delenv(name, raising=False)

    def run(*arguments):
        consent = ["--allow-unconfined"] * (arguments[0] in ("pr", "rejudge"))
        monkeypatch.setattr(sys, "argv", ["judge", *map(str, arguments), *consent])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        document = json.loads(out) if "--json" in arguments else None
        return SimpleNamespace(status=int(ended.value.code or 0), out=out, err=err, json=document)

    return run


@pytest.fixture
def referee(run, monkeypatch):
    """Accepts everything, unless `instead` holds other fields."""
    stand_in = SimpleNamespace(seen=[], instead={}, problems="passed", close=lambda: None, meanwhile=lambda: None)

    def judge(problem, sources, options, progress):
        stand_in.seen.append(sources)
        stand_in.meanwhile()
        blank = blank_result(problem, sources, "cpu", options.author, None, True)
        times = {} if "verdict" in stand_in.instead else {name: getattr(TIMED, name) for name in TIMES}
        return replace(blank, **{"device": DeviceInfo("cpu", "c")} | times | stand_in.instead)

    stand_in.judge = judge
    stand_in.check = lambda problem, progress: Checked(problem.id, stand_in.problems, ())
    for name in ("Examiner", "ProblemChecker"):
        monkeypatch.setattr(scoring, name, lambda device: stand_in)
    return stand_in


@pytest.fixture
def contest(tmp_path, monkeypatch):
    root, _ = create_contest("contest", gpu="cpu")
    (root / "problems/affine").mkdir()
    (root / "problems/affine/reference.py").write_text(REFERENCE)
    (root / "problems/affine/problem.yaml").write_text(RANK_PYTORCH)
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def hosted(request, contest, tmp_path, run, monkeypatch):
    """On GitHub, unless the test says otherwise. Its `pr` runs `judge pr` against it."""
    with closing(Hosted(getattr(request, "param", "github"), contest, tmp_path)) as made:

        def pr(*arguments, token=WRITER):
            monkeypatch.setenv(f"{made.kind.upper()}_TOKEN", token)
            return run("pr", *arguments, "--host", made.kind, "--repo", "org/contest", "--api-url", made.url)

        made.pr = pr
        yield made


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        # Chromium's own sandbox does not start as root.
        launched = playwright.chromium.launch(
            executable_path=chromium, args=CHROMIUM_FLAGS, chromium_sandbox=os.geteuid() != 0
        )
        yield launched
        launched.close()


@pytest.fixture
def tab(browser):
    with closing(browser.new_context()) as context:
        yield context.new_page()
