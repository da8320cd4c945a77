"""The judge as the reward function of a training loop.

Usage: python examples/reward.py PROBLEM ENTRY...   The files stand in for what a model would write.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import judge


def reward(session: judge.Session, problem: str, source: str) -> float | None:
    """None where the judge itself failed. Leave that sample out of the update."""
    # The line break marks it as source text, whatever the model wrote.
    result = session.evaluate(problem, source + "\n", record=False, time_limit=30)
    if result.verdict == judge.Verdict.JUDGE_ERROR:
        return None
    if not result.accepted:
        return 0.0
    # An entry that only calls PyTorch is right, and is not ranked.
    return 1.0 + result.speedup if result.ranked and result.speedup else 0.1


def main(problem: str, *files: str) -> None:
    sources = [Path(file).read_text() for file in files]
    with judge.Session() as session, ThreadPoolExecutor(16) as threads:
        for file, value in zip(files, threads.map(lambda text: reward(session, problem, text), sources), strict=True):
            print(file, value)


if __name__ == "__main__":
    main(*sys.argv[1:])
