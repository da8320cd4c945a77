"""Finds the problems in a folder, and the folder of those that come with the judge."""

from pathlib import Path

from judge.problems.problem import REFERENCE


def bundled_folder() -> Path:
    package = Path(__file__).resolve().parent.parent
    installed = package / "bundled"
    return installed if installed.is_dir() else package.parent / "problems"


def problem_files_in(folder: Path) -> dict[str, Path]:
    """Gives each problem's reference by id."""
    return dict(sorted((str(file.parent.relative_to(folder)), file) for file in folder.glob(f"*/**/{REFERENCE}")))
