import hashlib
import random
import re
from itertools import combinations, permutations

import pytest
from click.testing import CliRunner
from support import ROOT

from benchmarks.copies import disguised, main
from judge.copies.fingerprint import VERSION, copied_share, fingerprint
from judge.problems.sources import Sources, read_sources

BUNDLED = ["foo.py", "foo_torch.py", "S1/37/tuned.py"] + [
    f"S1/{problem}/{kind}.py"
    for problem in ("softplus", "swiglu", "fmhca", "sequence_expand_grad")
    for kind in ("plain", "tuned")
]
STARTER = (ROOT / "judge/authoring/templates/starter.py.in").read_text().replace("$arguments", "x")

HELPER = """
__device__ float across_warp(float part) {
    for (int step = 16; step > 0; step /= 2) part += __shfl_xor_sync(0xffffffff, part, step);
    return part;
}
"""
KERNEL = """
__global__ void centre_rows(const float* x, float* y, int width) {
    const float* row = x + blockIdx.x * width;
    float total = 0;
    for (int i = threadIdx.x; i < width; i += 32) total += row[i];
    const float mean = across_warp(total) / width;
    for (int i = threadIdx.x; i < width; i += 32) y[blockIdx.x * width + i] = row[i] - mean;
}
"""
HOST = """
torch::Tensor run(torch::Tensor x) {
    TORCH_CHECK(x.dim() == 2, "expected rows");
    auto y = torch::empty_like(x);
    centre_rows<<<x.size(0), 32>>>(x.data_ptr<float>(), y.data_ptr<float>(), x.size(1));
    return y;
}
"""
CUDA = HELPER + KERNEL + HOST
TRITON = """
import triton
import triton.language as tl

@triton.jit
def centre(source, target, width, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    offsets = tl.program_id(0) * width + columns
    values = tl.load(source + offsets, mask=columns < width, other=0.0)
    mean = tl.sum(values, axis=0) / width
    tl.store(target + offsets, values - mean, mask=columns < width)
"""


def entry(text, **files):
    return Sources("", "entry.py", {"entry.py": text.encode(), **files})


def around(expression):
    return f"""
from torch.utils.cpp_extension import load_inline
source = {expression}
built = load_inline(name="centre", cpp_sources="torch::Tensor run(torch::Tensor x);", cuda_sources=source)
class ModelNew(Model):
    def forward(self, x):
        return built.run(x.contiguous())
"""


def holding(cuda):
    return around(f'"""{cuda}"""')


def share(later, earlier, given=""):
    prints = [fingerprint(entry(side) if isinstance(side, str) else side) for side in (later, earlier, given)]
    return copied_share(*prints)


def bundled(name):
    problem = name.split("/")[1] if "/" in name else "37"
    return read_sources(ROOT / "submissions" / name), read_sources(ROOT / "problems/S1" / problem / "reference.py")


ORIGINAL = holding(CUDA)
BEFORE, AFTER = CUDA.split("32>>>")
DISGUISES = {
    "one line": holding(" ".join(CUDA.split())),
    "a token on each line": holding(re.sub(r"[(),;\[\]]", r"\n\g<0>\n", CUDA)),
    "more braces": holding(CUDA.replace("total += row[i];", "{ total += (row[i]); }")),
    "code in comments": holding(CUDA.replace(";\n", "; // it's y[i] = 0; }\n /* float z = 1;\n */")),
    "other checks": holding(CUDA.replace('"expected rows");', '"2D; (please"); TORCH_CHECK(x.is_cuda());')),
    "other constants": holding(CUDA.replace("32", "64").replace("= 0;", "= 0.0f;")),
    "other order": holding(HOST + HELPER + KERNEL),
    "escapes": around(repr(CUDA)),
    "adjacent strings": around("(" + "\n".join(map(repr, CUDA.splitlines(keepends=True))) + ")"),
    "joined lines": around(f'"\\n".join({CUDA.splitlines()})'),
    "sum": around(f"{BEFORE!r} + str(THREADS) + {'>>>' + AFTER!r}"),
    "f-string": around("f'''" + CUDA.replace("{", "{{").replace("}", "}}").replace("32", "{THREADS}") + "'''"),
    "file": entry(around('open("k.cu").read()'), **{"k.cu": CUDA.encode()}),
    "module": entry("from other import ModelNew", **{"other.py": ORIGINAL.encode()}),
    "padding": holding(CUDA) + TRITON + (ROOT / "submissions/S1/fmhca/tuned.py").read_text(),
    "unclosed comment in another string": 'decoy = "; /*"' + ORIGINAL,
    "syntax error": ORIGINAL + "def (:",
}


