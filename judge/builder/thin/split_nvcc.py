"""Runs nvcc's own steps, with the host's front end beside the device's: python split_nvcc.py NVCC ARGUMENTS...

nvcc runs them one after the other, and each parses the whole source. ptxas also gets several threads here.
This file imports nothing of the judge, to start fast.
"""

import os
import subprocess
import sys
import tempfile
import threading

_STEPS = ["preprocess", "cudafe++", "preprocess", "cicc", "ptxas", "fatbinary", "compile"]
_MOST_THREADS = 16
_ID_OPTION = "--module_id_file_name"


def main(command: list[str]) -> int:
    with tempfile.TemporaryDirectory() as folder:
        listing = subprocess.run(
            [*command, "--dryrun"], capture_output=True, text=True, env=os.environ | {"TMPDIR": folder}
        )
        settings, steps = parse(listing.stderr)
        if [kind_of(step) for step in steps] == _STEPS:
            return run(os.environ | settings, steps)
    return subprocess.run(command).returncode  # Several architectures, say, or another version's steps.


def parse(listing: str) -> tuple[dict[str, str], list[str]]:
    settings, steps = {}, []
    for line in listing.splitlines():
        if line.startswith("#$ ") and not line.startswith("#$ rm "):
            name, equals, value = line[3:].partition("=")
            if equals and name.isidentifier():
                settings[name] = value.strip()
            else:
                steps.append(line[3:])
    return settings, steps


def kind_of(step: str) -> str:
    program = os.path.basename(step.split()[0].strip('"'))
    if program in _STEPS:
        return program
    return "preprocess" if " -E " in step else "compile"


def run(environment: dict[str, str], steps: list[str]) -> int:
    outcomes: dict[str, subprocess.CompletedProcess[bytes]] = {}

    def chain(name: str, *commands: str) -> None:
        outcomes[name] = subprocess.run(" && ".join(commands), shell=True, capture_output=True, env=environment)

    # The host's front end names the module for the device's. Here each works the name out, and they must agree.
    host_id = steps[3].partition(f'{_ID_OPTION} "')[2].partition('"')[0]
    device_front_end = steps[3].replace(f'{_ID_OPTION} "{host_id}"', f'--gen_module_id_file {_ID_OPTION} "{host_id}.2"')
    host = threading.Thread(target=chain, args=("host", *steps[:2]))
    host.start()
    chain("device", steps[2], device_front_end, _with_threads(steps[4]), steps[5])
    host.join()
    if not outcomes["host"].returncode:
        if outcomes["device"].returncode or not _same_text(host_id, f"{host_id}.2"):
            chain("device", *steps[2:6])
        if not outcomes["device"].returncode:
            chain("compile", steps[6])
    failed = next((outcomes[name] for name in ("host", "device", "compile") if outcomes[name].returncode), None)
    if failed:
        sys.stderr.buffer.write(failed.stdout + failed.stderr)
    return 1 if failed else 0


def _with_threads(ptxas: str) -> str:
    """Has ptxas assemble kernels side by side, which gives the same machine code. An old one refuses the option."""
    threads = min(len(os.sched_getaffinity(0)), _MOST_THREADS)
    return f"({ptxas} --split-compile={threads} || {ptxas})"


def _same_text(first: str, second: str) -> bool:
    try:
        with open(first, "rb") as one, open(second, "rb") as other:
            return one.read() == other.read()
    except OSError:
        return False


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
