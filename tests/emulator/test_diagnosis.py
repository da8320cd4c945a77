"""What a rejection under emulation says about its cause: the line of a bad access, and what an output depends on."""

from pathlib import Path

import pytest
import torch
from support import AFFINE, CASES, write_entry

from judge.builder.emulated_lines import written_place
from judge.emulator.faults import KernelError
from judge.emulator.limits import can_interpret_triton
from judge.evaluation.diagnosis import differ_beyond_rounding
from judge.problems.sources import Sources

KERNELS = CASES / "kernels"
BUGS = KERNELS / "rejected/_bugs.cu"
CUDA_ENTRY = """\
__device__ __noinline__ void put(float* y, int i, float value) {
  y[i] = value;
}

__global__ void affine(const float* x, float* y, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) put(y, i + 4096, 2 * x[i] + 1);
}

torch::Tensor forward(torch::Tensor x) {
  auto y = torch::empty_like(x);
  affine<<<x.numel() / 256 + 1, 256>>>(x.data_ptr<float>(), y.data_ptr<float>(), x.numel());
  return y;
}
"""
INLINE = '''
from torch.utils.cpp_extension import load_inline
SIZE = 32
CUDA = f"""
__global__ void fills(float* y) {{
  __shared__ float tile[{SIZE}];
  tile[threadIdx.x] = 1;
  if (blockIdx.x == 700) tile[threadIdx.x + {SIZE} / 2] = 2;
  if (threadIdx.x + blockIdx.x == 0) printf("once\\\\n");
  __syncthreads();
  y[0] = tile[0];
}}
void fill(torch::Tensor y) {{ fills<<<1000, {SIZE}>>>(y.data_ptr<float>()); }}
"""
fill = load_inline("fills", "void fill(torch::Tensor y);", CUDA, functions="fill").fill
'''


def spoilt(cpu, bug, forward="return super().forward(x)"):
    for helper in BUGS.parent.glob("_*.*"):
        Path(helper.name).write_bytes(helper.read_bytes())
    source = f"import torch\nfrom _spoilt import Spoilt\nclass ModelNew(Spoilt):\n    bug, calls = {bug!r}, 0\n"
    Path("entry.py").write_text(f"{source}    def forward(self, x):\n        self.calls += 1\n        {forward}\n")
    return cpu.evaluate(KERNELS, "entry.py", record=False)


def blamed(result):
    assert result.verdict == "wrong_answer", result.message
    return [cause for cause in ("barrier", "unset") if cause in " ".join(result.notes)]


def place_of(path, text):
    lines = enumerate(Path(path).read_text().splitlines(), 1)
    ((number, line),) = [(number, line) for number, line in lines if text in line]
    return f"at {Path(path).name}:{number}\n", line.strip()


@pytest.mark.slow
@pytest.mark.parametrize(
    "bug", ["reads_past", "reads_far", "writes_past", "writes_before", "misaligned", "past_shared", "past_dynamic"]
)
def test_a_bad_access_names_its_line(cpu, bug):
    result = spoilt(cpu, bug)
    assert result.verdict == "runtime_error"
    assert result.message.endswith("    ".join(place_of(BUGS, f"bug == {bug})")))


@pytest.mark.slow
def test_a_cuda_entry_gets_the_line_and_the_line_that_called_it(cpu):
    Path("entry.cu").write_text(CUDA_ENTRY)
    result = cpu.evaluate(AFFINE, "entry.cu", record=False)
    assert [line for line in result.message.splitlines() if line.startswith("at ")] == [
        "at entry.cu:2",
        "at entry.cu:7",
    ]


@pytest.mark.slow
def test_cuda_in_a_python_string_gets_the_line_of_the_python_file(cpu):
    entry = write_entry("entry.py", "fill(torch.empty_like(x))", top=INLINE)
    result = cpu.evaluate(AFFINE, entry, record=False)
    place, _ = place_of(entry, "blockIdx.x == 700")
    assert f"{place}    if (blockIdx.x == 700) tile[threadIdx.x + 32 / 2] = 2;" in result.message
    assert result.log.count("once") == 1