@pytest.mark.parametrize("name", BUNDLED)
def test_a_bundled_entry_is_found_when_renamed_reformatted_and_commented(name):
    original, reference = bundled(name)
    copy = disguised(original, seed=1)
    assert copy.digest() != original.digest()
    assert share(copy, original, reference) == 1


def test_the_bundled_entries_are_no_copies_of_each_other():
    prints = {name: fingerprint(bundled(name)[0]) for name in BUNDLED}
    assert not [pair for pair in combinations(prints, 2) if copied_share(*map(prints.get, pair), frozenset())]


@pytest.mark.parametrize("name", DISGUISES)
def test_a_disguise_changes_nothing(name):
    assert share(DISGUISES[name], ORIGINAL) == share(ORIGINAL, DISGUISES[name]) == 1


def test_a_small_edit_lowers_the_share():
    assert 0.8 < share(holding(CUDA.replace("row[i] - mean", "-mean + row[i]")), ORIGINAL) < 1


def test_triton_is_found_under_other_aliases_and_layout():
    copy = TRITON.replace("tl", "language").replace("mask=", "\n        mask = ").replace("width)\n", "width,\n)\n")
    assert share(disguised(entry(copy), seed=1), TRITON) == share(copy, TRITON) == 1


def test_the_references_code_does_not_count():
    assert share(TRITON, TRITON, given=TRITON) is None
    assert share(TRITON + STARTER, TRITON + ORIGINAL, given=TRITON) is None
    assert share(TRITON + ORIGINAL, ORIGINAL + TRITON, given=TRITON) == 1


@pytest.mark.parametrize(
    "formula",
    [
        "x[i]",
        "x[i] > 0 ? x[i] : 0",
        "log1pf(expf(x[i]))",
        "x[i] * beta > threshold ? x[i] : log1pf(expf(x[i] * beta)) / beta",
    ],
)
def test_filling_one_formula_into_the_starter_makes_no_copy(formula):
    text = STARTER.replace("y[i] = x[i]", f"y[i] = {formula}")
    assert formula in text
    assert share(text, text) is None


def test_a_common_helper_or_starter_makes_no_copy():
    other = (ROOT / "submissions/S1/swiglu/plain.py").read_text() + f"helper = {HELPER!r}\n"
    for later, earlier in permutations([ORIGINAL + STARTER, other + STARTER, STARTER], 2):
        assert share(later, earlier) is None


@pytest.mark.parametrize("unit", ["(", "{", "}", "/*", '"', "'''", '"\\', "f'{", "a.", "#define ", "1e+", " ", "\0"])
def test_a_malformed_file_hides_nothing_in_the_others(unit):
    junk = (unit * 1000).encode()
    files = {"a.py": junk, "a.cu": junk, "a.bin": random.Random(0).randbytes(1000)}
    assert share(entry(ORIGINAL, **files), ORIGINAL) == 1


def test_large_data_does_not_crowd_out_the_code(monkeypatch):
    monkeypatch.setattr("judge.copies.fingerprint.MAX_TEXT_BYTES", 2000)
    files = {"a.txt": b" " * 2000 + TRITON.encode(), "k.cu": CUDA.encode()}
    assert fingerprint(entry(around("''"), **files)) == fingerprint(entry(ORIGINAL))


def test_empty_entries_are_no_copies():
    assert share("", "") is None


def test_the_version_changes_with_the_fingerprints():
    hashes = sorted(fingerprint(entry(ORIGINAL + TRITON)))
    digest = hashlib.sha256(b"".join(number.to_bytes(8, "big") for number in hashes)).hexdigest()
    assert (VERSION, digest[:12]) == (3, "dcf36ffbf764")


def test_the_benchmark_counts_pairs_and_disguises(tmp_path):
    (tmp_path / "centre").mkdir()
    for name, text in {"reference": "", "a": ORIGINAL, "b": DISGUISES["other order"], "c": STARTER}.items():
        (tmp_path / "centre" / f"{name}.py").write_text(text)
    output = CliRunner().invoke(main, [str(tmp_path)]).output
    assert "b.py shares 100% with a.py" in output
    assert re.search(r"false alarms +1 of 3 .*\ndisguises found +2 of 3 .*\nmissed +1 too plain", output)
