"""What a server has acknowledged survives `kill -9`."""

import json
import re

import pytest
from serving import Server, entry_text, make_contest, order
from support import wait_until

pytest.importorskip("fastapi")


@pytest.mark.slow
def test_each_of_fifty_queued_entries_gets_exactly_one_result(tmp_path):
    server = Server(make_contest(tmp_path / "course"))
    sent = {}

    def published():
        return {file.stem: file.read_bytes() for file in server.root.glob("leaderboard/results/*.json")}

    def send_another():
        entry = order(entry_text("x" if len(sent) % 10 else "2 * x + 1", f"# {len(sent)}"), publish=True)
        sent[server.send(token, entry).json["id"]] = entry

    with server:
        token = server.token("busy", trusted=True)  # Others may send only 60 a minute.
        send_another()
        wait_until(published)
        while len(sent) - len(published()) < 55:
            send_another()
        server.process.kill()
    early = published()
    assert len(sent) - len(early) >= 50
    with server:
        *_, last = sent
        assert server.send(token, sent[last]).json["id"] == last
        newcomer = server.token("newcomer")
        trial = server.send(newcomer, order(timing="quick")).json["id"]
        # The queue moves from the server's start, so only what ends from here on has kept the newcomer waiting.
        waiting = sent.keys() - published().keys()
        assert server.finished(newcomer, trial)["result"]["verdict"] == "accepted"
        told = {identifier: server.finished(token, identifier)["result"] for identifier in sent}
    ended = re.findall(r"(\S+)  (?:busy|newcomer)  ", server.log.read_text())
    assert len(waiting.intersection(ended[: ended.index(trial)])) < 10
    assert told == {identifier: json.loads(content) for identifier, content in published().items()}
    verdicts = ["wrong_answer" if number % 10 else "accepted" for number in range(len(sent))]
    assert [each["verdict"] for each in told.values()] == verdicts
    assert early.items() <= published().items()
