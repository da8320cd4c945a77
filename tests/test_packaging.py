import ast
import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import ROOT

import judge

ROLES = [
    "cli",
    "server",
    "contest",
    "batch",
    "authoring",
    "session",
    "remote",
    "scheduling",
    "copies",
    "evaluation",
    "timing",
    "workers",
    "checking",
    "runner",
    "builder",
    "emulator",
    "sandbox",
    "devices",
    "protocol",
    "results",
    "problems",
    "common",
]


@pytest.mark.slow
def test_the_wheel_is_whole_and_works_in_an_empty_folder(tmp_path):
    for name in ("judge", "problems"):
        shutil.copytree(ROOT / name, f"source/{name}", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, "source")
    wanted = {str(path.relative_to("source")) for path in Path("source").glob("*/**/*") if path.is_file()}
    build = "from setuptools import build_meta; build_meta.build_wheel('../dist')"
    subprocess.run([sys.executable, "-c", build], cwd="source", check=True, capture_output=True)
    with zipfile.ZipFile(next(Path("dist").glob("*.whl"))) as wheel:
        assert {name.replace("judge/bundled/", "problems/") for name in wheel.namelist()} >= wanted
        wheel.extractall("site")
    Path("empty").mkdir()
    launch = f"import sys; sys.path.insert(0, {str(tmp_path / 'site')!r}); from judge.cli.main import main; main()"

    def installed(*arguments):
        command = [sys.executable, "-c", launch, *arguments, "--json"]
        return json.loads(subprocess.run(command, cwd="empty", capture_output=True).stdout)

    assert installed("problem", "show", "S1/37")["path"].startswith(str(tmp_path / "site"))
    assert installed("run", "S1/37", ROOT / "submissions/foo_torch.py")["verdict"] == "accepted"
    assert Path("empty/leaderboard/leaderboard.csv").exists()


def test_imports_point_down_the_list_of_roles():
    assert {path.parent.name for path in ROOT.glob("judge/*/__init__.py")} == set(ROLES)
    for path in ROOT.glob("judge/*/**/*.py"):
        modules = [node.module for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.ImportFrom)]
        used = {module.split(".")[1] for module in modules if module.startswith("judge.")}
        assert used <= set(ROLES[ROLES.index(path.relative_to(ROOT).parts[1]) :]), path


def test_the_public_names():
    assert [getattr(judge, name).__name__ for name in judge.__all__] == [
        "ProblemError", "Result", "Session", "UsageError", "Verdict", "compare", "evaluate", "leaderboard",
    ]  # fmt: skip
