import re
import time
from html import escape, unescape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judge.contest.site.highlight import Highlighter
from judge.contest.site.listings import MAX_FILE_BYTES

PIECES = [*"\n\t \\\"'{}();#<&\ufeff乗", '"""', "f", "r", "//", "/*", "*/", "</i>", "__global__ ", "int x", "def ", "1"]


def coloured(html):
    return {(kind, unescape(text)) for kind, text in re.findall(r'<i class="(\w+)">([^<]*)</i>', html)}


@settings(deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.sampled_from(["a.py", "a.cu", "a.txt"]))
def test_the_text_stays_the_text(text, name):
    html = Highlighter().html(name, text, is_main=False)
    assert re.sub(r'<i class="\w+">|</i>', "", str(html)) == escape(text)


@pytest.mark.parametrize("form", ['s = """{}"""', "s = f'''{}'''", 'load(\n    r"""{}""",\n)', 'load("{}")'])
def test_cuda_is_found_in_any_kind_of_string(form):
    html = Highlighter().html("a.py", form.format("__global__ void k() {{ float x = {SIZE}; }} // end"), is_main=True)
    assert coloured(html) >= {("special", "__global__"), ("type", "float"), ("comment", "// end")}


@pytest.mark.parametrize("piece", ['R"(', "/*", '"\\', "'", '"""a', "# ", "a.", "1'", "a"])
@pytest.mark.parametrize("name", ["a.cu", "a.py"])
def test_no_text_takes_long_to_colour(name, piece):
    text, start = piece * (MAX_FILE_BYTES // len(piece)), time.process_time()
    html = Highlighter().html(name, text, is_main=False)
    assert time.process_time() - start < 2
    assert re.sub(r'<i class="\w+">|</i>', "", str(html)) == escape(text)


def test_a_word_is_coloured_by_its_place():
    found = coloured(Highlighter().html("a.py", "match = x.range + len(y) if True else f(z)", is_main=True))
    assert found == {("special", "len"), ("keyword", "if"), ("number", "True"), ("keyword", "else"), ("call", "f")}
    found = coloured(Highlighter().html("a.py", "from a import b\nclass C:\n  def d(e): ...", is_main=True))
    assert found == {("call", "d"), *(("keyword", word) for word in ("from", "import", "class", "def"))}
