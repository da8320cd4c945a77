"""Starts a server's parts, serves until it is told to stop, and ends them in order."""

import fcntl
import gc
import ipaddress
import logging
import os
import socket
from contextlib import ExitStack, closing
from pathlib import Path

import uvicorn

from judge.batch.cluster import RayWorkerPool
from judge.batch.device_worker import LocalWorkerPool
from judge.batch.tasks import WorkerPool
from judge.common.errors import UsageError
from judge.problems.contest_settings import ContestSettings
from judge.server.app import make_app
from judge.server.database import Database
from judge.server.live_site import LiveSite
from judge.server.scheduler import Scheduler
from judge.server.served_contest import ServedContest
from judge.server.service import Service
from judge.server.submissions import Submissions
from judge.server.tokens import Tokens

_BACKLOG, _STOP_WITHIN_S = 2048, 1
_log = logging.getLogger(__name__)


def serve(root: Path, host: str, port: int, device: str, sandbox: bool, ray: str | None) -> None:
    os.chdir(root)
    gc.set_threshold(2000)  # The `judge` command seldom collects, but each connection leaves cycles behind.
    settings = (contest := ServedContest(root)).settings()
    contest.own_problem_files()  # These stay open if the settings later have an error.
    with ExitStack() as parts:
        database = parts.enter_context(closing(Database(contest.root)))
        parts.callback(os.close, _hold_alone(database))
        listener = parts.enter_context(_listen(host, port))
        site = parts.enter_context(closing(LiveSite(contest, database.folder)))
        pool: WorkerPool = (
            RayWorkerPool(ray, device, sandbox, _log.warning) if ray else LocalWorkerPool(device, sandbox)
        )
        parts.callback(pool.close)
        tokens, submissions = Tokens(database), Submissions(database)
        scheduler = Scheduler(contest, submissions, pool, on_publish=site.refresh)
        scheduler.start()
        parts.callback(scheduler.stop)
        app = make_app(Service(contest, tokens, submissions, scheduler), site)
        site.was_tried.wait()
        _announce(listener, pool, tokens, settings)
        # No access log, since a path may hold a token.
        config = uvicorn.Config(
            app, access_log=False, log_config=None, lifespan="off", ws="none", timeout_graceful_shutdown=_STOP_WITHIN_S
        )
        uvicorn.Server(config).run([listener])


def _hold_alone(database: Database) -> int:
    """Locks the server's folder, or two servers would both judge what one of them has begun."""
    descriptor = os.open(database.folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise UsageError("Another `judge serve` is running for this contest.") from None
    return descriptor


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        raise UsageError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None


def _announce(listener: socket.socket, pool: WorkerPool, tokens: Tokens, settings: ContestSettings) -> None:
    host, port = listener.getsockname()[:2]
    _log.info("Judging on %s", ", ".join(worker.device.name for worker in pool.workers()))
    if settings.gpu and not any(settings.scores_on(each.device.kind, each.device.name) for each in pool.workers()):
        _log.warning("Entries will earn no points here, since `gpu` in contest.yaml is %s.", settings.gpu)
    if not tokens.all():
        _log.info("Nobody can send an entry yet. `judge token add NAME` makes a token.")
    if not ipaddress.ip_address(host).is_loopback:
        _log.warning("Tokens and entries travel unencrypted to this address. A reverse proxy can add TLS.")
    _log.info("Serving at http://%s:%d", f"[{host}]" if ":" in host else host, port)
