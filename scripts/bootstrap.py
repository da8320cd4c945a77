"""Sets up .venv for the Makefile: python3 scripts/bootstrap.py [EXTRA ...]

If this Python has a suitable torch, .venv sees its packages and only what is missing is installed,
so a machine that has everything needs no network.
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
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
FRESH_TORCH = os.environ.get("TORCH", "torch==2.13.0")


def main() -> None:
    if sys.platform != "linux":
        sys.exit("The judge runs on Linux. Elsewhere, use WSL2 or a container.")
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("The judge needs Python 3.11 or later. Name one: make PYTHON=python3.12 ...")
    if not (VENV / "ready").exists():
        create()
    # No isolation, which would download setuptools even where it is installed.
    install("--no-build-isolation", "--editable", f".[{','.join(sys.argv[1:])}]" if sys.argv[1:] else ".")


def create() -> None:
    inherited = has_suitable_torch()
    try:
        venv.create(VENV, symlinks=True, with_pip=not (inherited and version_of("pip")))
    except subprocess.CalledProcessError:
        sys.exit("This Python cannot make a virtual environment. Debian and Ubuntu: sudo apt install python3-venv")
    if inherited:
        folders = [*site.getsitepackages(), *([site.getusersitepackages()] if site.ENABLE_USER_SITE else [])]
        packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(VENV)}))
        lines = (
            f"import site; site.addsitedir({folder!a})\n" for folder in folders if VENV not in Path(folder).parents
        )
        (packages / "inherited.pth").write_text("".join(lines))
    install("setuptools>=70.1", *([] if inherited else [FRESH_TORCH]))
    (VENV / "ready").touch()


def has_suitable_torch() -> bool:
    return bool(re.match(r"2\.1[1-4]\.", version_of("torch")))


def version_of(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return ""


def install(*arguments: str) -> None:
    print("pip install", *arguments, flush=True)
    command = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *arguments]
    if status := subprocess.run(command, cwd=ROOT).returncode:
        sys.exit(status)


if __name__ == "__main__":
    main()
