"""Entries that are a language model's answer."""

import textwrap

import pytest
from writing import CPP, CUDA, PYTHON, REFERENCE, answer, write

from judge.problems.entry_code import code_of
from judge.problems.sources import read_entry, text_entry

DRAFT = PYTHON.replace("self.shift", "self.scale")
GPU_MODE = "def custom_kernel(data):\n    return data\n"
FENCED = f"```python\n{PYTHON}```\n"


@pytest.mark.parametrize(
    ("name", "text", "language", "code"),
    [
        ("a.md", answer(PYTHON), "python", PYTHON),
        ("a.py", answer(PYTHON, "Python title='a.py'"), "python", PYTHON),
        ("a.cu", answer(PYTHON, ""), "python", PYTHON),
        ("a.py", answer(CUDA, ""), "cuda", CUDA),
        ("a.cu", answer(CUDA, "cuda"), "cuda", CUDA),
        ("a.md", answer(CUDA, "c++"), "cuda", CUDA),
        ("a.md", answer(CPP, "cpp"), "cpp", CPP),
        ("a.py", FENCED, "python", PYTHON),
        ("a.py", FENCED.replace("```", "~~~"), "python", PYTHON),
        ("a.py", FENCED.removesuffix("```\n"), "python", PYTHON),
        ("a.py", f"<think>\nHm.\n</think>\n{FENCED}", "python", PYTHON),
        ("a.py", f"<answer>{FENCED.rstrip()}</answer>", "python", PYTHON),
        ("a.py", f"1. Save this:\n\n{textwrap.indent(FENCED, '   ')}", "python", PYTHON),
        ("a.md", answer("pip install ninja\n", "sh") + FENCED + answer("ModelNew()(x)\n", "text"), "python", PYTHON),
        ("a.md", answer(DRAFT) + FENCED + answer("model = ModelNew()\n"), "python", PYTHON),
        ("a.md", answer(GPU_MODE) + answer("print(1)\n"), "python", GPU_MODE),
        ("a.md", FENCED + answer(CUDA, "cuda"), "python", PYTHON),
    ],
)
def test_the_entrys_block_is_found_and_keeps_its_line_numbers(name, text, language, code):
    found = code_of(name, text)
    assert (found.language, found.text.lstrip("\n")) == (language, code)
    for line, written in zip(found.text.splitlines(), text.splitlines(), strict=False):
        assert written.endswith(line)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", f'"""\n{answer(DRAFT)}"""\n{PYTHON}'),
        ("a.py", f'# Quotes: """\nNOTE = """\n{answer(DRAFT)}"""\n{PYTHON}'),
        ("a.py", f'"""\n{answer(DRAFT)}"""\n{PYTHON}def broken(:\n'),
        ("a.cu", f"/*\n{answer(DRAFT)}*/\n{CUDA}"),
        ("a.cpp", f'auto note = R"md(\n{answer(DRAFT)})md";\n{CPP}'),
    ],
)
def test_a_fence_in_a_string_or_a_comment_changes_nothing(name, text):
    assert code_of(name, text).text == text


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (PYTHON, "entry.py"),
        (f'SOURCE = """\n#include <torch/extension.h>\n{CUDA}"""\n{PYTHON}', "entry.py"),
        (f'import torch\nSOURCE = """\n{CUDA}', "entry.py"),
        (CUDA, "entry.cu"),
        (CPP, "entry.cpp"),
        (answer(CUDA), "entry.md"),
    ],
)
def test_source_text_is_named_for_its_language(text, name):
    assert text_entry(text).files == {name: text.encode()}


def test_a_block_that_only_binds_forward_is_not_the_entry():
    binding = answer('PYBIND11_MODULE(a, m) { m.def("forward", &forward); }\n', "cpp")
    assert code_of("a.md", answer(CUDA, "cuda") + binding).text.strip() == CUDA.strip()


def test_the_files_that_the_block_uses_are_collected():
    write("helper.py", "")
    write("tile.cuh", "")
    assert read_entry(write("a.md", answer(f"import helper\n{PYTHON}"))).names() == ("a.md", "helper.py")
    assert read_entry(write("b.md", answer(f'#include "tile.cuh"\n{CUDA}', "cuda"))).names() == ("b.md", "tile.cuh")


def test_a_right_answer_is_accepted_and_a_wrong_one_is_not(cpu):
    # Triton reads a function from the file in this way.
    read = "import inspect\ndef unused(x):\n    return x\nassert 'def unused' in inspect.getsource(unused)\n"
    assert cpu.evaluate(REFERENCE, answer(PYTHON + read)).verdict == "accepted"
    assert cpu.evaluate(REFERENCE, write("a.py", answer(DRAFT))).verdict == "wrong_answer"


@pytest.mark.parametrize(
    ("text", "verdict", "part"),
    [
        (answer(PYTHON.replace("self.shift", "self.shfit")), "runtime_error", "at a.md:6, in forward\n    return"),
        (answer(PYTHON.replace("x):", "x:")), "compile_error", "a.md:5: SyntaxError"),
        ("I cannot help with that.", "compile_error", "a.md: it has no code block"),
        (answer("x = 1\n") + answer("y = 2\n"), "compile_error", "blocks, at lines 3, 10, defines ModelNew"),
        ("- Hm.\n" * 20_000 + FENCED, "compile_error", "up to 20,000 lines"),
    ],
    ids=["raises", "syntax", "no block", "no entry", "too long"],
)
def test_an_error_names_its_place_in_the_answer(cpu, text, verdict, part):
    result = cpu.evaluate(REFERENCE, write("a.md", text))
    assert result.verdict == verdict and part in result.message, result.message
