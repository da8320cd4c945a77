"""Sets up a virtual environment for the Makefile: python3 scripts/bootstrap.py FOLDER [EXTRA ...]

If this Python has a suitable torch, the environment sees its packages and only what is missing is installed, so a
machine that has everything needs no network. Else it gets a torch that suits the GPU, or the one that TORCH names.
"""

import os
import re
import site
import subprocess
import sys
import sysconfig
import venv
from importlib import metadata
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
OLDEST_TORCH = (2, 6)
USUAL_TORCH = "torch==2.13.0"
# PyPI has one build of each release. These are the last for CUDA 12, and the last with code for cards before Volta.
TORCH_FOR_CUDA_12, TORCH_FOR_OLD_CARDS = "torch==2.10.0", "torch==2.7.1"
TORCH_FOR_CUDA_11 = "torch==2.7.1+cu118 --extra-index-url https://download.pytorch.org/whl/cu118"


def main(folder: Path, extras: list[str]) -> None:
    if sys.platform != "linux":
        sys.exit("The judge runs on Linux. Elsewhere, use WSL2 or a container.")
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit("The judge needs Python 3.10 or later. Name one: make PYTHON=python3.12 ...")
    if not (folder / "ready").exists():
        create(folder)
    # No isolation, which would download setuptools even where it is installed.
    project = f".[{','.join(extras)}]" if extras else "."
    install(folder, "--no-build-isolation", "--editable", project, *bindings_for(output_of("nvidia-smi")))


def create(folder: Path) -> None:
    inherited = not os.environ.get("TORCH") and numbers_in(version_of("torch")) >= OLDEST_TORCH
    try:
        venv.create(folder, symlinks=True, with_pip=not (inherited and version_of("pip")))
    except subprocess.CalledProcessError:
        sys.exit("This Python cannot make a virtual environment. Debian and Ubuntu: sudo apt install python3-venv")
    if inherited:
        sites = [*site.getsitepackages(), *([site.getusersitepackages()] if site.ENABLE_USER_SITE else [])]
        packages = Path(sysconfig.get_path("purelib", "posix_prefix", {"base": str(folder)}))
        lines = (f"import site; site.addsitedir({each!a})\n" for each in sites if folder not in Path(each).parents)
        (packages / "inherited.pth").write_text("".join(lines))
    install(folder, "setuptools>=70.1", *([] if inherited else torch_to_install().split()))
    (folder / "ready").touch()


def torch_to_install() -> str:
    cards = ("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader")
    return os.environ.get("TORCH") or torch_for(output_of("nvidia-smi"), output_of(*cards))


def torch_for(driver_report: str, capabilities: str) -> str:
    """Picks the torch that runs on this driver and has code for the oldest card, from what nvidia-smi prints."""
    cuda = drivers_cuda(driver_report)
    oldest = min(filter(None, map(numbers_in, capabilities.splitlines())), default=(7, 5))
    if cuda is None or (cuda >= 13 and oldest >= (7, 5)):
        return USUAL_TORCH
    if cuda < 12:
        return TORCH_FOR_CUDA_11
    return TORCH_FOR_CUDA_12 if oldest >= (7, 0) else TORCH_FOR_OLD_CARDS


def bindings_for(driver_report: str) -> list[str]:
    """Keeps cuda-bindings from a release whose calls the driver lacks."""
    return ["cuda-bindings<13"] if drivers_cuda(driver_report) == 12 and not version_of("cuda-bindings") else []


def drivers_cuda(report: str) -> int | None:
    found = re.search(r"CUDA (?:UMD )?Version: *(\d+)", report)
    return int(found[1]) if found else None


def numbers_in(version: str) -> tuple[int, ...]:
    found = re.match(r"(\d+)\.(\d+)", version)
    return tuple(map(int, found.groups())) if found else ()


def version_of(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return ""


def output_of(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True).stdout
    except OSError:
        return ""


def install(folder: Path, *arguments: str) -> None:
    print("pip install", *arguments, flush=True)
    command = [str(folder / "bin/python"), "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *arguments]
    if status := subprocess.run(command, cwd=ROOT).returncode:
        sys.exit(status)


if __name__ == "__main__":
    main(ROOT / sys.argv[1], sys.argv[2:])