@pytest.mark.parametrize(
    ("written", "place"),
    [
        ('S = """\nvoid a() {\n  y[i] = 0;\n}\nvoid b() {\n  y[i] = 0;\n}\n"""', "entry.py:6"),
        ('B = """void b() {\n  y[i] = 0;\n}"""\nA = """void a() {\n  y[i] = 0;\n}"""', "entry.py:2"),
        ('S = f"""\nvoid b() {{\n  y[{index}] = 0;\n}}"""', "entry.py:3"),
        ('import torch\nS = "void b() {\\n  y[i] = 0;\\n}"', "entry.py:2"),
        ("S = generate()", "line 6 of the generated cuda.cu"),
    ],
    ids=["twice", "reordered", "f-string", "one line", "generated"],
)
def test_a_compiled_line_is_found_where_it_was_written(written, place):
    compiled = ["#include <cuda.h>", "void a() {", "  y[i] = 0;", "}", "void b() {", "  y[i] = 0;", "}"]
    author = Sources(".", "entry.py", {"entry.py": written.encode()})
    assert written_place("/@root/inline/cuda.cu", compiled, 5, author) == place


def test_without_addr2line_a_fault_just_has_no_lines(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert list(KernelError("it failed", "4096 /lib/entry.so\n").lines(["/lib/entry.so"])) == []


@pytest.mark.parametrize(
    ("bug", "causes"),
    [
        ("no_barrier", ["barrier"]),
        ("no_warp_barrier", ["barrier"]),
        ("unset_shared", ["unset"]),
        ("unset_output", ["unset"]),
    ],
)
def test_a_cause_is_named_where_another_run_shows_it(cpu, bug, causes):
    assert blamed(spoilt(cpu, bug)) == causes


def test_a_wrong_sum_by_atomics_is_blamed_on_neither_and_prints_once(cpu):
    result = spoilt(cpu, "wrong_sum", "print('called'); return super().forward(x)")
    assert blamed(result) == []
    assert (result.calls, result.log.count("called"), result.log.count("row 0")) == (0, 1, 1)


@pytest.mark.parametrize(
    "forward",
    [
        "return super().forward(x + torch.rand_like(x))",
        "return super().forward(x + self.calls)",
        "return super().forward(x + 1) if self.calls == 1 else __import__('os').abort()",
        "return super().forward(x + 1) if self.calls == 1 else 1 / 0",
        "return super().forward(x)[0]",
    ],
    ids=["random", "stateful", "crashes later", "raises later", "one output"],
)
def test_an_entry_that_is_wrong_in_another_way_keeps_its_verdict_and_is_blamed_on_neither(cpu, forward):
    assert blamed(spoilt(cpu, "none", forward)) == []


@pytest.mark.skipif(not can_interpret_triton(), reason="needs Triton 3.6")
def test_triton_is_blamed_for_unset_memory_only_if_it_leaves_some(cpu):
    source = (KERNELS / "rejected/triton_writes_past.py").read_text()
    for mask, factor, causes in (("columns < width - 1", 1, ["unset"]), ("inside", 2, [])):
        Path("entry.py").write_text(source.replace("tl.load(scale))", f"tl.load(scale) * {factor}, {mask})"))
        assert blamed(cpu.evaluate(KERNELS, "entry.py", record=False)) == causes


@pytest.mark.parametrize(
    ("one", "other", "dtype", "expected"),
    [
        ([1.0, 1e-9, 5.0], [1.00001, -1e-7, 5.0], torch.float32, False),
        ([1.0, 2.0, -1e9], [1.0, 2.1, -1e9], torch.float32, True),
        ([1.0, float("nan")], [1.0, float("nan")], torch.float32, False),
        ([1.0, 0.0], [1.0, float("nan")], torch.float32, True),
        ([1.0], [1.02], torch.bfloat16, False),
        ([1.0], [2.0], torch.float8_e4m3fn, True),
        ([1000000], [1000001], torch.int64, True),
    ],
)
def test_rounding_is_no_change(one, other, dtype, expected):
    assert differ_beyond_rounding(torch.tensor(one).to(dtype), torch.tensor(other).to(dtype)) is expected
