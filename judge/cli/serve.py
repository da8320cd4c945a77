"""Implements `judge serve`."""

import click

from judge.common.errors import UsageError


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535), help="0 takes a free one.")
@click.option("--device", default="auto", metavar="auto|cuda|cuda:N|cpu", help="auto and cuda take every GPU.")
@click.option("--ray", metavar="ADDRESS", help="Judge on the Ray cluster at this address.")
@click.option("--no-sandbox", is_flag=True, help="Run the entries with your own rights. It needs --allow-unconfined.")
@click.option(
    "--allow-unconfined", is_flag=True, help="Serve without the whole sandbox. Do so only if you trust everyone."
)
def serve(host: str, port: int, device: str, ray: str | None, no_sandbox: bool, allow_unconfined: bool) -> None:
    """Judge the entries that people send over the network, and show the contest's site.

    Run it in a contest's folder. Each person needs a token from `judge token add`.
    """
    import logging

    from judge.problems.contest import Contest
    from judge.scheduling.request import checked_device, require_sandbox

    try:
        from judge.server import serving
    except ModuleNotFoundError as error:
        raise UsageError(f"judge serve needs {error.name}. In the judge's clone, run: pip install '.[serve]'") from None
    contest = Contest.find().required("judge serve")
    if not allow_unconfined:
        require_sandbox("judge serve", not no_sandbox)
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s  %(message)s", "%Y-%m-%d %H:%M:%S"))
    log = logging.getLogger("judge.server")
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    log.propagate = False
    # It would print a traceback for each request that still waits when the server stops.
    logging.getLogger("uvicorn").setLevel(logging.CRITICAL)
    serving.serve(contest.root, host, port, checked_device(device), not no_sandbox, ray)
