"""Replaces nvcc in a build: python compiler.py COMPILER NVCC_ARGUMENTS...

It preprocesses, translates and compiles one source.
"""

import platform
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

if __name__ == "__main__":
    # Not through sys.path, since the folder above the package may be hidden from a build.
    sys.modules["judge"] = ModuleType("judge")
    sys.modules["judge"].__path__ = [str(Path(__file__).parents[1])]

from judge.emulator import host_pass
from judge.emulator.headers import INCLUDE
from judge.emulator.host_calls import first_call_across
from judge.emulator.tokens import Tokens
from judge.emulator.translate import translate

_KEPT = {
    **{flag: flag for flag in ("-I", "-D", "-U", "-isystem", "-include")},
    "--include-path": "-I",
    "--define-macro": "-D",
    "--undefine-macro": "-U",
    "--pre-include": "-include",
    "-std": "-std=",
    "--std": "-std=",
}
_FLAGS = (
    *("-O2", "-fPIC", "-Wno-attributes", "-fno-math-errno", "-fno-semantic-interposition", "-fsanitize=alignment"),
    # Kernels read floats as float4, run past the end of a row into the next, and have their products fused.
    *("-fno-strict-aliasing", "-ffp-contract=fast"),
    "-g1",  # Line numbers, for a kernel's faults.
)
_GCC_FLAGS = (
    *("-fno-aggressive-loop-optimizations", "-fno-reorder-blocks-and-partition", "-ftrack-macro-expansion=0"),
    # Two branches that end alike would get the line of one, and a load would get the line that uses its value.
    *("-fno-crossjumping", "-fno-tree-tail-merge", "-fno-tree-ter", "-fdisable-rtl-combine", "-fno-ivopts"),
)
_GCC_VOLATILE = (
    *("--param=tsan-distinguish-volatile=1", "--param=tsan-instrument-func-entry-exit=0"),
    # Lanes find each other again after a branch by their place in the code, so it must keep the source's order.
    *("-fno-reorder-blocks", "-fno-thread-jumps", "-fno-tree-dominator-opts", "-fno-tree-ch"),
)
_CLANG_VOLATILE = ("-mllvm", "-tsan-distinguish-volatile")


def processor_flags() -> tuple[str, ...]:
    has_fma = platform.machine() == "x86_64" and re.search(r"\bfma\b", Path("/proc/cpuinfo").read_text())
    return ("-mfma",) if has_fma else ()


def main(compiler: str, arguments: list[str]) -> int:
    source, output = (arguments[arguments.index(flag) + 1] for flag in ("-c", "-o"))
    is_clang = "clang" in subprocess.run([compiler, "--version"], capture_output=True, text=True).stdout
    command = [compiler, *_FLAGS, *processor_flags(), *(() if is_clang else _GCC_FLAGS)]
    kept = list(preprocessor_flags(arguments))
    prelude = ["-include", str(INCLUDE / "judge_emulator/prelude.h")]

    def preprocessed(*flags: str) -> Tokens:
        preprocessing = [*command, *prelude, *kept, *flags, "-E", "-x", "c++", source]
        done = subprocess.run(preprocessing, stdout=subprocess.PIPE)
        if done.returncode:
            sys.exit(done.returncode)
        return Tokens(done.stdout.decode(errors="surrogateescape"), (str(INCLUDE),))

    if host_pass.is_needed(tokens := preprocessed()):
        tokens = Tokens(host_pass.joined(tokens, preprocessed(host_pass.FLAG)), (str(INCLUDE),))
    if tokens.positions("volatile"):
        command += ["-O1", "-fsanitize=thread", *(_CLANG_VOLATILE if is_clang else _GCC_VOLATILE)]
    standard = [flag for flag in kept if flag.startswith("-std=")]
    command += [*standard, "-x", "c++-cpp-output", "-c", "-", "-o", output]
    if status := subprocess.run(command, input=translate(tokens).encode(errors="surrogateescape")).returncode:
        return status
    if error := first_call_across(tokens):
        print(error, file=sys.stderr)
    return 1 if error else 0


def preprocessor_flags(arguments: list[str]) -> Iterator[str]:
    """Yields those of nvcc's flags that change what a source means."""
    remaining = iter(arguments)
    for argument in remaining:
        flag, _, value = argument.partition("=")
        if flag in _KEPT:
            yield _KEPT[flag] + (value or next(remaining, ""))
        elif argument[:2] in _KEPT:
            yield argument


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
