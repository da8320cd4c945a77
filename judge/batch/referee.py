"""A worker's referee. It also checks problems, so that a check can use the runner that holds the reference already."""

import socket
from pathlib import Path

from judge.authoring.checks.main import try_trivial_answers
from judge.evaluation.main import judge_job, serve
from judge.protocol.jobs import Judged
from judge.sandbox.process import Spawner
from judge.workers.context import RunContext


def main(connection: socket.socket, spawner: Spawner, scratch: Path) -> None:
    serve(connection, spawner, scratch, _work)


def _work(context: RunContext) -> Judged:
    return try_trivial_answers(context) if context.job.only_junk else judge_job(context)
