"""Loads a `judge serve` with many clients, and measures what is lost, its memory, and how fast it answers.

Usage, in a contest: python -m benchmarks.serving PROBLEM ENTRY [--clients N] [--entries N]
It works in a copy of the contest's problems. With --ratios it compares the server with a `Session` and a batch.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median, quantiles
from urllib.request import Request, urlopen

import click

import judge
from benchmarks.pairs import ROOT, accepted
from judge.devices.host import proc_size
from judge.remote.client import TOKEN_VARIABLE
from judge.server.database import Database
from judge.server.tokens import Tokens

_PAUSE_S, _REPEATS, _PUBLISHES_EVERY = 1.0, 5, 5


@click.command()
@click.argument("problem")
@click.argument("entry", type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path))
@click.option("--clients", default=64, show_default=True)
@click.option("--entries", default=1000, show_default=True)
@click.option("--ratios", is_flag=True, help="Send trials, and compare with a Session and with `judge batch`.")
def main(problem: str, entry: Path, clients: int, entries: int, ratios: bool) -> None:
    with tempfile.TemporaryDirectory() as contest:
        shutil.copytree("problems", f"{contest}/problems")
        os.chdir(contest)
        os.environ["PYTHONPATH"] = str(ROOT)
        Path("submissions").mkdir()
        with closing(Database(Path(contest))) as database:
            tokens = list(Tokens(database).add((f"client {number}" for number in range(clients)), True).values())
        files = _copies(entry, problem, "submissions", entries)
        if ratios:
            _compare(problem, files, _copies(entry, problem, "batch", entries), tokens)
        else:
            _load(problem, files, tokens)


def _copies(entry: Path, problem: str, folder: str, count: int) -> list[Path]:
    """Writes copies of which each needs a build of its own, if the entry has a kernel."""
    text, files = entry.read_text(), [Path(folder, problem, f"{number}{entry.suffix}") for number in range(count)]
    files[0].parent.mkdir(parents=True)
    for file in files:
        file.write_text(text.replace("__global__", f"/* {os.urandom(8).hex()} */ __global__") + "\n" * int(file.stem))
    return files


@contextmanager
def _server() -> Iterator[tuple[str, int]]:
    log = Path("server.log")
    with (
        log.open("w") as output,
        subprocess.Popen([sys.executable, "-m", "judge", "serve", "--port", "0"], stderr=output) as process,
    ):
        try:
            while not (found := re.search(r"Serving at (\S+)", log.read_text())):
                if process.poll() is not None:
                    raise click.ClickException(log.read_text())
                time.sleep(0.1)
            yield found[1], process.pid
        finally:
            process.terminate()


def _session(url: str, token: str) -> judge.Session:
    os.environ[TOKEN_VARIABLE] = token
    return judge.Session(server=url)


def _send_all(
    problem: str, files: Sequence[Path], sessions: Sequence[judge.Session], published: Container[Path] = ()
) -> list[judge.Result]:
    def send_share(number: int) -> list[judge.Result]:
        return [
            sessions[number].evaluate(problem, file, **{"publish": True} if file in published else {"timing": "quick"})
            for file in files[number :: len(sessions)]
        ]

    with ThreadPoolExecutor(len(sessions)) as threads:
        return [result for share in threads.map(send_share, range(len(sessions))) for result in share]


def _load(problem: str, files: Sequence[Path], tokens: Sequence[str]) -> None:
    published = set(files[::_PUBLISHES_EVERY])
    answered_s, memory, is_over = defaultdict(list), [], threading.Event()
    with _server() as (url, process), ThreadPoolExecutor(1) as thread:
        sessions = [_session(url, token) for token in tokens]
        first = sessions[0].evaluate(problem, files[0])
        paths = {"site": "/index.html", "own page": "/me", "status": f"/api/v1/submissions/{first.id}"}
        headers = {"Authorization": f"Bearer {tokens[0]}", "Cookie": f"judge_token={tokens[0]}"}

        def watch() -> None:
            while not is_over.wait(0.25):
                memory.append(proc_size(Path(f"/proc/{process}/status").read_text(), "VmRSS") or 0)
                for name, path in paths.items():
                    start = time.monotonic()
                    with urlopen(Request(url + path, headers=headers)) as response:
                        response.read()
                    answered_s[name].append(time.monotonic() - start)

        watching, start = thread.submit(watch), time.monotonic()
        try:
            results = _send_all(problem, files, sessions, published)
        finally:
            is_over.set()
        watching.result()
    stored = {file.stem for file in Path("leaderboard/results").glob("*.json")}
    verdicts = dict(Counter(str(each.verdict) for each in results))
    print(f"{len(results):,} results in {time.monotonic() - start:.0f} s: {verdicts}")
    entered = {each.id for each in results if Path(files[0].parent, each.entry) in published}
    print(f"lost or stored twice: {len(files) - len({each.id for each in results}) + len(stored ^ entered)}")
    print("the server's MiB at each fifth:", *(memory[len(memory) * fifth // 5 - 1] >> 20 for fifth in range(1, 6)))
    for name, seconds in answered_s.items():
        print(f"{name}: median {median(seconds):.3f} s, 95th percentile {quantiles(seconds, n=20)[-1]:.3f} s")


def _compare(problem: str, files: Sequence[Path], for_the_batch: Sequence[Path], tokens: Sequence[str]) -> None:
    with judge.Session() as session:
        here_s = _verdict_s(session, problem, for_the_batch[0])
    with _server() as (url, _):
        there_s = _verdict_s(_session(url, tokens[0]), problem, for_the_batch[0])
    # Both are timed from their start to their end.
    start = time.monotonic()
    with _server() as (url, _):
        list(map(accepted, _send_all(problem, files, [_session(url, token) for token in tokens])))
    served_s = time.monotonic() - start
    start = time.monotonic()
    batch = [sys.executable, "-m", "judge", "batch", ".", "batch", "--out", "scores", "--no-check"]
    subprocess.run(batch, stdout=sys.stderr, check=True)
    batch_s = time.monotonic() - start
    print(f"an unchanged entry: {here_s:.2f} s in a warm Session, {there_s:.2f} s through the server")
    print(f"{len(files)} new entries: {batch_s:.1f} s in a batch, {served_s:.1f} s through the server")
    print(f"the server judges {batch_s / served_s:.0%} as many entries a minute as a batch")


def _verdict_s(session: judge.Session, problem: str, entry: Path) -> float:
    seconds = []
    for _ in range(1 + _REPEATS):
        start = time.monotonic()
        accepted(session.evaluate(problem, entry))
        seconds.append(time.monotonic() - start)
        time.sleep(_PAUSE_S)
    return median(seconds[1:])


if __name__ == "__main__":
    main()
