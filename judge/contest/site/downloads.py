"""Packs an entry's files into a link. It holds the files itself, so it also works in a site that is read from disk."""

import io
from base64 import b64encode
from dataclasses import dataclass
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from markupsafe import Markup

from judge.problems.sources import Sources

MAX_DOWNLOAD_BYTES = 4 * 2**20


@dataclass(frozen=True)
class Download:
    name: str
    url: Markup
    main: str
    """The path of the main file once the download is saved, and unpacked if it is an archive."""

    @property
    def is_archive(self) -> bool:
        return self.name != self.main


def download_of(sources: Sources) -> Download | None:
    """Offers one file as it is, and several as a ZIP archive. It gives None if they are too large for a page."""
    if sum(map(len, sources.files.values())) > MAX_DOWNLOAD_BYTES:
        return None
    if len(sources.files) == 1:
        return Download(sources.main, _url(sources.files[sources.main]), sources.main)
    folder, packed = f"entry-{sources.digest()[:8]}", io.BytesIO()
    with ZipFile(packed, "w") as archive:
        for name in sources.names():
            # Its date is a fixed one, so that the page is the same in every build.
            member = ZipInfo(f"{folder}/{name.encode(errors='replace').decode()}")
            member.external_attr = 0o644 << 16
            archive.writestr(member, sources.files[name], ZIP_DEFLATED)
    return Download(f"{folder}.zip", _url(packed.getvalue()), f"{folder}/{sources.main}")


def _url(content: bytes) -> Markup:
    return Markup(f"data:application/octet-stream;base64,{b64encode(content).decode()}")
