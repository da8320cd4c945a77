"""Tells whether a site belongs to the contest at hand, so that a build in the wrong folder removes no pages."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from judge.common.errors import UsageError
from judge.contest.site.paths import PagePaths
from judge.problems.contest import Contest, bundled_problem_files
from judge.results.store import Stored


@dataclass(frozen=True)
class Owner:
    """The contest that a site is about to be built from."""

    root: Path
    mark: str
    """Identifies its folder in the site's manifest. It is a hash, since the manifest is published."""
    pages: frozenset[str]
    """The pages of its problems and of all its results, also the local ones."""
    read_all_results: bool

    @classmethod
    def of(cls, contest: Contest, stored: Stored, problem_pages: set[str]) -> "Owner":
        paths, folder = PagePaths("entries"), contest.root.resolve()
        return cls(
            root=contest.root,
            mark=hashlib.sha256(b"%d %s" % (folder.stat().st_ino, os.fsencode(folder))).hexdigest()[:16],
            pages=frozenset(problem_pages | {paths.new(result.id) for result in (*stored.published, *stored.local)}),
            read_all_results=(contest.leaderboard / "results").is_dir() and not stored.skipped,
        )

    def require_own_site(self, out: Path, pages: set[str], wrote_it: bool) -> None:
        """Refuses a site whose pages are mostly unknown here, unless this folder wrote it and has deleted them."""
        results = {page for page in pages if page.startswith("entries/")}
        if wrote_it and (self.read_all_results or not results):
            return
        # Different contests share problems, so those decide only for a site that has no results.
        bundled = set(map(PagePaths("problems").new, bundled_problem_files()))
        shown = results or {page for page in pages if page.startswith("problems/")} - bundled
        missing = shown - self.pages
        if 2 * len(missing) > len(shown):
            kind = "results" if results else "problems"
            raise UsageError(
                f"{out} is left as it is: {len(missing):,} of its {len(shown):,} {kind} "
                f"are missing or unreadable in {self.root}. Run `judge site` in the site's own contest, or give "
                "--out another folder. To replace the site anyway, delete its index.html first."
            )
