"""A server whose workers are on a Ray cluster."""

import pytest
from serving import Server, make_contest, order
from test_whole_batch import cluster  # noqa: F401

pytest.importorskip("fastapi")


@pytest.mark.slow
def test_an_entry_is_judged_there_and_published_here(tmp_path, cluster):  # noqa: F811
    with Server(make_contest(tmp_path / "course"), "--ray", cluster.address) as server:
        token = server.token("one")
        result = server.finished(token, server.send(token, order(publish=True)).json["id"])["result"]
    assert (result["verdict"], result["author"]) == ("accepted", "one")
    assert [file.stem for file in server.root.glob("leaderboard/results/*.json")] == [result["id"]]
