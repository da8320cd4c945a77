"""What several test files use."""

import os
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

import judge

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests" / "cases"
AFFINE = CASES / "affine"
PLAIN = AFFINE / "accepted" / "plain.py"
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]
ALONE = pytest.mark.skipif("PYTEST_XDIST_WORKER" in os.environ, reason="takes the whole GPU, so add -n0")


class QuickSession(judge.Session):
    """Times quickly unless a test asks for more, since most tests want only a verdict."""

    def evaluate(self, problem, submission, **keywords):
        keywords.setdefault("timing", "full" if keywords.get("publish") else "quick")
        return super().evaluate(problem, submission, **keywords)


def run_in_every_process(code, site, patch):
    """Has the judge's processes run `code` first, with the modules in the folder `site` at hand."""
    site.mkdir(exist_ok=True)
    # After the fork, since the server must import torch in its own way.
    (site / "sitecustomize.py").write_text(
        f"import os\nos.register_at_fork(after_in_child=lambda: exec({code!r}, {{}}))"
    )
    patch.setenv("PYTHONPATH", str(site))


def write_entry(path, forward="return 2 * x + 1", top=""):
    """An entry for AFFINE."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    body = textwrap.indent(textwrap.dedent(forward), " " * 8)
    source = (
        f"import torch\n{textwrap.dedent(top)}\nclass ModelNew(torch.nn.Module):\n    def forward(self, x):\n{body}\n"
    )
    path.write_text(source)
    return path


def write_problem(folder, reference, settings=""):
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "reference.py").write_text(reference)
    (folder / "problem.yaml").write_text(settings)
    return folder


def start_cli(*arguments, **environment):
    return subprocess.Popen(
        [sys.executable, "-m", "judge", *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"PYTHONPATH": str(ROOT)} | environment,
        start_new_session=True,
        # A shell that starts the tests in the background hands down an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def cli(*arguments, **environment):
    process = start_cli(*arguments, **environment)
    stdout, stderr = process.communicate(timeout=600)
    assert "Traceback" not in stderr
    return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)


def wait_until(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
