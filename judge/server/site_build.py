"""The program that builds a server's site. Its arguments are the contest's folder and the site's."""

import os
import sys
from pathlib import Path

from judge.contest.site.build import build_site
from judge.contest.site.pages import INDEX
from judge.problems.contest import Contest

if __name__ == "__main__":
    os.nice(19)
    contest, out = map(Path, sys.argv[1:])
    # Without it, a build does not refuse to remove the pages of results that are gone.
    (out / INDEX).unlink(missing_ok=True)
    build_site(Contest(contest), out, is_served=True)
