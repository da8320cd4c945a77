"""File names for pages about things that strangers have named."""

import hashlib
import re


class PagePaths:
    """A name keeps its path from build to build. No two paths are equal, even on a disk that ignores case."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._uses: dict[str, int] = {}

    def new(self, name: str) -> str:
        words = re.findall("[a-z0-9]+", name[:48].lower())
        stem = "-".join([*words, hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:8]])
        uses = self._uses[stem] = self._uses.get(stem, 0) + 1
        # The letter is not a hexadecimal digit, so a repeat cannot take another name's path.
        return f"{self._folder}/{stem}{f'-n{uses}' if uses > 1 else ''}.html"
