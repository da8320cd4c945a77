"""The files that new problems, contests and prompts are made from."""

from pathlib import Path

_FOLDER = Path(__file__).parent


def template(name: str) -> str:
    return (_FOLDER / f"{name}.in").read_text(encoding="utf-8")
