"""A real `judge serve` on loopback, and requests to it."""

import base64
import json
import os
import re
import signal
import subprocess
import sys
import uuid
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from types import SimpleNamespace

from support import AFFINE, ROOT, cli, wait_until, write_problem

from judge.server.database import Database
from judge.server.tokens import Tokens

HIDDEN = "import torch\n\ndef get_test_inputs():\n    yield [torch.full((7, 31337), 424242.0)]  # HIDDEN_MARK\n"


def entry_text(forward="2 * x + 1", top=""):
    return (
        f"import torch\n{top}\nclass ModelNew(torch.nn.Module):\n    def forward(self, x):\n        return {forward}\n"
    )


def make_contest(root, settings=""):
    for name in ("affine", "other"):
        write_problem(root / "problems" / name, (AFFINE / "reference.py").read_text(), "rank_pytorch: true")
    (root / "problems/other/hidden_tests.py").write_text(HIDDEN)
    (root / "submissions").mkdir()
    (root / "contest.yaml").write_text(f"gpu: cpu\n{settings}")
    return root


def order(text=None, **fields):
    files = {"mine.py": base64.b64encode((text or entry_text()).encode()).decode()}
    return {"key": uuid.uuid4().hex, "problem": "affine", "main": "mine.py", "files": files} | fields


class Server:
    def __init__(self, root, *options):
        self.root, self.options, self.port = Path(root), options, 0
        self.log = self.root.parent / "server.log"

    def __enter__(self):
        with self.log.open("w") as log:
            command = [
                sys.executable,
                "-m",
                "judge",
                "serve",
                "--port",
                str(self.port),
                "--device",
                "cpu",
                *self.options,
            ]
            environment = os.environ | {"PYTHONPATH": str(ROOT)}
            self.process = subprocess.Popen(command, cwd=self.root, env=environment, stdout=log, stderr=log)
        wait_until(lambda: "Serving at" in self.log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()
        self.url, port = re.search(r"Serving at (http://127.0.0.1:(\d+))", self.log.read_text()).groups()
        self.port = int(port)
        return self

    def __exit__(self, *exception):
        self.process.send_signal(signal.SIGTERM)
        self.process.wait(60)
        assert "Traceback" not in self.log.read_text()

    def token(self, name, trusted=False):
        with closing(Database(self.root)) as database:
            return Tokens(database).add([name], trusted)[name]

    def cli(self, token, *arguments):
        return cli(*arguments, "--server", self.url, JUDGE_TOKEN=token)

    def request(self, path, token=None, body=None, headers=None):
        headers = {"Content-Type": "application/json"} | (headers or {})
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            data = json.dumps(body) if isinstance(body, dict) else body
            connection.request("GET" if body is None else "POST", path, data, headers)
            response = connection.getresponse()
            text = response.read().decode()
        found = json.loads(text) if response.headers["Content-Type"] == "application/json" else None
        return SimpleNamespace(status=response.status, headers=response.headers, text=text, json=found)

    def send(self, token, body):
        return self.request("/api/v1/submissions", token, body)

    def finished(self, token, identifier):
        while (found := self.request(f"/api/v1/submissions/{identifier}?wait=20&after=999", token).json)[
            "state"
        ] != "done":
            pass
        return found

    def site_text(self):
        """Every page that a visitor can ask for."""
        paths = {file.relative_to(site) for site in self.root.glob(".server/site-*") for file in site.rglob("*.html")}
        return "".join(self.request(f"/{path}").text for path in paths)
