"""What a server has acknowledged survives `kill -9`."""

import json

import pytest
from serving import Server, entry_text, make_contest, order
from support import wait_until

pytest.importorskip("fastapi")


@pytest.mark.slow
def test_each_of_fifty_queued_entries_gets_exactly_one_result(tmp_path):
    server = Server(make_contest(tmp_path / "course"))
    results = server.root / "leaderboard/results"
    orders = [
        order(entry_text("x" if number % 10 else "2 * x + 1", f"# {number}"), publish=True) for number in range(53)
    ]
    with server:
        token = server.token("busy")
        sent = [server.send(token, each).json["id"] for each in orders]
        wait_until(lambda: any(results.glob("*.json")))
        server.process.kill()
        early = {file: file.read_bytes() for file in results.glob("*.json")}
    assert len(sent) - len(early) >= 50
    with server:
        assert server.send(token, orders[-1]).json["id"] == sent[-1]
        newcomer = server.token("newcomer")
        server.finished(newcomer, server.send(newcomer, order(timing="quick")).json["id"])
        assert len(list(results.glob("*.json"))) < 20
        told = [server.finished(token, identifier)["result"] for identifier in sent]
    assert sorted(file.stem for file in results.glob("*.json")) == sorted(sent)
    assert told == [json.loads((results / f"{identifier}.json").read_text()) for identifier in sent]
    assert [each["verdict"] for each in told] == ["wrong_answer" if number % 10 else "accepted" for number in range(53)]
    assert all(file.read_bytes() == content for file, content in early.items())
