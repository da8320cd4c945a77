"""A disqualified entry keeps its result, and counts nowhere."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from support import ROOT
from test_standings import results

from judge import UsageError
from judge.problems.contest_settings import ContestSettings
from judge.problems.sources import Sources
from judge.results.disqualifications import FILE, read_disqualifications
from judge.results.overall import overall
from judge.results.result import Original
from judge.results.standings import standings
from judge.results.store import Store

SETTINGS = ContestSettings()


def points(store):
    fields = standings(store.load().published, [], SETTINGS)
    return {each.author: each.points for each in overall(fields, SETTINGS)}


def test_it_holds_after_rejudging_and_clears_the_entry_that_it_made_a_copy():
    store, (first, second) = Store(Path("leaderboard")), results(("first", 100), ("second", 200))
    copy = replace(second, copy_of=Original("first", first.entry, first.entry_hash, 1.0))
    for result in (first, copy, replace(first, id="again", rejudged=True)):
        store.keep(result, Sources("", "a.py", {}), publish=True)
    store.disqualify(first, "not their own", SETTINGS)
    assert points(store) == {"second": 100}
    store.disqualify(first, None, SETTINGS)
    assert points(store) == {"first": 100}


def test_a_file_of_format_1_opens_and_a_damaged_one_is_refused():
    shutil.copy(ROOT / "tests/formats/disqualified-1.json", FILE)
    assert [each.reason for each in read_disqualifications(Path())] == ["It was sent by mistake."]
    Path(FILE).write_text("{")
    with pytest.raises(UsageError, match=FILE):
        Store(Path()).load()
