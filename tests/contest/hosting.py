"""A repository on a host: real git, behind a loopback server that answers as GitHub's or Gitee's API does."""

import json
import re
import subprocess
import threading
from datetime import datetime, timedelta, timezone
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

READER, WRITER = "token-that-reads", "token-that-writes"


def git(folder, *arguments, **environment):
    command = ["git", "-c", "user.name=tests", "-c", "user.email=tests@invalid", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, env=environment or None)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit(folder, files):
    """A Path is a link to it, and None deletes. The date is forged, since none may count."""
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        if isinstance(content, Path):
            path.symlink_to(content)
        elif content is not None:
            path.write_text(content)
    git(folder, "add", "--all", "--force")
    git(folder, "commit", "--quiet", "--allow-empty", "-m", "work", "--date", "2001-01-01T00:00:00Z")
    return git(folder, "rev-parse", "HEAD")


class Hosted:
    def __init__(self, kind, contest, folder):
        self.kind, self.bare, self.work = kind, folder / "hosted.git", folder / "work"
        self.bot = "github-actions[bot]" if kind == "github" else "contest-bot"
        self.now = datetime(2020, 1, 1, tzinfo=timezone.utc)
        self.pulls, self.comments, self.runs, self.checks = {}, [], [], []
        self.faults, self.requests = [], []
        git(contest, "init", "--quiet", "--initial-branch=trunk")
        commit(contest, {})
        git(folder, "clone", "--quiet", "--bare", contest, self.bare)
        git(self.bare, "config", "uploadpack.allowAnySHA1InWant", "true")
        git(contest, "remote", "add", "origin", self.bare.as_uri())
        git(folder, "clone", "--quiet", self.bare, self.work)
        self._server = HTTPServer(("127.0.0.1", 0), type("Handler", (_Handler,), {"hosted": self}))
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        self.url = f"http://127.0.0.1:{self._server.server_port}" + "/api/v5" * (kind == "gitee")

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def tick(self):
        self.now += timedelta(hours=1)
        zone = timezone.utc if self.kind == "github" else timezone(timedelta(hours=8))
        return self.now.astimezone(zone).isoformat().replace("+00:00", "Z")

    def open(self, author, files, start="origin/trunk", branch=None):
        """From the author's fork, or from the contest's own repository if the author is `org`."""
        number = len(self.pulls) + 1
        self.pulls[number] = {
            "number": number,
            "state": "open",
            "user": {"login": author},
            "head": {"ref": branch or f"branch-{number}", "repo": {"full_name": f"{author}/contest"}},
            "base": {"ref": "trunk", "sha": git(self.bare, "rev-parse", "trunk")},
            "merged_at": None,
        }
        self.pulls[number]["created_at"] = self.push(number, files, start)
        return number

    def push(self, number, files, start=None):
        """With `start`, it is a forced push."""
        pull = self.pulls[number]
        self._switch(start or pull["head"]["sha"])
        pull["head"]["sha"] = commit(self.work, files) if files else git(self.work, "rev-parse", "HEAD")
        git(self.work, "push", "--quiet", "origin", f"+HEAD:refs/pull/{number}/head")
        pull["updated_at"] = self.tick()
        run = {"head_sha": pull["head"]["sha"], "created_at": pull["updated_at"], "actor": pull["user"]}
        run |= {"event": "pull_request", "head_branch": pull["head"]["ref"], "head_repository": pull["head"]["repo"]}
        is_fork = pull["head"]["repo"]["full_name"] != "org/contest"
        run |= {"name": "Receive", "pull_requests": [] if is_fork else [{"number": number}]}
        self.runs.append(run | {"conclusion": "action_required" if is_fork else None})
        return pull["updated_at"]

    def push_event(self, number):
        """The `workflow_run` event that the last push to a pull request causes."""
        head = self.pulls[number]["head"]
        runs = [run for run in self.runs if (run["head_repository"], run["head_branch"]) == (head["repo"], head["ref"])]
        return {"action": "requested", "workflow_run": runs[-1]}

    def merge(self, number, how="--no-ff"):
        pull = self.pulls[number]
        self._switch("origin/trunk")
        git(self.work, "merge", "--quiet", how, "--no-edit", pull["head"]["sha"])
        if how == "--squash":
            commit(self.work, {})
        git(self.work, "push", "--quiet", "origin", "HEAD:trunk")
        pull["updated_at"] = pull["merged_at"] = self.tick()
        pull["state"] = "closed" if self.kind == "github" else "merged"

    def change_base(self, files):
        self._switch("origin/trunk")
        commit(self.work, files)
        git(self.work, "push", "--quiet", "origin", "HEAD:trunk")

    def base_folder(self):
        self._switch("origin/trunk")
        return self.work

    def say(self, number, author, text):
        self.comments.append({"id": len(self.comments) + 1, "pull": number, "user": {"login": author}, "body": text})
        self.pulls[number]["updated_at"] = self.tick()
        return self.comments[-1]

    def comment(self, number):
        (only,) = [
            each["body"] for each in self.comments if (each["pull"], each["user"]["login"]) == (number, self.bot)
        ]
        return only

    def _switch(self, start):
        git(self.work, "fetch", "--quiet")
        git(self.work, "checkout", "--quiet", "--detach", start)

    def answer(self, method, path, query, token, body):
        """The status, the JSON and the headers."""
        github, talk = self.kind == "github", "issues" if self.kind == "github" else "pulls"
        if token not in (READER, WRITER):
            return 401, {"message": "Bad credentials"}, {}
        if (method != "GET" and token != WRITER) or (github and path == "/user"):
            return 403, {"message": "Resource not accessible by integration"}, {}
        if len(body.get("body", "")) > 65536 or len(body.get("output", {}).get("summary", "").encode()) > 65535:
            return 422, {"message": "Body is too long (maximum is 65536 characters)"}, {}
        route = f"{method} {path.removeprefix('/repos/org/contest')}"
        found = re.search(r"\d+", route)
        number, route = int(found[0]) if found else 0, re.sub(r"\d+", "N", route)
        if route == "GET /user":
            return 200, {"login": self.bot}, {}
        if route == "GET ":
            return 200, {"default_branch": "trunk"}, {}
        if route == "GET /pulls" and query["state"] in ("open", "closed", *["merged"] * (not github)):
            wanted = (query["state"], query["base"])
            return self._page([p for p in self.pulls.values() if (p["state"], p["base"]["ref"]) == wanted], query)
        if route == "GET /pulls/N" and number in self.pulls:
            return 200, self.pulls[number], {}
        if route == f"GET /{talk}/N/comments":
            return self._page([each for each in self.comments if each["pull"] == number], query)
        if route == f"POST /{talk}/N/comments":
            return 201, self.say(number, self.bot, body["body"]), {}
        if route == f"PATCH /{talk}/comments/N" and self.comments[number - 1]["user"]["login"] == self.bot:
            self.comments[number - 1]["body"] = body["body"]
            return 200, self.comments[number - 1], {}
        if route == "GET /actions/runs" and github:
            wanted = (query["event"], query["branch"], query["actor"])
            runs = [run for run in self.runs if (run["event"], run["head_branch"], run["actor"]["login"]) == wanted]
            status, page, headers = self._page(runs[::-1], query)
            return status, {"total_count": len(runs), "workflow_runs": page}, headers
        if route == "POST /check-runs" and github:
            self.checks.append(body)
            return 201, body, {}
        return 404, {"message": "Not Found"}, {}

    def _page(self, items, query):
        size, page = min(int(query.get("per_page", 20)), 100), int(query.get("page", 1))
        pages = -(-len(items) // size)
        if self.kind == "gitee":
            headers = {"total_count": len(items), "total_page": pages}
        else:
            links = [f'<{self.url}/x?page={page + 1}>; rel="next"'] * (page < pages)
            links += [f'<{self.url}/x?page={page - 1}>; rel="prev"'] * (page > 1)
            headers = {"Link": ", ".join(links)} if links else {}
        return 200, items[(page - 1) * size : page * size], headers


class _Handler(BaseHTTPRequestHandler):
    hosted: Hosted

    def _serve(self):
        hosted, url = self.hosted, urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        token, path = self.headers.get("Authorization", "").removeprefix("Bearer "), url.path.removeprefix("/api/v5")
        hosted.requests.append(f"{self.command} {path}")
        # A fault is a pattern for the request, an answer, and whether the request is still carried out.
        fault = next((each for each in hosted.faults if re.search(each[0], hosted.requests[-1])), None)
        if not fault or fault[2]:
            answer = hosted.answer(self.command, path, dict(parse_qsl(url.query)), token, body)
        if fault:
            hosted.faults.remove(fault)
            answer = fault[1]
        if answer:
            self.send_response(answer[0])
            for name, value in answer[2].items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(b"" if answer[0] == 204 else json.dumps(answer[1]).encode())

    do_GET = do_POST = do_PUT = do_PATCH = _serve  # noqa: N815

    def log_message(self, *arguments):
        pass
